"""An update applies its properties, keeps what the resource holds, and lists what it cannot apply."""

import base64
import json

import pytest

from pcs_emulator import DeployError
from tests.cloudformation.single_resource import GRANT, deploy, tagged, unapplied
from tests.cloudformation.support import TABLE, attribute, body, outputs, ref, remove, resource
from tests.support import PROFILE, SECURITY_GROUP, SUBNET, listed


def test_a_queue_keeps_its_messages_and_its_policy_and_a_removed_setting_goes_back(emulator):
    sqs = emulator.client("sqs")
    beside = {
        "Policy": resource("SQS::QueuePolicy", Queues=[ref("It")], PolicyDocument=GRANT),
        "Dead": resource("SQS::Queue"),
    }
    redrive = {"deadLetterTargetArn": attribute("Dead.Arn"), "maxReceiveCount": 3}
    url = deploy(emulator, "SQS::Queue", {"VisibilityTimeout": 90, "RedrivePolicy": redrive, **tagged(a="1")}, beside)
    assert "RedrivePolicy" in sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]
    sqs.send_message(QueueUrl=url, MessageBody="kept")
    assert deploy(emulator, "SQS::Queue", {"MessageRetentionPeriod": 600, **tagged(b="2")}, beside) == url
    found = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]
    assert (found["VisibilityTimeout"], found["MessageRetentionPeriod"], "RedrivePolicy" in found) == (
        "30",
        "600",
        False,
    )
    assert (found["ApproximateNumberOfMessages"], json.loads(found["Policy"])) == ("1", GRANT)
    assert (sqs.list_queue_tags(QueueUrl=url)["Tags"], listed(emulator)) == ({"b": "2"}, [])


def test_a_topic_keeps_its_subscribers_and_follows_those_of_its_own_list(emulator):
    sns = emulator.client("sns")
    first, second, outside = ({"Protocol": "email", "Endpoint": f"{name}@example.invalid"} for name in "abc")
    arn = deploy(emulator, "SNS::Topic", {"Subscription": [first], "DisplayName": "old", **tagged(a="1")})
    sns.subscribe(TopicArn=arn, **outside)
    assert deploy(emulator, "SNS::Topic", {"Subscription": [second], "KmsMasterKeyId": "k", **tagged(b="2")}) == arn
    subscribers = [found["Endpoint"][0] for found in sns.list_subscriptions_by_topic(TopicArn=arn)["Subscriptions"]]
    found = sns.get_topic_attributes(TopicArn=arn)["Attributes"]
    assert (subscribers, found["DisplayName"], found["KmsMasterKeyId"]) == (["c", "b"], "", "k")
    assert (sns.list_tags_for_resource(ResourceArn=arn)["Tags"], listed(emulator)) == (tagged(b="2")["Tags"], [])


def test_a_topic_whose_policy_goes_has_its_first_one_again(emulator):
    def policy():
        return json.loads(emulator.client("sns").get_topic_attributes(TopicArn=arn)["Attributes"]["Policy"])

    arn = deploy(emulator, "SNS::Topic", {})
    first = policy()
    deploy(
        emulator, "SNS::Topic", {}, {"Policy": resource("SNS::TopicPolicy", Topics=[ref("It")], PolicyDocument=GRANT)}
    )
    assert policy() == GRANT
    deploy(emulator, "SNS::Topic", {})
    first["Statement"][0]["Action"].sort()
    assert policy() == first


@pytest.mark.parametrize("kind, switch", [("SQS::Queue", "FifoQueue"), ("SNS::Topic", "FifoTopic")])
@pytest.mark.parametrize("is_ordered", [False, True])
def test_an_ordered_queue_or_topic_gets_a_name_that_says_so(emulator, kind, switch, is_ordered):
    assert deploy(emulator, kind, {switch: is_ordered}).endswith(".fifo") == is_ordered


def index(name):
    return {
        "IndexName": name,
        "KeySchema": [{"AttributeName": "job", "KeyType": "HASH"}],
        "Projection": {"ProjectionType": "ALL"},
    }


