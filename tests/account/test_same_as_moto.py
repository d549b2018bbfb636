"""The same calls get the same answers from plain moto and from us, wherever we correct nothing on purpose."""

import datetime
import json
import re
from contextlib import suppress

import boto3
import pytest
from botocore.exceptions import ClientError
from moto import mock_aws

from pcs_emulator import Emulator, mock_pcs

TAGS = [{"Key": "team", "Value": "cfd"}]
ALLOW = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:*", "Resource": "*"}]}
TRUST = {"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"}

ID = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"  # A UUID.
    r"|\b[a-z-]+-([0-9a-f]{17}|[0-9a-f]{8})\b"  # EC2's.
    r"|(?<=:secret:token-)\w{6}"
    r"|\b(AROA|ASIA|AIDA|AKIA)\w+"
)
TIME = re.compile(r"\d{4}-\d\d-\d\d[T ][\d:.]+|\b\d{10}(\d{3})?(\.\d+)?\b")
ENDPOINT = re.compile(r"https?://(127\.0\.0\.1:\d+|sqs\.us-east-1\.amazonaws\.com)")
# Ids of no fixed form: random, counted by the process, or made from such a one.
OPAQUE = {"CiphertextBlob", "MacAddress", "ReceiptHandle", "SecretAccessKey", "SessionToken", "UserId", "eventId"}


def fails(method, **members):
    with pytest.raises(ClientError):
        method(**members)


def queue(sqs, name="inbox"):
    url = sqs.create_queue(QueueName=name, tags={"team": "cfd"})["QueueUrl"]
    return url, sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]["QueueArn"]


def use_sqs(client):
    sqs = client("sqs")
    url, _ = queue(sqs)
    attributes = {"kind": {"DataType": "String", "StringValue": "job"}}
    sqs.send_message(QueueUrl=url, MessageBody="<one>", MessageAttributes=attributes)
    options = {"WaitTimeSeconds": 5, "MessageAttributeNames": ["All"], "MessageSystemAttributeNames": ["SenderId"]}
    (message,) = sqs.receive_message(QueueUrl=url, **options)["Messages"]
    sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
    sqs.receive_message(QueueUrl=url)
    fails(sqs.receive_message, QueueUrl=url, WaitTimeSeconds=21)
    fails(sqs.receive_message, QueueUrl=url, WaitTimeSeconds=5, MaxNumberOfMessages=11)
    fails(sqs.receive_message, QueueUrl=f"{url}-missing", WaitTimeSeconds=5)


def use_sns_to_sqs(client):
    sns = client("sns")
    url, arn = queue(client("sqs"))
    topic = sns.create_topic(Name="alerts", Tags=TAGS)["TopicArn"]
    sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=arn, Attributes={"RawMessageDelivery": "true"})
    sns.publish(TopicArn=topic, Message="hello")
    assert client("sqs").receive_message(QueueUrl=url)["Messages"]
    sns.list_subscriptions()
    fails(sns.publish, TopicArn=f"{topic}-missing", Message="hello")


def use_s3(client):
    s3 = client("s3")
    s3.create_bucket(Bucket="files")
    s3.put_bucket_versioning(Bucket="files", VersioningConfiguration={"Status": "Enabled"})
    s3.put_object(Bucket="files", Key="a b/ü", Body=b"content", Tagging="team=cfd")
    s3.copy_object(Bucket="files", Key="copy", CopySource="files/a b/ü")
    s3.get_object(Bucket="files", Key="copy", Range="bytes=1-3")
    s3.get_object_tagging(Bucket="files", Key="copy")
    s3.list_object_versions(Bucket="files")
    s3.list_buckets()
    fails(s3.get_object, Bucket="files", Key="missing")
    fails(s3.delete_bucket, Bucket="files")


