import json
import textwrap
import threading
from types import SimpleNamespace

import boto3
import pytest

from pcs_emulator import ControlError, DeployError, Emulator, mock_pcs
from tests.cloudformation.support import body, described

running = pytest.mark.pcs(run_custom_resources=True)
TRUST = {
    "Statement": [{"Effect": "Allow", "Principal": {"Service": "lambda.amazonaws.com"}, "Action": "sts:AssumeRole"}]
}
RECORDER = """
    import os, boto3, cfnresponse
    def handler(event, context):
        value = event["ResourceProperties"]["Value"]
        boto3.client("ssm").put_parameter(Name=f"/seen/{event['RequestType']}", Type="String", Value=value)
        stack = boto3.client("cloudformation").describe_stacks(StackName=event["StackId"])["Stacks"][0]
        answer = f"{value} {stack['StackStatus']} {os.environ['GREETING']} {'users-own' in str(os.environ)}"
        cfnresponse.send(event, context, cfnresponse.SUCCESS, {"Answer": answer})
"""


def template(code="", value=1, may=("ssm:PutParameter", "cloudformation:*"), **function):
    rights = {"Statement": [{"Effect": "Allow", "Action": may, "Resource": "*"}]}
    role = {"AssumeRolePolicyDocument": TRUST, "Policies": [{"PolicyName": "own", "PolicyDocument": rights}]}
    properties = {
        "Runtime": "python3.12",
        "Handler": "index.handler",
        "Timeout": 60,
        "Role": {"Fn::GetAtt": "Role.Arn"},
        "Environment": {"Variables": {"GREETING": "hello"}},
        "Code": {"ZipFile": textwrap.dedent(code)},
    }
    resources = {
        "Role": {"Type": "AWS::IAM::Role", "Properties": role},
        "Function": {"Type": "AWS::Lambda::Function", "Properties": properties | function},
        "Lookup": {
            "Type": "Custom::Thing",
            "Properties": {"ServiceToken": {"Fn::GetAtt": "Function.Arn"}, "Value": value},
        },
    }
    return body(resources, Outputs={"Answer": {"Value": {"Fn::GetAtt": "Lookup.Answer"}}})


@running
def test_inline_python_has_its_functions_role_and_no_more(emulator):
    with pytest.raises(DeployError, match=r"assumed-role/stack-Role-.* perform: cloudformation:DescribeStacks"):
        emulator.deploy(template(RECORDER, may=["ssm:PutParameter"]))


@running
def test_inline_python_gets_all_three_requests_and_none_of_the_users_credentials(emulator, cfn, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "users-own")
    assert emulator.deploy(template(RECORDER)).outputs == {"Answer": "1 CREATE_IN_PROGRESS hello False"}
    assert emulator.deploy(template(RECORDER, 2)).outputs == {"Answer": "2 UPDATE_IN_PROGRESS hello False"}
    cfn.delete_stack(StackName="stack")
    emulator.settle()
    seen = emulator.client("ssm").get_parameters_by_path(Path="/seen")["Parameters"]
    assert {found["Name"]: found["Value"] for found in seen} == {
        "/seen/Create": "1",
        "/seen/Update": "2",
        "/seen/Delete": "2",
    }


def test_inline_python_also_runs_under_mock_pcs():
    with mock_pcs(run_custom_resources=True) as emulator:
        emulator.deploy(template(RECORDER))
        assert boto3.client("ssm").get_parameter(Name="/seen/Create")["Parameter"]["Value"] == "1"


