"""Under a seed, two runs agree."""

import pytest

from pcs_emulator import Emulator
from tests.cloudformation.support import body, lone_cluster
from tests.support import create_all, create_cluster, create_group, get_cluster, prepare, running_instances


def a_whole_run(seed):
    with Emulator(seed=seed, timing="manual") as emulator:
        pcs = prepare(emulator).client("pcs")
        made = create_all(emulator, pcs, least=1)
        emulator.scale("compute", 2)
        cluster = get_cluster(pcs)
        stack = emulator.deploy(body({"C": lone_cluster()}))
        return [
            *(resource["id"] for resource in made),
            *cluster["slurmConfiguration"]["authKey"].values(),
            *(instance["InstanceId"] for instance in running_instances(emulator.client("ec2"))),
            stack.resources["C"].physical_id,
            pcs.list_clusters()["clusters"][-1]["name"],
        ]


def test_two_runs_with_one_seed_agree_and_another_seed_differs_in_everything():
    first = a_whole_run(seed=1)
    assert a_whole_run(seed=1) == first
    assert set(a_whole_run(seed=2)).isdisjoint(first)


def group_ids(names, pause):
    with Emulator(seed=1, timing="manual") as emulator:
        pcs = prepare(emulator).client("pcs")
        create_cluster(pcs)
        emulator.settle()
        ids = {}
        for name in names:
            ids[name] = create_group(pcs, name, least=1)["id"]
            emulator.advance(pause)
        return ids


@pytest.mark.parametrize(("names", "pause"), [(("bbb", "aaa"), 0), (("aaa", "bbb"), 1000)])
def test_ids_depend_on_neither_pauses_nor_other_resources(names, pause):
    assert group_ids(names, pause) == group_ids(("aaa", "bbb"), 0)
