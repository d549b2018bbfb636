"""Work ends, our own faults show as ours, and nothing that a user does hangs or exhausts the emulator."""

import json
import resource
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest

from pcs_emulator import ControlError, DeployError, Emulator
from pcs_emulator.cloudformation.runtime import workers
from pcs_emulator.kernel import outside
from pcs_emulator.kernel.log import FAULT
from pcs_emulator.web.workers import MAX_REQUESTS
from tests.stacks.support import body, lone_cluster, setting
from tests.stacks.test_custom_resources import template as with_function
from tests.support import create_all, create_cluster, get_cluster, refused, send, send_pcs, serving, statuses

CUSTOM = {"Type": "Custom::X", "Properties": {"ServiceToken": "x"}}


@pytest.fixture
def broken(monkeypatch, internal_faults):
    def fail(*arguments, **options):
        raise ZeroDivisionError

    yield lambda target: monkeypatch.setattr(f"pcs_emulator.{target}", fail)
    assert internal_faults
    internal_faults.clear()


def test_a_fault_in_an_operation_is_a_500_that_says_so(pcs, broken):
    broken("service.quotas.check_tags")
    assert FAULT in refused("InternalServerException", create_cluster, pcs)["message"]


def test_a_fault_in_a_transition_ends_it(emulator, pcs, broken):
    broken("service.controller.with_access")
    create_cluster(pcs)
    emulator.settle()
    assert (get_cluster(pcs)["status"], FAULT in get_cluster(pcs)["errorInfo"][0]["message"]) == ("CREATE_FAILED", True)


@pytest.mark.parametrize("target", ["account.mirrors.ec2.Ec2Mirror.show", "account.images.ec2_backend"])
def test_a_fault_around_moto_is_not_blamed_on_moto(emulator, broken, target):
    broken(target)
    headers = {"Authorization": "AWS4-HMAC-SHA256 Credential=a/20260101/us-east-1/ec2/aws4_request,"}
    status, reply = send(emulator.endpoint_url, "POST", "/", b"Action=DescribeVpcs", headers)
    assert (status, FAULT in reply.decode()) == (500, True)


@pytest.mark.parametrize(
    "target",
    [
        "cloudformation.engine.definitions.desired",
        "cloudformation.engine.operations.Engine._set_outputs",
        "cloudformation.providers.declarative.ApiProvider._finish",
    ],
)
def test_a_fault_in_a_stack_operation_ends_it(emulator, broken, target):
    broken(target)
    with pytest.raises(DeployError, match=FAULT) as failure:
        emulator.deploy(body({"A": setting()}))
    stack = failure.value.stack
    assert not any(each.status.endswith("IN_PROGRESS") for each in (stack, *stack.resources.values()))


def test_a_fault_in_a_cloud_control_request_ends_it(emulator, broken):
    broken("cloudformation.providers.pcs._to_api")
    control, state = emulator.client("cloudcontrol"), json.dumps(lone_cluster()["Properties"])
    token = control.create_resource(TypeName="AWS::PCS::Cluster", DesiredState=state)["ProgressEvent"]["RequestToken"]
    event = control.get_resource_request_status(RequestToken=token)["ProgressEvent"]
    assert (event["OperationStatus"], event["ErrorCode"]) == ("FAILED", "InternalFailure")


@pytest.mark.parametrize(("seconds", "move"), [(1, Emulator.settle), (0, Emulator.now)])
def test_endless_work_meets_the_step_limit_and_a_reset_ends_it(emulator, monkeypatch, seconds, move):
    monkeypatch.setattr("pcs_emulator.kernel.timeline.MAX_STEPS", 100)
    with emulator._core as world:

        def again():
            world.state.timeline.after(seconds, again)

        again()
    with pytest.raises(ControlError, match="after 100 steps"):
        move(emulator)
    emulator.reset()
    move(emulator)