INDEXED = TABLE | {
    "AttributeDefinitions": [*TABLE["AttributeDefinitions"], {"AttributeName": "job", "AttributeType": "S"}]
}


def test_a_table_keeps_its_items_while_its_settings_come_and_go(emulator):
    def settings():
        table = dynamodb.describe_table(TableName=name)["Table"]
        backups = dynamodb.describe_continuous_backups(TableName=name)["ContinuousBackupsDescription"]
        return (
            [found["IndexName"] for found in table.get("GlobalSecondaryIndexes", [])],
            table.get("StreamSpecification", {}).get("StreamViewType"),
            table["DeletionProtectionEnabled"],
            dynamodb.describe_time_to_live(TableName=name)["TimeToLiveDescription"]["TimeToLiveStatus"],
            backups["PointInTimeRecoveryDescription"]["PointInTimeRecoveryStatus"],
            dynamodb.list_tags_of_resource(ResourceArn=table["TableArn"])["Tags"],
        )

    dynamodb = emulator.client("dynamodb")
    full = INDEXED | {
        "GlobalSecondaryIndexes": [index("jobs")],
        "StreamSpecification": {"StreamViewType": "NEW_IMAGE"},
        "DeletionProtectionEnabled": True,
        "TimeToLiveSpecification": {"AttributeName": "until", "Enabled": True},
        "PointInTimeRecoverySpecification": {"PointInTimeRecoveryEnabled": True},
        "ResourcePolicy": {"PolicyDocument": GRANT},
        **tagged(a="1"),
    }
    name = deploy(emulator, "DynamoDB::Table", full)
    dynamodb.put_item(TableName=name, Item={"id": {"S": "kept"}})
    with_all = (["jobs"], "NEW_IMAGE", True, "ENABLED", "ENABLED", tagged(a="1")["Tags"])
    assert settings() == with_all
    deploy(emulator, "DynamoDB::Table", TABLE)
    assert settings() == ([], None, False, "DISABLED", "DISABLED", [])
    deploy(emulator, "DynamoDB::Table", full)
    assert (settings(), dynamodb.scan(TableName=name)["Count"], listed(emulator)) == (with_all, 1, [])
    assert remove(emulator) == "DELETE_FAILED"


def test_a_table_takes_one_new_index_an_update_and_a_new_key_replaces_it(emulator):
    name = deploy(emulator, "DynamoDB::Table", TABLE)
    with pytest.raises(DeployError, match="only one global secondary index") as failure:
        deploy(emulator, "DynamoDB::Table", INDEXED | {"GlobalSecondaryIndexes": [index("one"), index("two")]})
    assert failure.value.stack.status == "UPDATE_ROLLBACK_COMPLETE"
    changes = [json.dumps(TABLE).replace('"S"', '"N"'), json.dumps(TABLE).replace('"id"', '"other"')]
    assert len({name, *(deploy(emulator, "DynamoDB::Table", json.loads(change)) for change in changes)}) == 3


def test_a_key_still_decrypts_after_an_update_and_waits_for_its_deletion(emulator):
    kms = emulator.client("kms")
    key = {"KeyId": deploy(emulator, "KMS::Key", {"Enabled": False, "Description": "old", **tagged(a="1")})}
    assert kms.describe_key(**key)["KeyMetadata"]["KeyState"] == "Disabled"
    wanted = {"EnableKeyRotation": True, "KeyPolicy": GRANT, "PendingWindowInDays": 7, **tagged(b="2")}
    alias = {"Alias": resource("KMS::Alias", AliasName="alias/data", TargetKeyId=ref("It"))}
    deploy(emulator, "KMS::Key", wanted, alias)
    sealed = kms.encrypt(KeyId="alias/data", Plaintext=b"kept")["CiphertextBlob"]
    with pytest.raises(DeployError, match="KeyUsage") as failure:
        deploy(emulator, "KMS::Key", wanted | {"KeyUsage": "SIGN_VERIFY"}, alias)
    assert (failure.value.stack.status, kms.decrypt(CiphertextBlob=sealed)["Plaintext"]) == (
        "UPDATE_ROLLBACK_COMPLETE",
        b"kept",
    )
    assert kms.get_key_rotation_status(**key)["KeyRotationEnabled"]
    assert json.loads(kms.get_key_policy(**key, PolicyName="default")["Policy"]) == GRANT
    assert (kms.list_resource_tags(**key)["Tags"], listed(emulator)) == ([{"TagKey": "b", "TagValue": "2"}], [])
    remove(emulator)
    assert kms.describe_key(**key)["KeyMetadata"]["KeyState"] == "PendingDeletion"