@running
@pytest.mark.parametrize(
    ("code", "function", "text"),
    [
        ("def handler(e, c): {}['missing']", {}, "crashed: KeyError: 'missing'"),
        ("def handler(e, c)", {}, "crashed: SyntaxError"),
        ("import threading\ndef handler(e, c): threading.Event().wait()", {"Timeout": 1}, "timed out after 1 seconds"),
        ("def handler(e, c): pass", {}, "without sending a response"),
        ("import os\ndef handler(e, c): os._exit(7)", {}, "status 7"),
        (
            "import socket\ndef handler(e, c): socket.getaddrinfo('127.0.0.2', 1)",
            {},
            "only the emulator, not 127.0.0.2",
        ),
        (
            "import cfnresponse as r\ndef handler(e, c): r.send(e, c, r.FAILED, {}, reason='No.')",
            {},
            "Message returned: No.",
        ),
        ("exports.handler = 1", {"Runtime": "nodejs20.x"}, "Only Python functions"),
    ],
)
def test_a_function_that_goes_wrong_fails_its_resource(emulator, code, function, text):
    with pytest.raises(DeployError, match=text):
        emulator.deploy(template(code, **function))


@running
def test_on_windows_a_function_is_refused_with_a_way_out(emulator, monkeypatch):
    monkeypatch.setattr("pcs_emulator.cloudformation.providers.custom.sys", SimpleNamespace(platform="win32"))
    with pytest.raises(DeployError, match="Windows lacks. Use answer_custom_resource"):
        emulator.deploy(template(RECORDER))


def test_with_no_way_to_answer_the_failure_names_both(emulator):
    with pytest.raises(DeployError, match="register_custom_resource.*--run-custom-resources"):
        emulator.deploy(template(RECORDER))
    with pytest.raises(ControlError, match="--run-custom-resources"):
        Emulator.connect(emulator.endpoint_url).register_custom_resource("Lookup", print)


@pytest.mark.parametrize("name", ["Lookup", "Custom::Thing"])
def test_a_registered_function_answers_may_call_back_and_may_replace(emulator, name):
    seen = []

    def handler(event):
        value = event["ResourceProperties"]["Value"]
        seen.append((event["RequestType"], value, event.get("PhysicalResourceId")))
        return {
            "PhysicalResourceId": f"id-{value}",
            "Data": {"Answer": len(emulator.client("pcs").list_clusters()["clusters"])},
        }

    emulator.register_custom_resource(name, handler)
    assert emulator.deploy(template(value=True)).outputs == {"Answer": "0"}
    emulator.deploy(template(value=2))
    assert seen == [("Create", "true", None), ("Update", "2", "id-true"), ("Delete", "true", "id-true")]


def test_a_registered_function_may_give_plain_attributes_or_raise(emulator):
    emulator.register_custom_resource(
        "Lookup", lambda event: {"Answer": 6 // int(event["ResourceProperties"]["Value"])}
    )
    assert emulator.deploy(template(value=2)).outputs == {"Answer": "3"}
    with pytest.raises(DeployError, match="ZeroDivisionError.*UPDATE_ROLLBACK_COMPLETE"):
        emulator.deploy(template(value=0))


def test_a_slow_handler_holds_nobody_up_and_a_reset_leaves_it_behind(emulator, cfn, pcs):
    started = threading.Event()
    released = threading.Event()
    emulator.register_custom_resource("Lookup", lambda event: started.set() or (released.wait() and None))
    cfn.create_stack(StackName="stack", TemplateBody=template(), Capabilities=["CAPABILITY_IAM"])
    assert described(cfn)["StackStatus"] == "CREATE_IN_PROGRESS"
    assert started.wait(60)
    assert pcs.list_clusters()["clusters"] == []
    emulator.reset()
    released.set()
    emulator.settle()
    assert json.dumps(emulator.state()["stacks"]) == "[]"


@running
def test_one_run_leaves_nothing_behind_for_the_next(emulator):
    code = """
        import os, boto3, cfnresponse
        def handler(event, context):
            seen = [os.environ.get("MARK"), getattr(boto3, "mark", None), boto3.client("sts").meta.region_name]
            os.environ["MARK"] = boto3.mark = "here"
            cfnresponse.send(event, context, cfnresponse.SUCCESS, {"Answer": str(seen)})
    """
    for region in ("us-east-1", "eu-west-1"):
        assert emulator.deploy(template(code), region=region).outputs == {"Answer": f"[None, None, '{region}']"}
