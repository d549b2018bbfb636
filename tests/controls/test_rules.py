"""Rules of every kind are listed with ids, and can be removed one by one."""

import json

import pytest

from pcs_emulator import ControlError
from tests.support import create_all, refused, run_cli

SETTERS = {
    "errors": lambda emulator, number: emulator.inject_error("ListQueues", "ThrottlingException", times=number),
    "failures": lambda emulator, number: emulator.fail_next("CreateQueue", times=number),
    "capacity_limits": lambda emulator, number: emulator.limit_capacity(f"c6i.{2**number}xlarge", number),
    "failing_boots": lambda emulator, number: emulator.fail_boot(f"group{number}"),
    "job_outcomes": lambda emulator, number: emulator.job_outcome(exit_code=number),
    "command_answers": lambda emulator, number: emulator.answer_command("solve", exit_code=number),
}


def remove_first(emulator, kind):
    emulator.remove_rule(emulator.state()[kind][0]["id"])


@pytest.mark.parametrize("kind", SETTERS)
def test_a_rule_is_removed_alone_and_only_once(emulator, kind):
    for number in (1, 2, 3):
        SETTERS[kind](emulator, number)
    first, second, third = emulator.state()[kind]
    emulator.remove_rule(second["id"])
    with pytest.raises(ControlError, match="There is no rule"):
        emulator.remove_rule(second["id"])
    assert emulator.state()[kind] == [first, third]


@pytest.mark.pcs(seed=1)
@pytest.mark.parametrize("kind", SETTERS)
def test_an_id_from_before_a_reset_names_nothing(emulator, kind):
    SETTERS[kind](emulator, 1)
    [old] = emulator.state()[kind]
    emulator.reset()
    SETTERS[kind](emulator, 1)
    with pytest.raises(ControlError, match="There is no rule"):
        emulator.remove_rule(old["id"])
    assert len(emulator.state()[kind]) == 1


def test_a_rule_keeps_its_id_until_it_is_used_up(emulator, pcs):
    emulator.inject_error("ListClusters", "ThrottlingException", times=2)
    [rule] = emulator.state()["errors"]
    refused("ThrottlingException", pcs.list_clusters)
    assert emulator.state()["errors"] == [rule | {"times": 1}]
    refused("ThrottlingException", pcs.list_clusters)
    with pytest.raises(ControlError, match="used up"):
        emulator.remove_rule(rule["id"])


def test_failing_boots_add_up_and_are_no_longer_listed_once_used(emulator, pcs):
    emulator.fail_boot("compute")
    emulator.fail_boot("compute")
    assert [(rule["node_group"], rule["times"]) for rule in emulator.state()["failing_boots"]] == [("compute", 2)]
    create_all(emulator, pcs, least=2)
    assert emulator.state()["failing_boots"] == []


def test_what_was_removed_no_longer_acts(emulator, pcs):
    create_all(emulator, pcs)
    emulator.limit_capacity("c6i.xlarge", 0)
    emulator.fail_boot("compute", 10_000)
    emulator.job_outcome(exit_code=9)
    emulator.answer_command("solve")
    emulator.submit_job("jobs", "true")
    emulator.advance(60)
    assert emulator.jobs("demo")[0].state == "PENDING"
    for kind in ("failing_boots", "job_outcomes", "command_answers", "capacity_limits"):
        remove_first(emulator, kind)
    emulator.settle(jobs=True)
    assert emulator.jobs("demo")[0].state == "COMPLETED"
    assert emulator.shell("demo", "solve").exit_code == 127


def test_the_command_line_lists_and_removes_a_rule(pcs_emulator):
    def control(*arguments):
        return json.loads(run_cli("control", "--url", pcs_emulator.endpoint_url, *arguments).stdout)

    pcs_emulator.job_outcome("align*", seconds=5)
    [rule] = control("state")["job_outcomes"]
    assert rule == {"id": rule["id"], "name": "align*", "seconds": 5, "exit_code": None, "times": None}
    assert control("remove-rule", f"id={rule['id']}") == {}
    assert pcs_emulator.state()["job_outcomes"] == []
