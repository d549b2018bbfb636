"""Suspension."""

import pytest

from pcs_emulator import ControlError
from tests.support import (
    create_all,
    create_cluster,
    create_group,
    create_queue,
    refused,
    statuses,
)

QUEUE = {"clusterIdentifier": "demo", "queueIdentifier": "jobs"}


@pytest.mark.parametrize("way_back", ["resume", "update"])
def test_suspension_takes_the_children_along_and_back(emulator, pcs, way_back):
    cluster, group, _ = create_all(emulator, pcs, least=2)
    emulator.suspend(cluster["id"])
    assert set(statuses(emulator).values()) == {"SUSPENDING"}
    emulator.settle()
    assert set(statuses(emulator).values()) == {"SUSPENDED"}
    assert not any(node.instance_id for node in emulator.nodes("demo"))
    pcs.tag_resource(resourceArn=group["arn"], tags={"still": "taggable"})
    refused("ConflictException", pcs.update_queue, **QUEUE)
    refused("ConflictException", create_group, pcs, "another")
    emulator.resume("demo") if way_back == "resume" else pcs.update_cluster(clusterIdentifier="demo")
    assert set(statuses(emulator).values()) == {"RESUMING"}
    emulator.settle()
    assert set(statuses(emulator).values()) == {"ACTIVE"}
    assert len([node for node in emulator.nodes("demo") if node.instance_id]) == 2


def test_a_busy_child_is_suspended_when_it_is_free_and_can_then_be_deleted(emulator, pcs):
    create_cluster(pcs)
    emulator.settle()
    create_queue(pcs)
    emulator.suspend("demo")
    assert statuses(emulator) == {"demo": "SUSPENDING", "jobs": "CREATING"}
    emulator.settle()
    assert statuses(emulator) == {"demo": "SUSPENDED", "jobs": "SUSPENDED"}
    pcs.delete_queue(**QUEUE)
    emulator.settle()
    pcs.delete_cluster(clusterIdentifier="demo")
    emulator.settle()
    assert statuses(emulator) == {}


def test_only_a_suspended_cluster_can_be_resumed(emulator, pcs):
    create_all(emulator, pcs)
    with pytest.raises(ControlError, match="must be SUSPENDED"):
        emulator.resume("demo")