def use_ec2(client):
    ec2 = client("ec2")
    vpc_id = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    subnet = ec2.create_subnet(VpcId=vpc_id, CidrBlock="10.0.0.0/24", AvailabilityZone="us-east-1a")["Subnet"]
    group_id = ec2.create_security_group(GroupName="nodes", Description="Nodes", VpcId=vpc_id)["GroupId"]
    ec2.authorize_security_group_ingress(
        GroupId=group_id, IpProtocol="tcp", FromPort=22, ToPort=22, CidrIp="10.0.0.0/8"
    )
    ec2.create_launch_template(LaunchTemplateName="nodes", LaunchTemplateData={"KeyName": "a"})
    ec2.create_launch_template_version(LaunchTemplateName="nodes", LaunchTemplateData={"EbsOptimized": True})
    ec2.describe_launch_template_versions(LaunchTemplateName="nodes")
    where = {"SubnetId": subnet["SubnetId"], "PrivateIpAddress": "10.0.0.9"}
    (instance,) = ec2.run_instances(ImageId="ami-12c6146b", MinCount=1, MaxCount=1, **where)["Instances"]
    ec2.describe_instances()
    ec2.create_tags(Resources=[instance["InstanceId"]], Tags=TAGS)
    ec2.describe_instances(MaxResults=5, Filters=[{"Name": "tag:team", "Values": ["cfd"]}])
    ec2.describe_instances(MaxResults=5, Filters=[{"Name": "tag:team", "Values": ["other"]}])
    ec2.describe_instance_type_offerings(Filters=[{"Name": "instance-type", "Values": ["c6i.large", "none"]}])
    ec2.describe_instance_type_offerings(Filters=[{"Name": "instance-type", "Values": ["none"]}])
    ec2.terminate_instances(InstanceIds=[instance["InstanceId"]])
    ec2.delete_security_group(GroupId=group_id)
    fails(ec2.describe_instances, MaxResults=5, DryRun=True)
    fails(ec2.create_launch_template_version, LaunchTemplateName="missing", LaunchTemplateData={})
    fails(ec2.delete_security_group, GroupId=group_id)
    fails(ec2.delete_vpc, VpcId=vpc_id)


def use_iam_and_sts(client):
    iam = client("iam")
    trust = json.dumps({"Version": "2012-10-17", "Statement": [TRUST]}, indent=1)
    role = iam.create_role(RoleName="node", AssumeRolePolicyDocument=trust, Tags=TAGS)["Role"]
    iam.put_role_policy(RoleName="node", PolicyName="s3", PolicyDocument=json.dumps(ALLOW))
    iam.update_assume_role_policy(RoleName="node", PolicyDocument=trust.replace("ec2", "pcs"))
    iam.get_role_policy(RoleName="node", PolicyName="s3")
    iam.get_role(RoleName="node")
    iam.create_user(UserName="ann")
    client("sts").assume_role(RoleArn=role["Arn"], RoleSessionName="work")
    fails(iam.put_role_policy, RoleName="node", PolicyName="bad", PolicyDocument="[]")
    fails(iam.put_role_policy, RoleName="missing", PolicyName="s3", PolicyDocument=json.dumps(ALLOW))
    fails(iam.create_user, UserName="ann")
    fails(iam.delete_role, RoleName="node")


def use_secrets_manager_and_ssm(client):
    manager = client("secretsmanager")
    ssm = client("ssm")
    manager.create_secret(Name="token", SecretString="one", Tags=TAGS)
    manager.put_secret_value(SecretId="token", SecretString="two")
    manager.get_secret_value(SecretId="token", VersionStage="AWSPREVIOUS")
    ssm.put_parameter(Name="/app/size", Type="String", Value="3")
    ssm.get_parameters_by_path(Path="/app")
    ssm.get_parameters(Names=["/app/size", "/app/missing"])
    ssm.get_parameter(Name="/aws/reference/secretsmanager/token", WithDecryption=True)
    fails(ssm.put_parameter, Name="/app/size", Type="String", Value="4")
    fails(manager.rotate_secret, SecretId="missing")


def use_kms(client):
    kms = client("kms")
    key_id = kms.create_key(Description="disks")["KeyMetadata"]["KeyId"]
    kms.create_alias(AliasName="alias/disks", TargetKeyId=key_id)
    kms.decrypt(CiphertextBlob=kms.encrypt(KeyId="alias/disks", Plaintext=b"text")["CiphertextBlob"])
    fails(kms.decrypt, CiphertextBlob=b"nothing")


def use_dynamodb(client):
    tables = client("dynamodb")
    tables.create_table(
        TableName="jobs",
        KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "N"}],
        BillingMode="PAY_PER_REQUEST",
    )
    tables.put_item(TableName="jobs", Item={"id": {"N": "1"}, "state": {"S": "RUNNING"}})
    tables.scan(TableName="jobs")
    fails(tables.put_item, TableName="jobs", Item={"id": {"N": "1"}}, ConditionExpression="attribute_not_exists(id)")


def use_events_to_logs(client):
    logs = client("logs")
    bridge = client("events")
    logs.create_log_group(logGroupName="events")
    (group,) = logs.describe_log_groups()["logGroups"]
    bridge.put_rule(Name="jobs", EventPattern=json.dumps({"source": ["app"]}))
    shape = {"InputPathsMap": {"from": "$.source"}, "InputTemplate": '{"from": "<from>"}'}  # A whole event differs.
    bridge.put_targets(Rule="jobs", Targets=[{"Id": "log", "Arn": group["logGroupArn"], "InputTransformer": shape}])
    bridge.put_events(Entries=[{"Source": source, "DetailType": "done", "Detail": "{}"} for source in ("app", "other")])
    assert logs.describe_log_groups()["logGroups"][0]["storedBytes"] == len('{"from": "app"}')
    fails(bridge.delete_rule, Name="jobs")
    fails(logs.create_log_group, logGroupName="events")


