"""An array is a thing of its own, whichever of its records are left."""

from datetime import timedelta

import pytest

from tests.slurm.support import Site

SECOND = timedelta(seconds=1)


@pytest.fixture
def site(emulator):
    """One node of four CPUs, which is up."""
    return Site(emulator, accounting=True).group(least=1, most=1).queue()


def tasks(site, job_id=1):
    """By index, the state."""
    entries = site.call("GET", f"jobs/state?job_id={job_id}")[1]["jobs"]
    return {int(entry["job_id"].partition("_")[2]): entry["state"][0] for entry in entries}


def by_index(site, job_id, member):
    records = site.call("GET", f"job/{job_id}", root="slurmdb")[1]["jobs"]
    return {record["array"]["task_id"]["number"]: record["time"][member] for record in records}


def outcomes(emulator, name, *in_order):
    for members in reversed(in_order):
        emulator.job_outcome(name, times=1, **members)


@pytest.mark.parametrize(
    ("state", "expected"), [("PENDING", ["RUNNING", "CANCELLED"]), ("RUNNING", ["CANCELLED", "PENDING"])]
)
def test_a_filter_cancels_only_the_tasks_that_match_it(emulator, site, state, expected):
    emulator.submit_job("jobs", "sleep 5000", array="0-7")
    site.call("DELETE", "jobs", {"jobs": ["1"], "job_state": [state]}, "root")
    assert tasks(site) == {index: expected[index // 4] for index in range(8)}


def test_it_is_known_for_as_long_as_any_task_is(emulator, site):
    outcomes(emulator, "*", {"seconds": 5000}, {"seconds": 10})
    emulator.submit_job("jobs", array="0-1")
    emulator.advance(600)
    assert tasks(site) == {0: "RUNNING"}
    later = emulator.submit_job("jobs", dependency="afterok:1")
    assert site.call("POST", "job/1", {"comment": "kept"}, "root")[0] == 200
    assert site.call("DELETE", "job/1", user="root")[1]["status"] == []
    emulator.advance(600)
    assert (site.call("GET", "job/1")[0], dict(site.jobs("id", "reason"))[later]) == (404, "DependencyNeverSatisfied")


@pytest.mark.parametrize("named", ["1_[3-5]", "1_%5B3-5%5D", "1_[3%2C4-5]", "1_3-5"])
def test_a_range_names_running_and_waiting_tasks(emulator, site, named):
    emulator.submit_job("jobs", "sleep 5000", array="0-7")
    assert site.call("DELETE", f"job/{named}", user="root")[1]["status"] == []
    assert tasks(site) == {0: "RUNNING", 1: "RUNNING", 2: "RUNNING", 3: "CANCELLED", 6: "PENDING", 7: "PENDING"}
    assert tasks(site, "1_[2-6]") == {2: "RUNNING", 3: "CANCELLED", 6: "PENDING"}
    records = site.call("GET", "jobs?step=1_[1-2]%2C1_3", root="slurmdb")[1]["jobs"]
    assert [record["array"]["task_id"]["number"] for record in records] == [1, 2, 3]


def test_one_waiting_task_can_be_held_alone(emulator, site):
    emulator.submit_job("jobs", "sleep 10", array="0-3%1")
    site.call("POST", "job/1_2", {"hold": True}, "root")
    emulator.settle(jobs=True)
    assert tasks(site) == {0: "COMPLETED", 1: "COMPLETED", 2: "PENDING", 3: "COMPLETED"}
    site.call("POST", "job/1", {"hold": False}, "root")
    emulator.settle(jobs=True)
    assert tasks(site)[2] == "COMPLETED"


def test_a_refused_update_changes_no_task(emulator, site):
    emulator.submit_job("jobs", "sleep 5000", array="0-7", time_limit=100, user="alice")
    assert site.call("POST", "job/1", {"time_limit": 200, "name": "new"})[1]["errors"][0]["error_number"] == 2002
    assert site.jobs("name") == [""] * 5


@pytest.mark.parametrize(
    ("dependency", "runs"),
    [
        ("afterok:1", False),
        ("afterok:1_0", False),
        ("afterok:1_2", True),
        ("afterok:1_3", True),
        ("afternotok:1", True),
        ("afternotok:1_*", True),
        ("afternotok:1_2", False),
        ("afterany:1_0", True),
    ],
)
def test_a_dependency_minds_the_task_or_the_array_that_it_names(emulator, site, dependency, runs):
    outcomes(emulator, "sweep", {"exit_code": 1})
    emulator.submit_job("jobs", "sleep 10", name="sweep", array="0-3%1")
    later = emulator.submit_job("jobs", dependency=dependency)
    emulator.settle(jobs=True)
    assert dict(site.jobs("id", "reason"))[later] == ("None" if runs else "DependencyNeverSatisfied")


@pytest.mark.parametrize(
    ("dependency", "seconds"), [("after:1_1", 10), ("afterok:1_1", 20), ("after:1", 30), ("afterany:1", 40)]
)
def test_a_dependent_starts_as_soon_as_it_may(emulator, site, dependency, seconds):
    emulator.submit_job("jobs", "sleep 10", array="0-3%1")
    later = emulator.submit_job("jobs", dependency=dependency)
    emulator.settle(jobs=True)
    job = next(job for job in emulator.jobs("demo") if job.id == later)
    assert job.start_time - job.submit_time == seconds * SECOND


@pytest.mark.parametrize("cancelled", ["1_2", "1"])
def test_a_task_that_is_cancelled_while_it_waits_decides_its_dependents(emulator, site, cancelled):
    emulator.submit_job("jobs", array="1-3", hold=True)
    for dependency in ("afterok:1_2", "afterany:1_2"):
        emulator.submit_job("jobs", dependency=dependency)
    site.call("DELETE", f"job/{cancelled}", user="root")
    emulator.settle(jobs=True)
    assert site.jobs("state", "reason")[1:] == [("PENDING", "DependencyNeverSatisfied"), ("COMPLETED", "None")]


def test_aftercorr_pairs_the_tasks(emulator, site):
    outcomes(emulator, "first", {"seconds": 300}, {"seconds": 100}, {"seconds": 200, "exit_code": 1})
    first = emulator.submit_job("jobs", name="first", array="1-3")
    second = emulator.submit_job("jobs", "sleep 1", array="1-3", dependency=f"aftercorr:{first}")
    emulator.settle(jobs=True)
    ends = by_index(site, first, "end")
    assert by_index(site, second, "start") == {1: ends[1], 2: ends[2], 3: 0}
    assert tasks(site, second)[3] == "PENDING"
    assert not [entry for entry in emulator.unchecked() if entry.kind == "field"]


def test_tasks_that_wait_apart_keep_their_arrays_limit(emulator, site):
    first = emulator.submit_job("jobs", "sleep 10", array="1-4")
    second = emulator.submit_job("jobs", "sleep 100", array="1-4%1", dependency=f"aftercorr:{first}")
    emulator.settle(jobs=True)
    starts = by_index(site, second, "start")
    assert [starts[index] - starts[1] for index in range(1, 5)] == [0, 100, 200, 300]


def test_a_task_that_fails_with_its_node_makes_room_under_the_limit(emulator):
    site = Site(emulator).group().queue()
    emulator.submit_job("jobs", "sleep 1h", array="1-2%1", requeue=False)
    emulator.settle()
    emulator.interrupt("compute-1")
    emulator.settle(jobs=True)
    assert site.jobs("state") == ["COMPLETED", "NODE_FAIL"]


def test_a_task_that_cannot_start_keeps_no_other_out_and_the_rest_keep_their_order(emulator):
    site = Site(emulator, accounting=True).group(least=2, most=2).queue()
    emulator.submit_job("jobs", "sleep 10", array="0-4%1")
    site.call("POST", "node/compute-2", {"state": ["DRAIN"]}, "root")
    site.call("POST", "job/1_1", {"required_nodes": ["compute-2"]}, "root")
    site.call("POST", "job/1_2", {"comment": "apart"}, "root")
    emulator.settle(jobs=True)
    starts = by_index(site, 1, "start")
    assert (sorted(starts, key=starts.get), starts[1]) == ([1, 0, 2, 3, 4], 0)


@pytest.mark.parametrize("blocked_count", [0, 20])
def test_tasks_that_each_ask_for_something_else_keep_their_order_under_a_limit(emulator, blocked_count):
    site = Site(emulator, accounting=True).group(least=2, most=2).queue()
    site.call("POST", "node/compute-2", {"state": ["DRAIN"]}, "root")
    emulator.submit_job("jobs", "sleep 10", array="0-29%1", hold=True)
    for index in range(30):
        required = ["compute-2" if index < blocked_count else "compute-1"]
        site.call("POST", f"job/1_{index}", {"memory_per_node": 500 - index, "required_nodes": required}, "root")
    site.call("POST", "job/1", {"hold": False}, "root")
    emulator.settle(jobs=True)
    starts = {index: start for index, start in by_index(site, 1, "start").items() if start}
    assert sorted(starts, key=starts.get) == list(range(blocked_count, 30))


@pytest.mark.parametrize("members", [{}, {"array": "0"}])
def test_a_delay_counts_from_when_the_nodes_are_up(emulator, site, members):
    site.group("cold").queue("cold", ["cold"])
    emulator.submit_job("cold", "sleep 1h", **members)
    emulator.submit_job("jobs", dependency="after:1+5")
    emulator.settle(jobs=True)
    first, second = emulator.jobs("demo")
    assert second.start_time - first.start_time == 300 * SECOND


def test_a_renamed_singleton_does_not_wait_for_a_later_namesake(emulator, site):
    emulator.submit_job("jobs")
    emulator.submit_job("jobs", name="old", dependency="afterany:1,singleton")
    emulator.submit_job("jobs", name="new", dependency="afterok:2")
    site.call("POST", "job/2", {"name": "new"}, "root")
    emulator.settle(jobs=True)
    assert site.jobs("state") == ["COMPLETED"] * 3


def test_a_delay_counts_from_the_start_or_the_cancellation(emulator, site):
    emulator.submit_job("jobs", "sleep 5000")
    emulator.submit_job("jobs", hold=True)
    for dependency in ("after:1+5", "after:2+5"):
        emulator.submit_job("jobs", dependency=dependency)
    emulator.advance(100)
    assert site.call("GET", "job/3")[1]["jobs"][0]["dependency"] == "after:1+5(unfulfilled)"
    site.call("DELETE", "job/2", user="root")
    emulator.settle(jobs=True)
    assert [job.start_time - job.submit_time for job in emulator.jobs("demo")[2:]] == [300 * SECOND, 400 * SECOND]


def test_a_singleton_waits_for_every_task_of_its_namesake(emulator, site):
    outcomes(emulator, "same", {"seconds": 500}, {"seconds": 10})
    emulator.submit_job("jobs", name="same", array="1-2", hold=True)
    emulator.submit_job("jobs", name="same", dependency="singleton")
    site.call("POST", "job/1", {"hold": False}, "root")
    emulator.settle(jobs=True)
    _, singleton, long_task = emulator.jobs("demo")
    assert singleton.start_time == long_task.end_time


@pytest.mark.parametrize(
    ("changed", "on", "errors"),
    [("1", "2", [2071]), ("1_2", "2", [2071]), ("1_2", "1", [2071]), ("1_2", "1_2", [2071]), ("1_2", "1_1", [])],
)
def test_a_circle_of_dependencies_is_refused(emulator, site, changed, on, errors):
    emulator.submit_job("jobs", hold=True, array="1-2")
    emulator.submit_job("jobs", dependency="afterok:1")
    reply = site.call("POST", f"job/{changed}", {"dependency": f"afterok:{on}"}, "root")[1]
    assert [error["error_number"] for error in reply["errors"]] == errors
