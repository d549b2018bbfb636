"""Reports of failed tests, shared emulators, any service's errors and calls, and the control command."""

import json

import pytest

from pcs_emulator import ControlError, DeployError
from tests.stacks.support import body, setting
from tests.support import NO_RETRIES, create_cluster, refused, run_cli

CREATE = """pcs.create_cluster(clusterName="demo", size="SMALL", scheduler={"type": "SLURM", "version": "25.11"},
    networking={"subnetIds": ["subnet-0123abcd"], "securityGroupIds": ["sg-0123abcd"]})""".replace("\n", "")
FAILING = f"""
    pcs = boto3.client("pcs")
    emulator.fail_next("CreateCluster", "NoCapacity", "Sold out.")
    {CREATE}
    emulator.settle()
    for _ in range(30):
        pcs.get_cluster(clusterIdentifier="demo")
    boto3.client("ssm").get_parameter(Name="absent")
"""


def test_a_report_collapses_polling_and_shows_the_cause_under_the_fixture_and_the_mock(pytester):
    under_the_mock = FAILING.replace("\n", "\n    ")
    pytester.makepyfile(
        "import boto3\nfrom pcs_emulator import mock_pcs\ndef test_a(pcs_emulator):\n    emulator = "
        f"pcs_emulator{FAILING}\n"
        f"def test_b():\n    with mock_pcs() as emulator:{under_the_mock}"
    )
    lines = [
        "GetCluster demo OK (30 times)",
        "ssm:GetParameter ParameterNotFound*",
        "Cluster demo CREATE_FAILED NoCapacity: Sold out.",
    ]
    pytester.runpytest_subprocess().stdout.fnmatch_lines(lines * 2)


def test_a_class_shares_its_emulator_and_the_next_test_gets_a_clean_one(pytester):
    pytester.makepyfile(f"""
        import pytest

        class TestShared:
            @pytest.fixture(scope="class", autouse=True)
            def cluster(self, pcs_emulator_class):
                pcs = pcs_emulator_class.client()
                {CREATE}

            @pytest.mark.pcs(strict=True)
            def test_a(self, pcs_emulator, pcs_client):
                assert pcs_emulator.configure()["strict"] and pcs_client.list_clusters()["clusters"]

            def test_b(self, pcs_emulator, pcs_client):
                assert not pcs_emulator.configure()["strict"] and pcs_client.list_clusters()["clusters"]

        def test_c(pcs_client):
            assert not pcs_client.list_clusters()["clusters"]
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=3)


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


def test_the_control_command_prints_json_and_fails_on_a_refusal(emulator, pcs):
    def control(*arguments):
        result = run_cli("control", "--url", emulator.endpoint_url, *arguments)
        return result.returncode, json.loads(result.stdout) if result.stdout else result.stderr

    create_cluster(pcs)
    assert control("inject-error", "error=ThrottlingException", "times=2", "account=111122223333") == (0, {})
    assert control("calls", "service=*")[1]["calls"][0]["operation"] == "CreateCluster"
    status, complaint = control("nodes", "cluster=other")
    assert (status, "Choose from: demo" in complaint) == (1, True)


def test_version_and_help():
    assert run_cli("--version").stdout.startswith("pcs-emulator 0.")
    assert all(f"    {command} " in run_cli("--help").stdout for command in ("serve", "check", "control"))