def described_instance(emulator, instance_id):
    return emulator.client("ec2").describe_instances(InstanceIds=[instance_id])["Reservations"][0]["Instances"][0]


def test_an_instance_changes_its_type_groups_and_profile_in_place(emulator, ec2):
    ids = emulator.prerequisites(subnet_id=SUBNET)
    own = {"Own": resource("EC2::SecurityGroup", GroupDescription="own", VpcId=ids.vpc_id)}
    disk = {"DeviceName": "/dev/xvda", "Ebs": {"Encrypted": True}}
    base = {"ImageId": ids.ami_id, "SubnetId": SUBNET, "BlockDeviceMappings": [disk]}
    script = {"UserData": {"Fn::Base64": "#!/bin/sh\n"}}
    instance_id = deploy(
        emulator, "EC2::Instance", base | script | {"SecurityGroupIds": [ref("Own")], **tagged(a="1")}, own
    )
    assert (
        base64.b64decode(
            ec2.describe_instance_attribute(InstanceId=instance_id, Attribute="userData")["UserData"]["Value"]
        )
        == b"#!/bin/sh\n"
    )
    changed = {"InstanceType": "c6i.large", "SecurityGroupIds": [SECURITY_GROUP], "IamInstanceProfile": "nodes"}
    stack = emulator.deploy(
        body({"It": resource("EC2::Instance", **base, **changed)}, Outputs=outputs(Ip=attribute("It.PrivateIp")))
    )
    found = described_instance(emulator, instance_id)
    assert (found["State"]["Name"], found["InstanceType"], found["IamInstanceProfile"]["Arn"]) == (
        "running",
        "c6i.large",
        PROFILE,
    )
    assert ([group["GroupId"] for group in found["SecurityGroups"]], stack.outputs["Ip"]) == (
        [SECURITY_GROUP],
        found["PrivateIpAddress"],
    )
    assert [tag["Key"] for tag in found["Tags"] if not tag["Key"].startswith("aws:cloudformation:")] == []
    assert (stack.reason, listed(emulator)) == (None, [("user data", "It (AWS::EC2::Instance)")])
    larger = disk | {"Ebs": {"VolumeSize": 50}}
    assert deploy(emulator, "EC2::Instance", base | {"BlockDeviceMappings": [larger]}) != instance_id
    assert described_instance(emulator, instance_id)["State"]["Name"] == "terminated"


@pytest.mark.parametrize("subnet_of_its_own", [False, True])
def test_an_instance_has_the_profile_and_network_of_its_launch_template(emulator, subnet_of_its_own):
    card = {"DeviceIndex": 0, "Groups": [SECURITY_GROUP]} | ({} if subnet_of_its_own else {"SubnetId": SUBNET})
    data = {"ImageId": "ami-12c6146b", "IamInstanceProfile": {"Arn": PROFILE}, "NetworkInterfaces": [card]}
    template = {"Template": resource("EC2::LaunchTemplate", LaunchTemplateData=data)}
    launch = {
        "LaunchTemplate": {"LaunchTemplateId": ref("Template"), "Version": attribute("Template.LatestVersionNumber")}
    }
    launch |= {"SubnetId": SUBNET} if subnet_of_its_own else {}
    found = described_instance(emulator, deploy(emulator, "EC2::Instance", launch, template))
    groups = [group["GroupId"] for group in found["NetworkInterfaces"][0]["Groups"]]
    assert (found["IamInstanceProfile"]["Arn"], found["SubnetId"], groups) == (PROFILE, SUBNET, [SECURITY_GROUP])