def test_cancelled_timers_leave_the_queue(emulator, pcs):
    create_all(emulator, pcs)
    for _ in range(200):
        emulator.scale("compute", 4)
    with emulator._core as world:
        assert len(world.state.timeline._timers) < 20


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
    parents = {
        each.physical_id for each in emulator.deploy(template).resources.values() if each.type == "Custom::Thing"
    }
    assert len(parents) <= workers.MAX_WORKERS


def test_health_answers_while_every_worker_waits(emulator):
    emulator.inject_error("ListClusters", "ThrottlingException", times=MAX_REQUESTS, delay=120)
    with ThreadPoolExecutor(MAX_REQUESTS) as pool:
        for _ in range(MAX_REQUESTS):
            pool.submit(send_pcs, emulator.endpoint_url, "ListClusters", {})
        while emulator.state()["errors"]:
            pass
        status = send(emulator.endpoint_url, "GET", "/_pcs/health")[0]
        emulator.reset()
    assert status == 200


def test_more_connections_than_file_descriptors_cost_only_idle_ones():
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    with serving(preexec_fn=few_files) as (_, url), ExitStack() as stack:
        for _ in range(150):
            stack.enter_context(socket.create_connection(("127.0.0.1", urlsplit(url).port)))
        assert Emulator.connect(url).client("sts").get_caller_identity()["Account"]


def test_a_log_that_nobody_reads_stops_nothing():
    with serving(stderr=subprocess.PIPE) as (process, url):
        for _ in range(400):
            assert send_pcs(url, "GetCluster", {"clusterIdentifier": "a" * 900, "x": "y"})[0] == 400
        process.terminate()
        assert process.wait() == 0


def test_the_call_log_is_json_whatever_was_sent(emulator):
    send_pcs(emulator.endpoint_url, "ListClusters", b'{"maxResults": 1e999}')
    calls = json.loads(send(emulator.endpoint_url, "GET", "/_pcs/calls")[1], parse_constant=pytest.fail)["calls"]
    assert calls[0]["parameters"] == {"maxResults": "Infinity"}


def test_motos_recorder_is_off(emulator):
    assert send(emulator.endpoint_url, "POST", "/moto-api/recorder/start-recording")[0] == 400


def test_a_reset_with_a_stack_is_atomic(tmp_path):
    template = json.loads(
        with_function("import cfnresponse as r\ndef handler(e, c): r.send(e, c, r.SUCCESS, {'Answer': 1})")
    )
    template["Resources"]["Cluster"] = lone_cluster() | {"DependsOn": "Lookup"}
    (path := tmp_path / "base.json").write_text(json.dumps(template))
    with serving("--stack", path, "--run-custom-resources") as (_, url), ThreadPoolExecutor() as pool:
        emulator = Emulator.connect(url)
        resets, seen = [pool.submit(emulator.reset) for _ in range(3)], set()
        while not all(reset.done() for reset in resets):
            seen.add(tuple(statuses(emulator).values()))
        assert (seen, [reset.result() for reset in resets]) == ({("ACTIVE",)}, [None] * 3)
        before = statuses(emulator)
        path.unlink()
        with pytest.raises(ControlError, match="Cannot read"):
            emulator.reset()
        assert statuses(emulator) == before


@pytest.mark.pcs(quotas={"clusters": 50})
def test_clusters_of_one_stack_take_turns_without_polling(emulator):
    emulator.deploy(body({f"C{n}": lone_cluster() for n in range(50)}))
    assert len(emulator.calls()) == 100  # A creation and a read each.


def test_a_stack_calls_as_whoever_started_its_operation(emulator):
    iam = emulator.client("iam")
    user = iam.create_user(UserName="deployer")["User"]["Arn"]
    key = iam.create_access_key(UserName="deployer")["AccessKey"]["AccessKeyId"]
    emulator.deploy(body({"C": lone_cluster()}))
    emulator.client("cloudformation", aws_access_key_id=key).delete_stack(StackName="stack")
    emulator.settle()
    changes = [(call.caller, call.stack) for call in emulator.calls() if call.operation != "GetCluster"]
    assert changes == [("arn:aws:sts::123456789012:user/moto", "stack"), (user, "stack")]
