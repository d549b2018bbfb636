"""Where a dynamic reference is resolved, where it stays as it is, and where it is refused."""

import pytest

from pcs_emulator import ControlError, DeployError
from tests.cloudformation.support import body, outputs, ref, resource, setting

SECURE = "{{resolve:ssm-secure:/password}}"
SECRET = "{{resolve:secretsmanager:db:SecretString:user}}"


@pytest.fixture(autouse=True)
def stored(emulator):
    ssm = emulator.client("ssm")
    ssm.put_parameter(Name="/site", Type="String", Value="north")
    ssm.label_parameter_version(Name="/site", Labels=["live"])
    ssm.put_parameter(Name="/password", Type="SecureString", Value="Hidden-1234")
    return emulator.client("secretsmanager").create_secret(Name="db", SecretString='{"user": "slurm"}')["ARN"]


def test_a_resource_gets_every_value_and_an_output_no_secret(emulator, stored):
    secret = f"{{{{resolve:secretsmanager:{stored}:SecretString:user}}}}"
    text = f"{{{{resolve:ssm:/site:1}}}} {secret}"
    stack = emulator.deploy(body({"A": setting(text)}, Outputs=outputs(Text=text, Coded={"Fn::Base64": SECRET})))
    found = emulator.client("ssm").get_parameter(Name=stack.resources["A"].physical_id)["Parameter"]["Value"]
    assert (found, stack.outputs["Text"]) == ("north slurm", f"north {secret}")
    assert stack.outputs["Coded"].startswith("e3tyZXNvbHZl")  # "{{resolve"


def test_a_custom_resource_gets_no_secret(emulator):
    emulator.register_custom_resource("Custom::Echo", lambda event: {"Got": event["ResourceProperties"]["Text"]})
    echo = {
        "Type": "Custom::Echo",
        "Properties": {"ServiceToken": "unused", "Text": f"{{{{resolve:ssm:/site}}}} {SECRET}"},
    }
    stack = emulator.deploy(body({"Echo": echo}, Outputs=outputs(Got={"Fn::GetAtt": "Echo.Got"})))
    assert stack.outputs == {"Got": f"north {SECRET}"}


@pytest.mark.parametrize(
    "value",
    [
        SECURE,
        ref("Given"),
        {"Fn::Base64": {"Fn::Sub": ["x ${Part}", {"Part": SECURE}]}},
        {"Fn::Sub": "{{resolve:ssm-secure:/${B}}}"},
        {"Fn::If": ["Never", "plain", SECURE]},
    ],
)
def test_a_secure_string_is_refused_outside_the_passwords_that_take_one(emulator, cfn, value):
    sections = {
        "Parameters": {"Given": {"Type": "String", "Default": SECURE}},
        "Conditions": {"Never": {"Fn::Equals": [1, 2]}},
    }
    with pytest.raises(ControlError, match=r"not supported in: \[AWS::SSM::Parameter/Properties/Value\]"):
        emulator.deploy(body({"A": setting(value), "B": setting()}, **sections))
    assert cfn.describe_stacks()["Stacks"] == []


def test_a_password_takes_a_secure_string_and_no_plain_one(emulator):
    password = {"Fn::If": ["Always", {"Password": SECURE}, {"PasswordResetRequired": SECURE}]}
    always = {"Always": {"Fn::Equals": [1, 1]}}
    assert emulator.deploy(body({"U": resource("IAM::User", LoginProfile=password)}, Conditions=always))
    with pytest.raises(DeployError, match="needs a SecureString"):
        emulator.deploy(body({"V": resource("IAM::User", LoginProfile={"Password": "{{resolve:ssm-secure:/site}}"})}))


@pytest.mark.parametrize(
    "key, cause",
    [
        ("ssm:/absent", r"\[/absent\]"),
        ("ssm:/site:live", "version's number"),
        ("ssm:/password", "Non-secure ssm prefix"),
        ("secretsmanager:db:SecretBinary", "only SecretString"),
        ("secretsmanager:db:SecretString:user:AWSCURRENT:1", "a stage or a version"),
        ("secret:db", "not one of"),
    ],
)
def test_a_reference_in_another_form_fails(emulator, key, cause):
    with pytest.raises((ControlError, DeployError), match=cause):
        emulator.deploy(body({"A": setting(f"{{{{resolve:{key}}}}}")}))
