"""Nodes that launch, boot, fail and are replaced."""

import pytest

from pcs_emulator import ControlError
from tests.pcs.support import BOOTING, UP, states
from tests.support import (
    SECURITY_GROUP,
    create_all,
    create_cluster,
    prepare,
    refused,
    running_instances,
    scaling,
)

YEAR = 365 * 86_400


def all_instances(ec2):
    return [each for found in ec2.describe_instances()["Reservations"] for each in found["Instances"]]


def test_every_node_exists_and_the_unused_are_powered_down(emulator, pcs):
    create_all(emulator, pcs, least=1, most=3)
    assert [(node.name, node.state, node.instance_type) for node in emulator.nodes("demo")] == [
        ("compute-1", UP, "c6i.xlarge"),
        ("compute-2", "IDLE+CLOUD+POWERED_DOWN", None),
        ("compute-3", "IDLE+CLOUD+POWERED_DOWN", None),
    ]


def test_a_shortage_tries_the_next_type_then_the_next_subnet_and_ends_when_it_is_lifted(emulator, pcs):
    for subnet_id in ("subnet-0000000a", "subnet-0000000b"):
        emulator.prerequisites(subnet_id=subnet_id, security_group_id=SECURITY_GROUP)
    emulator.limit_capacity("c6i.xlarge", 1, "subnet-0000000a")
    emulator.limit_capacity("c6i.xlarge", 2)
    emulator.limit_capacity("c5.xlarge", 1)
    types = [{"instanceType": "c6i.xlarge"}, {"instanceType": "c5.xlarge"}]
    create_all(emulator, pcs, least=4, instanceConfigs=types, subnetIds=["subnet-0000000a", "subnet-0000000b"])
    emulator.advance(YEAR)
    nodes = emulator.nodes("demo")
    assert [(node.instance_type, node.subnet_id) for node in nodes] == [
        ("c6i.xlarge", "subnet-0000000a"),
        ("c5.xlarge", "subnet-0000000a"),
        ("c6i.xlarge", "subnet-0000000b"),
        (None, None),
    ]
    assert nodes[3].reason == "Failed to launch backing instance (Error Code: InsufficientInstanceCapacity)"
    emulator.limit_capacity("c5.xlarge", None)
    assert states(emulator)[3] == BOOTING
    emulator.settle()
    assert states(emulator) == [UP] * 4


def test_a_failed_boot_is_given_up_after_half_an_hour_and_tried_again(emulator, pcs, ec2):
    emulator.fail_boot("compute", times=2)
    create_all(emulator, pcs, least=1, most=1)
    emulator.advance(3500)
    assert states(emulator) == [BOOTING]
    emulator.advance(300)
    assert (states(emulator), [each["State"]["Name"] for each in all_instances(ec2)]) == (
        [UP],
        ["terminated", "terminated", "running"],
    )


@pytest.mark.pcs(seed=1)
def test_a_long_boot_loop_ends_as_it_would_in_small_steps_and_a_year_of_it_is_cheap(emulator, pcs):
    def loop(steps):
        emulator.reset()
        prepare(emulator).configure(timing="manual", seed=1)
        emulator.fail_boot("compute", times=10**9)
        create_all(emulator, pcs, least=32, most=32)
        for seconds in steps:
            emulator.advance(seconds)
        return emulator.nodes("demo")

    assert loop([40_000]) == loop([1000] * 40)
    assert {node.state for node in loop([YEAR])} == {BOOTING}  # Step by step, this would pass the limit on steps.


def test_a_look_at_logs_or_events_does_not_make_a_boot_loop_costly(emulator, pcs, monkeypatch):
    emulator.client("logs").describe_log_groups()
    emulator.client("events").list_rules()
    emulator.fail_boot("compute", times=10**9)
    create_all(emulator, pcs, least=4, most=4)
    monkeypatch.setattr("pcs_emulator.kernel.timeline.MAX_STEPS", 200)  # A week of boots that are reported takes 2,700.
    emulator.advance(YEAR)
    assert states(emulator) == [BOOTING] * 4