def test_an_instances_user_data_can_change_and_go(emulator, ec2):
    found = []
    for script in ("echo one", "echo two", None):
        user_data = {"UserData": {"Fn::Base64": script}} if script else {}
        instance_id = deploy(emulator, "EC2::Instance", {"ImageId": "ami-12c6146b", **user_data})
        shown = ec2.describe_instance_attribute(InstanceId=instance_id, Attribute="userData")["UserData"]
        found.append(base64.b64decode(shown.get("Value", "")))
    assert found == [b"echo one", b"echo two", b""]
    assert described_instance(emulator, instance_id)["State"]["Name"] == "running"


def test_an_attached_volume_goes_to_no_second_instance_and_goes_with_its_stack(emulator):
    attachment = resource("EC2::VolumeAttachment", InstanceId=ref("It"), VolumeId=ref("Disk"), Device="/dev/sdf")
    beside = {"Disk": resource("EC2::Volume", AvailabilityZone="us-east-1a", Size=8), "Attachment": attachment}
    deploy(emulator, "EC2::Instance", {"ImageId": "ami-12c6146b"}, beside)
    with pytest.raises(DeployError, match="is attached to.*UPDATE_ROLLBACK_COMPLETE"):
        deploy(emulator, "EC2::Instance", {"ImageId": emulator.prerequisites().ami_id}, beside)
    assert remove(emulator) == "DELETE_COMPLETE"


@pytest.mark.parametrize(
    "kind, properties",
    [
        ("EC2::Instance", {"ImageId": "ami-12c6146b", "SubnetId": "subnet-0aaaaaaa"}),
        ("EC2::Instance", {"ImageId": "ami-12c6146b", "IamInstanceProfile": "absent"}),
        ("EC2::Instance", {"LaunchTemplate": {"LaunchTemplateId": "lt-0aaaaaaa", "Version": "1"}}),
        ("KMS::Alias", {"AliasName": "alias/a", "TargetKeyId": "11111111-2222-3333-4444-555555555555"}),
        ("SNS::TopicPolicy", {"Topics": ["arn:aws:sns:us-east-1:123456789012:absent"], "PolicyDocument": GRANT}),
    ],
)
def test_an_id_that_the_account_lacks_fails_a_resource_unless_strict_is_off(emulator, kind, properties):
    with pytest.raises(DeployError):
        deploy(emulator, kind, properties)
    remove(emulator)
    emulator.configure(strict=False)
    physical_id = deploy(emulator, kind, properties)
    if kind == "EC2::Instance":
        assert deploy(emulator, kind, properties | tagged(a="1")) == physical_id
    assert any("that the account lacks" in entry.detail for entry in emulator.unchecked())
    assert remove(emulator) == "DELETE_COMPLETE"


@pytest.mark.parametrize("zone", [{"HostedZoneId": ref("Zone")}, {"HostedZoneName": "hpc.invalid."}])
@pytest.mark.parametrize("name", ["a.hpc.invalid", "a.hpc.invalid."])
def test_a_record_changes_its_value_and_its_type_and_leaves_nothing_behind(emulator, zone, name):
    route53 = emulator.client("route53")
    for kind, value in (("A", "10.0.0.1"), ("A", "10.0.0.2"), ("CNAME", "b.hpc.invalid.")):
        record = resource("Route53::RecordSet", **zone, Name=name, Type=kind, TTL="60", ResourceRecords=[value])
        resources = {"Zone": resource("Route53::HostedZone", Name="hpc.invalid"), "It": record | {"DependsOn": "Zone"}}
        zone_id = emulator.deploy(body(resources)).resources["Zone"].physical_id
        found = route53.list_resource_record_sets(HostedZoneId=zone_id)["ResourceRecordSets"]
        own = [(each["Type"], each["ResourceRecords"]) for each in found if each["Name"].startswith("a.")]
        assert own == [(kind, [{"Value": value}])]
    assert (remove(emulator), listed(emulator)) == ("DELETE_COMPLETE", [])


