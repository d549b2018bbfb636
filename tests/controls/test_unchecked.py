"""What a run could not judge is listed, once."""

import json

import pytest

from pcs_emulator import Unchecked
from pcs_emulator.kernel import unchecked
from tests.cloudformation.support import body, setting
from tests.support import (
    PROFILE,
    SECURITY_GROUP,
    SUBNET,
    TEMPLATE,
    create_all,
    create_cluster,
    listed,
    run_cli,
    settings,
)

PORTAL = {"Type": "AWS::WorkSpacesWeb::Portal"}


def test_a_run_that_was_judged_in_full_lists_nothing(emulator, pcs):
    create_all(emulator, pcs, least=1)
    emulator.job_outcome(seconds=5)
    emulator.submit_job("jobs", "./solve")
    emulator.settle(jobs=True)
    assert (emulator.jobs("demo")[0].state, emulator.unchecked()) == ("COMPLETED", [])


def test_each_thing_is_there_once_until_a_reset(emulator, pcs):
    create_all(emulator, pcs)
    for _ in range(3):
        emulator.submit_job("jobs", "./solve", name="solve")
    emulator.settle(jobs=True)
    (entry,) = emulator.unchecked()
    assert (type(entry), entry.kind, entry.subject) == (Unchecked, "script", "job solve of the cluster demo")
    emulator.reset()
    assert emulator.unchecked() == []


def test_without_strict_each_trusted_id_is_there(emulator, pcs):
    emulator.reset()
    emulator.configure(strict=False)
    create_all(emulator, pcs)
    assert listed(emulator) == [("id", name) for name in (SUBNET, SECURITY_GROUP, PROFILE, TEMPLATE)]


def test_of_the_custom_settings_only_those_without_effect_are_there(emulator, pcs):
    slurm = settings(MinJobAge="5", Prolog="/opt/prolog", SchedulerParameters="requeue_delay=9,defer")
    create_cluster(pcs, slurmConfiguration={"slurmCustomSettings": slurm})
    prolog, parameters = emulator.unchecked()
    assert (prolog.kind, prolog.subject) == ("setting", "Prolog of the cluster demo")
    assert (parameters.subject, parameters.detail) == (
        "SchedulerParameters of the cluster demo",
        "These have no effect: defer.",
    )


def test_a_groups_scripts_and_what_spot_needs_are_there(emulator, pcs):
    script = {"name": "mount", "scriptSource": {"scriptLocation": "s3://scripts/mount.sh"}}
    create_all(emulator, pcs, purchaseOption="SPOT", nodeLifecycleActions={"stages": {"nodeReady": [script]}})
    assert listed(emulator) == [("script", "s3://scripts/mount.sh"), ("id", "AWSServiceRoleForEC2Spot")]


def test_a_type_is_there_in_a_zone_where_moto_does_not_offer_it_and_no_zone_is_left_to_chance(emulator, pcs, ec2):
    vpc_id = emulator.prerequisites(subnet_id=SUBNET).vpc_id
    subnets = [ec2.create_subnet(VpcId=vpc_id, CidrBlock=f"10.0.{99 + n}.0/24")["Subnet"] for n in range(4)]
    assert [subnet["AvailabilityZone"][-1] for subnet in subnets] == list("bcde")
    create_all(emulator, pcs, subnetIds=[subnet["SubnetId"] for subnet in subnets])
    (entry,) = emulator.unchecked()
    assert (entry.subject, "us-east-1e" in entry.detail) == ("c6i.xlarge", True)


def test_a_stacks_placeholders_and_unapplied_properties_are_there(emulator):
    for team in ("cfd", "fem"):
        emulator.deploy(body({"Desks": PORTAL, "Tasks": {"Type": "AWS::ECS::Cluster"}}), tags={"team": team})
    assert listed(emulator) == [
        ("placeholder", "Desks (AWS::WorkSpacesWeb::Portal)"),
        ("property", "Tags of Tasks (AWS::ECS::Cluster)"),
    ]


def test_a_delivery_that_is_lost_is_there_though_nobody_looked(emulator, pcs):
    target = "arn:aws:sns:us-east-1:123456789012:absent"
    events = emulator.client("events")
    events.put_rule(Name="calls", EventPattern=json.dumps({"source": ["aws.pcs"]}))
    events.put_targets(Rule="calls", Targets=[{"Id": "topic", "Arn": target}])
    create_cluster(pcs)
    assert listed(emulator) == [("delivery", target)]


def test_a_delivery_to_a_far_host_is_dropped_and_there(emulator):
    sns = emulator.client("sns")
    topic = sns.create_topic(Name="alerts")["TopicArn"]
    sns.subscribe(TopicArn=topic, Protocol="https", Endpoint="https://pager.invalid/hook?key=classified")
    sns.publish(TopicArn=topic, Message="m")
    assert (listed(emulator), "classified" in str(emulator.unchecked())) == ([("delivery", "pager.invalid")], False)


def test_a_state_machine_only_starts(emulator):
    steps = emulator.client("stepfunctions")
    definition = json.dumps({"StartAt": "Done", "States": {"Done": {"Type": "Succeed"}}})
    machine = steps.create_state_machine(name="m", definition=definition, roleArn="arn:aws:iam::123456789012:role/r")
    started = steps.start_execution(stateMachineArn=machine["stateMachineArn"], input='{"a": 1}')
    execution = {"executionArn": started["executionArn"]}
    (event,) = steps.get_execution_history(**execution)["events"]
    assert (event["timestamp"], event["executionStartedEventDetails"]["input"]) == (started["startDate"], '{"a": 1}')
    assert steps.describe_execution(**execution)["status"] == "RUNNING"
    assert listed(emulator) == [("script", machine["stateMachineArn"])]
    steps.stop_execution(**execution)
    assert steps.get_execution_history(**execution)["events"][-1]["type"] == "ExecutionAborted"


def test_a_flood_of_one_kind_is_cut_and_hides_no_other(emulator, pcs, monkeypatch):
    monkeypatch.setattr(unchecked, "MAX_OF_A_KIND", 2)
    create_all(emulator, pcs)
    for number in range(5):
        emulator.submit_job("jobs", "./solve", name=f"job-{number}")
    emulator.settle(jobs=True)
    emulator.deploy(body({"Desks": PORTAL}))
    assert [kind for kind, _ in listed(emulator)] == ["script", "script", "script", "placeholder"]
    assert emulator.unchecked()[2].subject == "*"


@pytest.mark.parametrize("others, status", [({}, 0), ({"A": setting("{{resolve:ssm:absent}}", DependsOn="Desks")}, 1)])
def test_check_prints_it_whether_or_not_it_passes(tmp_path, others, status):
    (tmp_path / "t.json").write_text(body({"Desks": PORTAL, **others}))
    result = run_cli("check", tmp_path / "t.json")
    assert (result.returncode, "UNCHECKED placeholder: Desks" in result.stdout) == (status, True)


def test_a_failed_tests_report_has_it(pytester):
    pytester.makepyfile(f"def test_it(pcs_emulator):\n    assert not pcs_emulator.deploy({body({'Desks': PORTAL})!r})")
    pytester.runpytest_subprocess().stdout.fnmatch_lines(["*- Unchecked -*", "placeholder: Desks*"])
