"""The CDK's stock custom resources, with the properties that it writes for them."""

import io
import json
import zipfile

import pytest

from pcs_emulator import DeployError
from tests.cloudformation.support import body


def custom(kind, **properties):
    return {"Type": f"Custom::{kind}", "Properties": {"ServiceToken": "unused", **properties}}


def test_an_sdk_call_is_made_and_its_reply_flattened(emulator):
    emulator.client("ssm").put_parameter(Name="site", Type="String", Value="north")
    call = {
        "service": "SSM",
        "action": "getParameter",
        "parameters": {"Name": "site"},
        "physicalResourceId": {"id": "x"},
    }
    outputs = {"Site": {"Value": {"Fn::GetAtt": ["Call", "Parameter.Value"]}}}
    stack = emulator.deploy(body({"Call": custom("AWS", Create=json.dumps(call))}, Outputs=outputs))
    assert (stack.outputs, stack.resources["Call"].physical_id) == ({"Site": "north"}, "x")


def test_the_default_group_loses_its_rules(emulator):
    ec2 = emulator.client("ec2")
    in_vpc = [{"Name": "vpc-id", "Values": [emulator.prerequisites().vpc_id]}]
    default = {"Name": "group-name", "Values": ["default"]}
    group = ec2.describe_security_groups(Filters=[*in_vpc, default])["SecurityGroups"][0]
    emulator.deploy(
        body({"A": custom("VpcRestrictDefaultSG", DefaultSecurityGroupId=group["GroupId"], Account="123456789012")})
    )
    after = ec2.describe_security_groups(GroupIds=[group["GroupId"]])["SecurityGroups"][0]
    assert (len(group["IpPermissionsEgress"]), after["IpPermissionsEgress"], after["IpPermissions"]) == (1, [], [])


@pytest.mark.parametrize("more_files", [0, 1000], ids=["one page", "two pages"])
def test_a_bucket_is_filled_from_an_archive_and_emptied_for_its_deletion(emulator, cfn, more_files):
    s3 = emulator.client("s3")
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("scripts/boot.sh", "true")
        for number in range(more_files):
            files.writestr(f"data/{number}", "")
    s3.create_bucket(Bucket="assets")
    s3.put_object(Bucket="assets", Key="a.zip", Body=archive.getvalue())
    bucket = {"Ref": "Bucket"}
    tags = [{"Key": "aws-cdk:auto-delete-objects", "Value": "true"}]
    resources = {
        "Bucket": {"Type": "AWS::S3::Bucket", "Properties": {"BucketName": "site", "Tags": tags}},
        "Empty": custom("S3AutoDeleteObjects", BucketName=bucket),
        "Fill": custom(
            "CDKBucketDeployment",
            SourceBucketNames=["assets"],
            SourceObjectKeys=["a.zip"],
            DestinationBucketName=bucket,
        ),
    }
    emulator.deploy(body(resources))
    assert s3.get_object(Bucket="site", Key="scripts/boot.sh")["Body"].read() == b"true"
    cfn.delete_stack(StackName="stack")
    emulator.settle()
    assert [left["Name"] for left in s3.list_buckets()["Buckets"]] == ["assets"]


def test_a_log_group_gets_its_retention(emulator):
    emulator.deploy(body({"A": custom("LogRetention", LogGroupName="/pcs", RetentionInDays=7)}))
    assert [group["retentionInDays"] for group in emulator.client("logs").describe_log_groups()["logGroups"]] == [7]


def test_any_other_takes_a_fixed_answer_or_failure(emulator):
    template = body({"A": custom("Other")}, Outputs={"Name": {"Value": {"Fn::GetAtt": "A.Name"}}})
    with pytest.raises(DeployError, match="answer_custom_resource"):
        emulator.deploy(template, name="unanswered")
    emulator.answer_custom_resource("Custom::Other", {"Name": "x"})
    assert emulator.deploy(template).outputs == {"Name": "x"}
    emulator.answer_custom_resource("A", fail="No licence.")
    with pytest.raises(DeployError, match="No licence"):
        emulator.deploy(template, name="failing")
