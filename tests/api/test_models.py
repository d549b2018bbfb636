import typing

import pytest

from contract import conformance, facts, generate
from pcs_emulator.api import models
from pcs_emulator.pcs import lifecycle
from pcs_emulator.pcs.operations import table
from pcs_emulator.pcs.rules import setting_rules


def test_the_committed_models_are_what_the_facts_generate():
    assert generate.TARGET.read_text(encoding="utf-8") == generate.source()


def test_every_operation_of_the_model_is_served():
    assert table.OPERATIONS.keys() == facts.recorded()["operations"].keys()


def test_the_transition_table_has_every_status_of_the_model():
    table = [value for value in vars(lifecycle).values() if isinstance(value, lifecycle.Transition)]
    reached = {status for row in table for status in (row.during, row.success, row.failure) if status}
    kinds = (models.ClusterStatus, models.ComputeNodeGroupStatus, models.QueueStatus)
    assert reached == {status for kind in kinds for status in typing.get_args(kind)}


def test_a_changed_model_is_reported_by_place():
    old, new = facts.recorded(), facts.recorded()
    new["botocore"] = "99"
    new["shapes"]["ClusterName"]["max"] = 41
    new["shapes"]["Cluster"]["members"]["colour"] = {"shape": "String"}
    del new["operations"]["GetQueue"]
    assert list(facts.differences(old, new)) == [
        "removed operations.GetQueue",
        "added shapes.Cluster.members.colour",
        "changed shapes.ClusterName.max: 40 -> 41",
    ]


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (200, '{"clusters": [], "extra": 1}'),
        (200, '{"clusters": [{}]}'),
        (200, '{"clusters": null}'),
        (404, '{"__type": "a#ThrottlingException", "message": "m"}'),
        (400, '{"__type": "a#ValidationException", "message": "m", "reason": "because"}'),
    ],
)
def test_the_conformance_check_catches_a_wrong_reply(status, body):
    assert conformance.reply_violations("ListClusters", status, body)


def test_the_allow_lists_have_their_documented_sizes():
    lists = ("CLUSTER", "GROUP", "QUEUE", "SLURMDBD", "CGROUP", "GRES")
    assert [len(getattr(setting_rules, name)) for name in lists] == [55, 8, 20, 17, 11, 9]
