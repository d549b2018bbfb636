"""Our own faults show as ours, and end their work."""

import json

import pytest

from pcs_emulator import DeployError
from pcs_emulator.kernel.log import FAULT
from tests.cloudformation.support import body, lone_cluster, setting
from tests.support import create_cluster, get_cluster, refused, send


@pytest.fixture
def broken(monkeypatch, internal_faults):
    def fail(*arguments, **options):
        raise ZeroDivisionError

    yield lambda target: monkeypatch.setattr(f"pcs_emulator.{target}", fail)
    assert internal_faults
    internal_faults.clear()


def test_a_fault_in_an_operation_is_a_500_that_says_so(pcs, broken):
    broken("pcs.rules.quotas.check_tags")
    assert FAULT in refused("InternalServerException", create_cluster, pcs)["message"]


def test_a_fault_in_a_transition_ends_it(emulator, pcs, broken):
    broken("pcs.access.with_access")
    create_cluster(pcs)
    emulator.settle()
    assert (get_cluster(pcs)["status"], FAULT in get_cluster(pcs)["errorInfo"][0]["message"]) == ("CREATE_FAILED", True)


@pytest.mark.parametrize("target", ["account.mirrors.ec2.Ec2Mirror.show", "account.moto.amis.ec2_backend"])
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
