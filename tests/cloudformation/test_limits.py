"""No template or handler hangs or exhausts the emulator."""

import json

import pytest

from pcs_emulator import ControlError, DeployError, Emulator
from pcs_emulator.cloudformation.runtime import workers
from pcs_emulator.kernel import outside
from tests.cloudformation.support import body, lone_cluster, setting
from tests.cloudformation.test_custom_resources import template as with_function

CUSTOM = {"Type": "Custom::X", "Properties": {"ServiceToken": "x"}}


@pytest.mark.parametrize(
    ("pattern", "value"), [("(a|aa)+", "a" * 60 + "!"), ("((a{999}){999}){999}", "a")], ids=["time", "memory"]
)
def test_a_costly_pattern_is_refused(emulator, pattern, value):
    template = body({"A": setting()}, Parameters={"Name": {"Type": "String", "AllowedPattern": pattern}})
    with pytest.raises(ControlError, match="'Name' cannot be checked"):
        emulator.deploy(template, {"Name": value})


BIG = {"Mappings": {"M": {"a": {"text": "x," * 100_000, "list": ["x"] * 20_000}}}}
TEXT, LIST = ({"Fn::FindInMap": ["M", "a", key]} for key in ("text", "list"))
EXPANSIONS = {
    "a mapping's text": [TEXT] * 2000,
    "a mapping's list": [LIST] * 2000,
    "split": [{"Fn::Split": [",", TEXT]}] * 100,
    "sub": [{"Fn::Sub": ["${a}" * 4, {"a": TEXT}]}] * 100,
    "cidr": [{"Fn::Cidr": ["10.0.0.0/8", 256, 8]}] * 3000,
    "loop": {"Fn::ForEach::A": ["A", list(map(str, range(999))), {"k${A}": "x" * 200_000}]},
}


@pytest.mark.parametrize("name", EXPANSIONS)
def test_every_kind_of_expansion_has_a_limit(emulator, name):
    template = body({"A": setting(Metadata={"m": EXPANSIONS[name]})}, Transform="AWS::LanguageExtensions", **BIG)
    with pytest.raises((ControlError, DeployError), match="expands to more than"):
        emulator.deploy(template)


def test_a_chain_of_conditions_may_be_as_long_as_the_quota(emulator):
    chain = {f"C{n}": {"Fn::Not": [{"Condition": f"C{n + 1}"}]} for n in range(998)} | {"C998": {"Fn::Equals": [1, 1]}}
    outputs = {"Even": {"Value": {"Fn::If": ["C0", "yes", "no"]}}}
    assert emulator.deploy(body({"A": setting()}, Conditions=chain, Outputs=outputs)).outputs == {"Even": "yes"}


@pytest.mark.parametrize("connected", [False, True])
def test_handlers_may_settle_and_deploy(emulator, connected):
    way = Emulator.connect(emulator.endpoint_url) if connected else emulator
    seen = []

    def outer(event):
        way.settle()
        seen.append(way.deploy(body({"Inner": CUSTOM}), name=event["LogicalResourceId"]).status)

    emulator.register_custom_resource("Custom::X", outer)
    emulator.register_custom_resource("Inner", lambda event: way.settle())
    emulator.deploy(body({f"Outer{n}": CUSTOM for n in range(3)}))
    assert seen == ["CREATE_COMPLETE"] * 3


def test_a_hundred_handlers_share_a_few_threads(emulator):
    threads = []
    emulator.register_custom_resource("Custom::X", lambda event: threads.append(emulator._core._world.outside._running))
    emulator.deploy(body({f"R{n}": CUSTOM for n in range(100)}))
    assert (len(threads), max(threads) <= outside.MAX_RUNNING) == (100, True)


@pytest.mark.pcs(run_custom_resources=True)
def test_many_functions_share_a_few_interpreters(emulator):
    code = "import os, cfnresponse as r\ndef handler(e, c): r.send(e, c, r.SUCCESS, {'Answer': 1}, str(os.getppid()))"
    template = json.loads(with_function(code))
    template["Resources"] |= {f"R{n}": template["Resources"]["Lookup"] for n in range(12)}
    resources = emulator.deploy(template).resources.values()
    parents = {resource.physical_id for resource in resources if resource.type == "Custom::Thing"}
    assert len(parents) <= workers.MAX_WORKERS


@pytest.mark.pcs(quotas={"clusters": 50})
def test_clusters_of_one_stack_take_turns_without_polling(emulator):
    emulator.deploy(body({f"C{n}": lone_cluster() for n in range(50)}))
    assert len(emulator.calls()) == 100  # A creation and a read each.


def test_a_stack_calls_as_whoever_started_its_operation(emulator):
    iam = emulator.client("iam")
    user = iam.create_user(UserName="deployer")["User"]["Arn"]
    iam.attach_user_policy(UserName="deployer", PolicyArn="arn:aws:iam::aws:policy/AdministratorAccess")
    key = iam.create_access_key(UserName="deployer")["AccessKey"]["AccessKeyId"]
    emulator.deploy(body({"C": lone_cluster()}))
    emulator.client("cloudformation", aws_access_key_id=key).delete_stack(StackName="stack")
    emulator.settle()
    changes = [(call.caller, call.stack) for call in emulator.calls() if call.operation != "GetCluster"]
    assert changes == [("arn:aws:sts::123456789012:user/moto", "stack"), (user, "stack")]