def test_a_record_keeps_itself_under_another_spelling_and_leaves_anothers_alone(emulator):
    def names():
        found = route53.list_resource_record_sets(HostedZoneId=zone_id)["ResourceRecordSets"]
        return [(record["Name"], record["TTL"]) for record in found if record["Type"] == "A"]

    def deploy_as(name):
        deploy(
            emulator,
            "Route53::RecordSet",
            {"HostedZoneId": zone_id, "Name": name, "Type": "A", "TTL": "60", "ResourceRecords": ["10.0.0.1"]},
        )

    route53 = emulator.client("route53")
    zone_id = route53.create_hosted_zone(Name="hpc.invalid", CallerReference="a")["HostedZone"]["Id"]
    other = {"Name": "b.hpc.invalid.", "Type": "A", "TTL": 5, "ResourceRecords": [{"Value": "10.9.9.9"}]}
    route53.change_resource_record_sets(
        HostedZoneId=zone_id, ChangeBatch={"Changes": [{"Action": "CREATE", "ResourceRecordSet": other}]}
    )
    deploy_as("a.hpc.invalid")
    deploy_as("a.hpc.invalid.")
    with pytest.raises(DeployError, match="already exists.*UPDATE_ROLLBACK_COMPLETE"):
        deploy_as("b.hpc.invalid")
    assert names() == [("a.hpc.invalid.", 60), ("b.hpc.invalid.", 5)]
    remove(emulator)
    with pytest.raises(DeployError, match="already exists"):
        deploy_as("b.hpc.invalid")
    assert names() == [("b.hpc.invalid.", 5)]


def test_a_repository_has_its_settings(emulator):
    for scans in (True, False):
        settings = {
            "ImageScanningConfiguration": {"ScanOnPush": True} if scans else {},
            "EncryptionConfiguration": {"EncryptionType": "KMS"},
        }
        deploy(emulator, "ECR::Repository", settings)
        (found,) = emulator.client("ecr").describe_repositories()["repositories"]
        assert found["imageScanningConfiguration"] == {"scanOnPush": scans}
        assert found["encryptionConfiguration"]["encryptionType"] == "KMS"


def test_user_data_that_is_not_base64_fails_an_instance(emulator):
    with pytest.raises(DeployError, match="Fn::Base64"):
        deploy(emulator, "EC2::Instance", {"ImageId": "ami-12c6146b", "UserData": "#!/bin/sh"})


@pytest.mark.parametrize(
    "kind, properties, names",
    [
        ("SQS::Queue", {"RedriveAllowPolicy": {"redrivePermission": "denyAll"}}, ["RedriveAllowPolicy"]),
        (
            "SNS::Topic",
            {"TracingConfig": "Active", "DataProtectionPolicy": {}},
            ["DataProtectionPolicy", "TracingConfig"],
        ),
        ("DynamoDB::Table", TABLE | {"TableClass": "STANDARD"}, ["TableClass"]),
        ("KMS::Key", {"RotationPeriodInDays": 90}, ["RotationPeriodInDays"]),
        (
            "EC2::Instance",
            {"ImageId": "ami-12c6146b", "Tenancy": "default", "CpuOptions": {}},
            ["CpuOptions", "Tenancy"],
        ),
        ("EC2::Volume", {"AvailabilityZone": "us-east-1a", "Size": 8, "Encrypted": True}, ["Encrypted"]),
        (
            "Route53::HealthCheck",
            {"HealthCheckConfig": {"Type": "TCP", "Inverted": True}},
            ["HealthCheckConfig.Inverted"],
        ),
    ],
)
def test_what_the_emulated_service_would_not_show_is_listed(emulator, kind, properties, names):
    deploy(emulator, kind, properties)
    assert unapplied(emulator) == names
