"""Users keep seeded ids in snapshots, so these values may never change."""

import pytest

from tests.cloudformation.support import body, lone_cluster
from tests.support import create_all, create_cluster, create_group, get_cluster, running_instances

pytestmark = pytest.mark.pcs(seed=1)


def test_a_whole_seeded_run(emulator, pcs):
    cluster, group, queue = create_all(emulator, pcs, least=1)
    emulator.scale("compute", 2)
    key = get_cluster(pcs)["slurmConfiguration"]["authKey"]
    second = create_cluster(pcs, "second")
    stack = emulator.deploy(body({"C": lone_cluster()}))
    assert [
        *(resource["id"] for resource in (cluster, group, queue, second)),
        get_cluster(pcs)["endpoints"][0]["privateIpAddress"],
        key["secretArn"][-6:],
        key["secretVersion"],
        *(instance["InstanceId"] for instance in running_instances(emulator.client("ec2"))),
        stack.resources["C"].physical_id[-14:],
        pcs.list_clusters()["clusters"][-1]["name"],
    ] == [
        "pcs_1jrqx2db4p",
        "pcs_37qftoj26k",
        "pcs_0n50j2lva7",
        "pcs_ka4uxg94el",
        "10.0.68.149",
        "VaBSo6",
        "05b6e6e3-07d4-4edc-9143-1193e6c3f339",
        "i-06a189d65b258c0c6",
        "pcs_s2sorbbz9v",
        "stack-C-OM05CO7D",
    ]


@pytest.mark.parametrize("names", [("aaa", "bbb"), ("bbb", "aaa")])
@pytest.mark.parametrize("pause", [0, 1000])
def test_ids_depend_on_neither_pauses_nor_other_resources(emulator, pcs, names, pause):
    create_cluster(pcs)
    emulator.settle()
    ids = {}
    for name in names:
        ids[name] = create_group(pcs, name, least=1)["id"]
        emulator.advance(pause)
    assert ids == {"aaa": "pcs_uuj9fc15zy", "bbb": "pcs_fkhpy8esgp"}
