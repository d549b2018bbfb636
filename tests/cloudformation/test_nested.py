import pytest

from pcs_emulator import DeployError
from tests.cloudformation.support import CLUSTER, body, described, details, setting
from tests.support import refused, statuses


@pytest.fixture
def upload(emulator):
    s3 = emulator.client("s3")
    s3.create_bucket(Bucket="my.s3.templates")
    return lambda text, key="child.yaml": s3.put_object(Bucket="my.s3.templates", Key=key, Body=text.encode())


def nested(url="https://my.s3.templates.s3.amazonaws.com/child.yaml", **parameters):
    return {"Type": "AWS::CloudFormation::Stack", "Properties": {"TemplateURL": url, "Parameters": parameters}}


def parent(after=None, **parameters):
    group = {"Fn::GetAtt": "Child.Outputs.GroupId"}
    return body(
        {"Child": nested(**parameters), "After": setting(after or group, DependsOn="Child")},
        Outputs={"Group": {"Value": group}},
    )


@pytest.mark.parametrize(
    "url",
    [
        "https://my.s3.templates.s3.eu-west-1.amazonaws.com/a%20b/t.yaml",
        "https://my.s3.templates.s3-eu-west-1.amazonaws.com/a b/t.yaml",
        "https://my.s3.templates.s3.dualstack.cn-north-1.amazonaws.com.cn/a%20b/t.yaml",
        "https://s3.amazonaws.com/my.s3.templates/a%20b/t.yaml?X-Amz-Expires=60",
        "https://s3.us-east-2.amazonaws.com/my.s3.templates/a%20b/t.yaml",
        "http://localhost:4727/my.s3.templates/a%20b/t.yaml",
        "s3://my.s3.templates/a b/t.yaml",
    ],
)
def test_a_template_is_found_by_any_form_of_its_url(cfn, upload, url):
    upload("\ufeffDescription: café\r\nResources: {A: {Type: AWS::SNS::Topic}}\r\n", "a b/t.yaml")
    assert cfn.validate_template(TemplateURL=url)["Description"] == "café"
    error = refused("ValidationError", cfn.validate_template, TemplateURL=url.replace("t.yaml", "u.yaml"))
    assert "nothing is fetched from the network" in error["message"]


def test_a_child_is_created_updated_and_deleted_with_its_parent(emulator, cfn, upload):
    upload(CLUSTER.read_text())
    first = emulator.deploy(parent(Nodes=2))
    child = described(cfn, first.resources["Child"].physical_id)
    assert (child["ParentId"], child["RootId"], child["StackStatus"]) == (first.id, first.id, "CREATE_COMPLETE")
    assert emulator.deploy(parent(Nodes=2)).events == first.events

    upload(CLUSTER.read_text().replace("c6i", "c7i"))
    second = emulator.deploy(parent(Nodes=2))
    assert [group["id"] for group in details(emulator, "ComputeNodeGroup")] == [second.outputs["Group"]]
    assert second.outputs["Group"] != first.outputs["Group"]
    cfn.delete_stack(StackName="stack")
    emulator.settle()
    assert (cfn.describe_stacks()["Stacks"], statuses(emulator)) == ([], {})


def test_a_childs_failure_is_the_first_cause_and_all_rolls_back(emulator, cfn, upload):
    upload(CLUSTER.read_text())
    with pytest.raises(
        DeployError, match=r"^Group \(AWS::PCS::ComputeNodeGroup\) CREATE_FAILED.*It happened in stack-Child-"
    ):
        emulator.deploy(parent(Nodes=40))
    assert [stack["StackStatus"] for stack in cfn.describe_stacks()["Stacks"]] == ["ROLLBACK_COMPLETE"]
    assert statuses(emulator) == {}


@pytest.mark.parametrize("where", ["in the child", "after the child"])
def test_a_failed_update_brings_back_what_the_child_had_replaced(emulator, cfn, upload, where):
    upload(CLUSTER.read_text())
    first = emulator.deploy(parent())
    past_the_end = {"Fn::Select": [1, {"Fn::Split": [",", {"Fn::GetAtt": "Child.Outputs.GroupId"}]}]}
    if where == "in the child":
        emulator.fail_next("UpdateQueue")
    with pytest.raises(DeployError):
        emulator.deploy(parent(past_the_end, InstanceType="c7i.large"))
    assert [stack["StackStatus"] for stack in cfn.describe_stacks()["Stacks"]] == ["UPDATE_ROLLBACK_COMPLETE"] * 2
    assert [group["id"] for group in details(emulator, "ComputeNodeGroup")] == [first.outputs["Group"]]


def test_a_template_that_includes_itself_meets_the_limit(emulator, upload):
    upload(body({"Again": nested()}))
    with pytest.raises(DeployError, match="at most 10 deep"):
        emulator.deploy(body({"Child": nested()}))