def use_cloudwatch(client):
    watch = client("cloudwatch")
    metric = {"Namespace": "App", "MetricName": "Jobs"}
    start = datetime.datetime(2026, 1, 1, tzinfo=datetime.UTC)
    watch.put_metric_data(Namespace="App", MetricData=[{"MetricName": "Jobs", "Value": 3, "Timestamp": start}])
    span = {"StartTime": start, "EndTime": start + datetime.timedelta(hours=1), "Period": 60}
    assert watch.get_metric_statistics(**metric, **span, Statistics=["Sum"])["Datapoints"]
    watch.put_metric_alarm(AlarmName="busy", **metric, EvaluationPeriods=1, ComparisonOperator="GreaterThanThreshold")
    watch.describe_alarms()
    watch.list_metrics(Namespace="App")


def use_efs(client):
    efs = client("efs")
    for backup in (True, False):
        system_id = efs.create_file_system(CreationToken=str(backup), Backup=backup)["FileSystemId"]
        with suppress(ClientError):
            efs.describe_backup_policy(FileSystemId=system_id)


def use_tagging(client):
    tagging = client("resourcegroupstaggingapi")
    queue(client("sqs"))
    client("secretsmanager").create_secret(Name="token", SecretString="one", Tags=[{"Key": "stage", "Value": "test"}])
    arn = client("sns").create_topic(Name="alerts", Tags=[{"Key": "old", "Value": "yes"}])["TopicArn"]
    tags = [{"ResourceType": "vpc", "Tags": [{"Key": "owner", "Value": "ann"}]}]
    client("ec2").create_vpc(CidrBlock="10.0.0.0/16", TagSpecifications=tags)
    assert len(tagging.get_resources()["ResourceTagMappingList"]) == 4
    tagging.get_tag_keys()
    tagging.tag_resources(ResourceARNList=[arn, "arn:aws:teleport:us-east-1:123456789012:a"], Tags={"stage": "live"})
    tagging.untag_resources(ResourceARNList=[arn], TagKeys=["old"])
    tagging.get_tag_values(Key="stage")
    tagging.get_resources(TagFilters=[{"Key": "stage"}])
    tagging.get_resources(TagFilters=[{"Key": "stage", "Values": ["live"]}])
    tagging.get_resources(ResourceTypeFilters=["ec2:vpc", "sqs"])
    tagging.get_resources(ResourceARNList=[arn])
    fails(tagging.get_resources, ResourcesPerPage=101)
    fails(tagging.get_resources, TagsPerPage=99)


SCENARIOS = [function for name, function in list(globals().items()) if name.startswith("use_")]


def answers_to(scenario, new_client):
    """Each call with its answer. Ids are numbered as they appear, so the same id must recur in the same places."""
    answers = []
    numbers = {}

    def normalised(value):
        if isinstance(value, dict):
            return {name: name if name in OPAQUE else normalised(part) for name, part in value.items()}
        if isinstance(value, list):
            return [normalised(item) for item in value]
        if hasattr(value, "read"):
            return value.read()
        text = ID.sub(lambda match: f"<id {numbers.setdefault(match[0], len(numbers))}>", str(value))
        return type(value), ENDPOINT.sub("<endpoint>", TIME.sub("<time>", text))

    def record(model, parsed, http_response, **_):
        members = {name: value for name, value in parsed.items() if name not in ("RequestId", "ResponseMetadata")}
        answers.append((model.name, http_response.status_code, normalised(members)))

    def client(service):
        made = new_client(service)
        made.meta.events.register("after-call", record)
        return made

    scenario(client)
    return answers


def plain_client(service):
    return boto3.client(service, "us-east-1")


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_private_account_and_mock_pcs_answer_as_plain_moto_does(scenario):
    with mock_aws():
        expected = answers_to(scenario, plain_client)
    with Emulator() as emulator:
        assert answers_to(scenario, emulator.client) == expected
    with mock_pcs():
        assert answers_to(scenario, plain_client) == expected


def test_an_objects_metadata_keeps_its_names(emulator):
    s3 = emulator.client("s3")
    s3.create_bucket(Bucket="files")
    s3.put_object(Bucket="files", Key="a", Metadata={"job-id": "7"})
    assert s3.head_object(Bucket="files", Key="a")["Metadata"] == {"job-id": "7"}