@pytest.mark.parametrize("how", ["spot", "health", "stop_instances", "terminate_instances"])
def test_a_lost_static_node_is_replaced_and_its_instance_is_listed_for_an_hour(emulator, pcs, ec2, how):
    create_all(emulator, pcs, least=1, most=1)
    old = emulator.nodes("demo")[0].instance_id
    emulator.interrupt("compute-1", how) if "_" not in how else getattr(ec2, how)(InstanceIds=[old])
    assert states(emulator) == [BOOTING]
    ended = ec2.describe_instances(InstanceIds=[old])["Reservations"][0]["Instances"][0]
    assert (ended["State"]["Name"], "Spot" in ended["StateReason"]["Code"]) == ("terminated", how == "spot")
    assert f"{emulator.now():%Y-%m-%d %H:%M:%S}" in ended["StateTransitionReason"]
    emulator.advance(3600)
    assert (states(emulator), len(all_instances(ec2)), len(ec2.describe_volumes()["Volumes"])) == ([UP], 1, 1)


def test_wrong_controls_say_what_is_wrong(emulator, pcs):
    create_all(emulator, pcs)
    for call, text in [
        (lambda: emulator.interrupt("compute-1"), "node with an instance"),
        (lambda: emulator.limit_capacity("c6i", 1), "does not look like"),
        (lambda: emulator.prerequisites(vpc_id="subnet-1"), "vpc_id"),
    ]:
        with pytest.raises(ControlError, match=text):
            call()


GROUP = {"clusterIdentifier": "demo", "computeNodeGroupIdentifier": "compute"}


def test_scaled_nodes_go_after_the_idle_time_and_are_not_replaced(emulator, pcs, ec2):
    create_all(emulator, pcs, least=1, slurmConfiguration={"scaleDownIdleTimeInSeconds": 100})
    (static,) = running_instances(ec2)
    emulator.scale("compute", 4)
    emulator.settle()
    ec2.terminate_instances(InstanceIds=[running_instances(ec2)[-1]["InstanceId"]])
    emulator.advance(50)
    emulator.scale("compute", 2)
    for seconds, left in ((49, 3), (1, 2), (50, 1)):
        emulator.advance(seconds)
        assert len(running_instances(ec2)) == left
    assert running_instances(ec2) == [static]


def test_instances_follow_a_new_template_version_and_suspension(emulator, pcs, ec2, pcs_prerequisites):
    create_all(emulator, pcs, ids=pcs_prerequisites, least=1)
    (old,) = running_instances(ec2)
    emulator.prerequisites(ami_id="ami-0new")
    tags = [{"ResourceType": "instance", "Tags": [{"Key": "Name", "Value": "login"}]}]
    template = pcs_prerequisites.launch_template_id
    data = {"ImageId": "ami-0new", "SecurityGroupIds": [pcs_prerequisites.security_group_id], "TagSpecifications": tags}
    ec2.create_launch_template_version(LaunchTemplateId=template, LaunchTemplateData=data)
    pcs.update_compute_node_group(**GROUP, customLaunchTemplate={"id": template, "version": "$Latest"})
    emulator.settle()
    (new,) = running_instances(ec2)
    assert (new["ImageId"], new["InstanceId"] != old["InstanceId"]) == ("ami-0new", True)
    assert {"Key": "Name", "Value": "login"} in new["Tags"]
    emulator.suspend("demo")
    emulator.settle()
    assert running_instances(ec2) == []


def test_a_full_subnet_takes_no_more_nodes_and_no_cluster(emulator, pcs, ec2, pcs_prerequisites):
    small = ec2.create_subnet(VpcId=pcs_prerequisites.vpc_id, CidrBlock="10.0.99.0/28")["Subnet"]["SubnetId"]
    create_all(emulator, pcs, ids=pcs_prerequisites, subnetIds=[small], scalingConfiguration=scaling(20, 20))
    assert [instance["SubnetId"] for instance in running_instances(ec2)] == [small] * 11
    assert "InsufficientFreeAddressesInSubnet" in emulator.nodes("demo")[11].reason
    refused("DependencyViolation", ec2.delete_subnet, SubnetId=small)
    networking = {"subnetIds": [small], "securityGroupIds": [pcs_prerequisites.security_group_id]}
    assert "free IP" in refused("ValidationException", create_cluster, pcs, "late", networking=networking)["message"]
