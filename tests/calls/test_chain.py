"""Every kind of call is authorized, can be made to fail, and is recorded."""

import pytest

from pcs_emulator import ControlError, DeployError
from tests.cloudformation.support import body, setting
from tests.support import NO_RETRIES, refused


@pytest.mark.parametrize(
    ("service", "operation", "method"),
    [
        ("ec2", "DescribeVpcs", "describe_vpcs"),
        ("iam", "ListRoles", "list_roles"),
        ("s3", "ListBuckets", "list_buckets"),
        ("fsx", "DescribeFileSystems", "describe_file_systems"),
        ("efs", "DescribeFileSystems", "describe_file_systems"),
        ("cloudwatch", "ListMetrics", "list_metrics"),
        ("cloudformation", "ListStacks", "list_stacks"),
        ("route53", "ListHostedZones", "list_hosted_zones"),
    ],
)
def test_any_services_call_can_fail_once_and_is_seen(emulator, service, operation, method):
    call = getattr(emulator.client(service, config=NO_RETRIES), method)
    emulator.inject_error(f"{service}:{operation}", "Trouble", message="As asked.")
    assert refused("Trouble", call)["message"] == "As asked."
    call()
    assert [(each.operation, each.outcome) for each in emulator.calls(service)] == [
        (operation, "Trouble"),
        (operation, "OK"),
    ]
    assert emulator.calls() == []


def test_a_stacks_call_can_fail_and_is_marked(emulator):
    emulator.inject_error("ssm:PutParameter", "ParameterLimitExceeded")
    with pytest.raises(DeployError, match="was injected"):
        emulator.deploy(body({"A": setting()}))
    assert [(call.stack, call.parameters) for call in emulator.calls("*") if call.reason] == [("stack", {})]
    with pytest.raises(ControlError, match="Did you mean PutParameter"):
        emulator.inject_error("ssm:PutParamter", "Trouble")
