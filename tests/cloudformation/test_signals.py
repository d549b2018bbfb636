"""A signal is assumed only where something of the stack could send it."""

import base64

import pytest

from pcs_emulator import DeployError
from tests.cloudformation.support import body, described, setting
from tests.support import listed

HANDLE = {"Type": "AWS::CloudFormation::WaitConditionHandle"}
BY_HANDLE = {"Type": "AWS::CloudFormation::WaitCondition", "Properties": {"Handle": {"Ref": "Handle"}, "Timeout": "60"}}
BY_POLICY = {"Type": "AWS::CloudFormation::WaitCondition", "CreationPolicy": {"ResourceSignal": {"Timeout": "PT1M"}}}


def launcher(user_data, **members):
    encoded = user_data if isinstance(user_data, str) else {"Fn::Base64": user_data}
    return {"Type": "AWS::EC2::LaunchTemplate", "Properties": {"LaunchTemplateData": {"UserData": encoded}}, **members}


def script(text, **members):
    return launcher({"Fn::Sub": text}, **members)


def commands(*lines):
    properties = {"Name": "AWS-RunShellScript", "Parameters": {"commands": [{"Fn::Sub": line} for line in lines]}}
    return {"Type": "AWS::SSM::Association", "Properties": properties}


JOINED = {
    "Fn::Join": ["", ["/opt/aws/bin/cfn-signal --stack ", {"Ref": "AWS::StackName"}, " --resource ", "Gate", "\n"]]
}
SENDERS = {
    "the handle": (BY_HANDLE, script("curl -X PUT '${Handle}'")),
    "the handle in metadata": (BY_HANDLE, script("cfn-init", Metadata={"Url": {"Ref": "Handle"}})),
    "cfn-signal": (BY_POLICY, script("cfn-signal -e $? --stack ${AWS::StackName} \\\n  --resource Gate --region r")),
    "joined": (BY_POLICY, launcher(JOINED)),
    "encoded": (BY_POLICY, launcher(base64.b64encode(b"cfn-signal --resource=Gate").decode())),
    "a variable": (BY_POLICY, script("cfn-signal --resource $ID")),
    "the CLI": (BY_POLICY, script("aws cloudformation signal-resource --logical-resource-id Gate")),
    "a command in a variable": (BY_POLICY, script("S=cfn-signal\ncfn-init --resource Other\n$S --resource Gate")),
    "commands after a shebang": (BY_HANDLE, commands("#!/bin/bash", "cfn-signal '${Handle}'")),
    "a document's parameter": (BY_POLICY, commands("cfn-signal --resource {{ Target }}")),
    "a list": (BY_POLICY, script("runcmd:\n- [cfn-init, --resource, Gate]\n- [cfn-signal, --resource, Gate]")),
    "a list in lines": (BY_POLICY, script("runcmd:\n- - cfn-signal\n  - --resource\n  - Gate")),
    "escaped quotes": (BY_POLICY, script(r'trap "cfn-signal --resource \"Gate\"" EXIT')),
    "a script that is told": (BY_POLICY, script("./boot.sh ${AWS::StackName} Gate")),
}
OTHERS = {
    "no handle": (BY_HANDLE, script("cfn-signal")),
    "only a dependency": (BY_HANDLE, script("cfn-signal", DependsOn="Handle")),
    "nothing that runs": (BY_HANDLE, setting({"Ref": "Handle"})),
    "a false condition": (BY_HANDLE, script("cfn-signal '${Handle}'", Condition="Never")),
    "no signal": (BY_POLICY, script("yum update")),
    "only cfn-init": (BY_POLICY, script("cfn-init --stack ${AWS::StackName} --resource Gate")),
    "another resource": (BY_POLICY, script("cfn-init --resource Gate\ncfn-signal --resource Gates")),
    "waiting for it": (BY_HANDLE, script("cfn-signal '${Handle}'", DependsOn="Gate")),
    "the handle in a comment": (BY_HANDLE, script("# cfn-signal '${Handle}'")),
    "a comment among commands": (BY_HANDLE, commands("true", "# cfn-signal '${Handle}'")),
    "another resource in a list": (BY_POLICY, script("runcmd:\n- [cfn-signal, --resource, Gates]")),
    "a misspelt id": (BY_POLICY, script("(cfn-signal --resource the-gate)")),
    "only a link": (BY_POLICY, script("ln -s /usr/local/bin/cfn-signal /opt/aws/bin/")),
    "a branch not taken": (BY_POLICY, launcher({"Fn::If": ["Never", "cfn-signal --resource Gate", "true"]})),
    "a comment": (BY_POLICY, script("true\n  # cfn-signal --stack ${AWS::StackName} --resource Gate")),
}


def template(gate, other):
    return body({"Handle": HANDLE, "Gate": gate, "Other": other}, Conditions={"Never": {"Fn::Equals": [1, 2]}})


@pytest.mark.parametrize(("gate", "sender"), SENDERS.values(), ids=SENDERS)
def test_it_is_assumed_and_unchecked_unless_a_setting_says_to_wait(emulator, gate, sender):
    assert emulator.deploy(template(gate, sender)).status == "CREATE_COMPLETE"
    assumed = [subject for kind, subject in listed(emulator) if kind == "signal"]
    assert assumed == ["Gate (AWS::CloudFormation::WaitCondition)"]
    emulator.configure(wait_for_signals=True)
    with pytest.raises(DeployError, match="timed out|Failed to receive"):
        emulator.deploy(template(gate, sender), name="patient")


@pytest.mark.parametrize(("gate", "other"), OTHERS.values(), ids=OTHERS)
def test_otherwise_the_stack_times_out(emulator, gate, other):
    with pytest.raises(DeployError, match="(timed out|Failed to receive).* assumed only if"):
        emulator.deploy(template(gate, other))


def test_a_test_can_send_it_meanwhile(emulator, cfn):
    cfn.create_stack(StackName="stack", TemplateBody=body({"Gate": BY_POLICY}))
    emulator.advance(59)
    cfn.signal_resource(StackName="stack", LogicalResourceId="Gate", UniqueId="test", Status="SUCCESS")
    assert (described(cfn)["StackStatus"], listed(emulator)) == ("CREATE_COMPLETE", [])


def test_the_handle_may_be_left_where_the_sender_reads_it(emulator):
    kept = setting({"Ref": "Handle"})
    kept["Properties"]["Name"] = "/boot/handle"
    sender = script("cfn-signal $(aws ssm get-parameter --name /boot/handle)")
    assert (
        emulator.deploy(body({"Handle": HANDLE, "Gate": BY_HANDLE, "Kept": kept, "Sender": sender})).status
        == "CREATE_COMPLETE"
    )
