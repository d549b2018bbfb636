"""Jobs in a shortage get as far as they can, and `settle(jobs=True)` ends."""

import pytest

from tests.slurm.support import Site

TYPE = "c6i.2xlarge"
TIMINGS = pytest.mark.parametrize("timing", ["manual", "fast", "instant"])
WHOLE = {"shared": ["none"]}


@pytest.fixture
def site(emulator):
    site = Site(emulator).group("first").group("second")
    return site.queue("one", ["first"]).queue("two", ["second"]).queue("both", ["first", "second"])


def steps(emulator):
    """How many deadlines the clock has met, which is the work done."""
    with emulator._core as world:
        return world.state.timeline.steps


@TIMINGS
@pytest.mark.parametrize("queue", ["one", "two"])
def test_an_instance_that_ends_makes_room_in_any_group(emulator, site, timing, queue):
    emulator.configure(timing=timing)
    emulator.limit_capacity(TYPE, 1)
    emulator.job_outcome(seconds=10 * 86_400)
    emulator.submit_job("one", **WHOLE)
    emulator.submit_job(queue, **WHOLE)
    emulator.advance(5 * 86_400)  # By now the retries are days apart.
    emulator.interrupt("first-1")
    emulator.advance(1000)
    assert sorted(site.jobs("state")) == ["PENDING", "RUNNING"]
    emulator.settle(jobs=True)
    assert site.jobs("state") == ["COMPLETED"] * 2


@TIMINGS
def test_a_job_that_can_never_launch_lets_the_others_through(emulator, site, timing):
    emulator.configure(timing=timing)
    emulator.limit_capacity(TYPE, 2)
    for queue, nodes in (("one", "3"), ("both", "3"), ("two", "3"), ("two", "2"), ("one", "1")):
        emulator.submit_job(queue, nodes=nodes, **WHOLE)
    start = emulator.now()
    emulator.settle(jobs=True)
    assert site.jobs("state") == ["PENDING"] * 3 + ["COMPLETED"] * 2
    assert (emulator.now() - start).days < 7
    emulator.advance(365 * 86_400)
    assert steps(emulator) < 5000
    emulator.limit_capacity(TYPE, None)
    emulator.settle(jobs=True)
    assert site.jobs("state") == ["COMPLETED"] * 5


@TIMINGS
@pytest.mark.parametrize(("first_size", "nodes"), [(1, 3), (2, 3), (4, 3), (1, 2)])
def test_a_job_across_groups_backs_off_too(emulator, timing, first_size, nodes):
    Site(emulator).group("aaa", most=first_size).group("bbb", most=3).queue("jobs", ["aaa", "bbb"])
    emulator.configure(timing=timing)
    emulator.limit_capacity(TYPE, nodes - 1)
    emulator.submit_job("jobs", nodes=str(nodes))
    emulator.advance(365 * 86_400)
    assert steps(emulator) < 5000


def test_many_boots_that_fail_are_waited_out_if_they_have_an_end(emulator):
    site = Site(emulator, size="MEDIUM").group(most=100).queue()
    emulator.fail_boot("compute", 500)
    emulator.submit_job("jobs", array="1-400")
    emulator.settle(jobs=True)
    assert set(site.jobs("state")) == {"COMPLETED"}


def test_a_wide_job_whose_nodes_never_join_is_given_up_early(emulator):
    Site(emulator, size="MEDIUM").group(most=200).queue()
    emulator.fail_boot("compute", 10**9)
    emulator.submit_job("jobs", nodes="200")
    emulator.settle(jobs=True)
    assert steps(emulator) < 10_000


def test_a_job_reaches_the_group_whose_nodes_do_join(emulator, site):
    emulator.fail_boot("first", 10**9)
    emulator.submit_job("both")
    emulator.settle(jobs=True)
    assert site.jobs("state", "nodes") == [("COMPLETED", ["second-1"])]


@pytest.mark.parametrize(("script", "members"), [("sleep 365d", {}), ("sleep 2h", {"array": "1-200%1"})])
@pytest.mark.parametrize("queue", ["one", "shared"])
def test_static_nodes_in_a_boot_loop_do_not_slow_jobs_down(emulator, site, script, members, queue):
    emulator.fail_boot("broken", 10**9)
    site.group("broken", least=10, most=10).queue("shared", ["first", "broken"])
    emulator.submit_job(queue, script, excluded_nodes="broken-[1-10]", **members)
    emulator.settle(jobs=True)
    assert set(site.jobs("state")) == {"COMPLETED"}
    assert steps(emulator) < 3000
    emulator.fail_boot("broken", 0)
    emulator.advance(3600)
    assert {node.state for node in emulator.nodes("demo") if node.group == "broken"} == {"IDLE+CLOUD"}


def test_a_boot_loop_goes_on_after_a_wait_that_ended_early(emulator, site):
    emulator.fail_boot("login", 10**9)
    site.group("login", least=1, most=1)
    emulator.submit_job("one", "sleep 3h")
    emulator.submit_job("one", dependency="afterok:1?after:1+10080")
    emulator.settle(jobs=True)
    emulator.fail_boot("login", 0)
    emulator.advance(3600)
    assert [node.state for node in emulator.nodes("demo") if node.group == "login"] == ["IDLE+CLOUD"]


def test_a_new_job_does_not_wait_out_the_retries_of_an_old_one(emulator, site):
    emulator.limit_capacity(TYPE, 2)
    emulator.submit_job("one", nodes="3", **WHOLE)
    emulator.advance(100 * 86_400)
    emulator.submit_job("one")
    emulator.advance(600)
    assert site.jobs("state") == ["PENDING", "COMPLETED"]


def test_static_nodes_take_freed_capacity_in_their_order(emulator):
    site = Site(emulator).group().queue()
    emulator.limit_capacity(TYPE, 2)
    emulator.submit_job("jobs", "sleep 10d", nodes="2")
    site.group("static", least=3, most=3)
    emulator.advance(11 * 86_400)
    assert [node.name for node in emulator.nodes("demo") if node.instance_id] == ["static-1", "static-2"]


def test_a_boot_loop_neither_holds_up_nor_outlasts_a_long_job(emulator, site):
    emulator.fail_boot("first", 10**9)
    emulator.submit_job("one", array="1-100")
    emulator.submit_job("two", "sleep 3650d")
    emulator.settle(jobs=True)
    assert (sorted(set(site.jobs("state"))), steps(emulator) < 50_000) == (["COMPLETED", "PENDING"], True)
    emulator.fail_boot("first", 0)
    emulator.settle(jobs=True)
    assert set(site.jobs("state")) == {"COMPLETED"}


def test_a_job_that_would_end_after_the_clocks_last_year_is_left_running(emulator, site):
    emulator.submit_job("one", "sleep 9999999d")
    emulator.submit_job("two", "sleep 1h")
    start = emulator.now()
    emulator.settle(jobs=True)
    assert (site.jobs("state"), (emulator.now() - start).days) == (["RUNNING", "COMPLETED"], 0)


def test_a_chain_of_long_jobs_stops_before_the_clocks_last_year(emulator, site):
    for _ in range(4):
        emulator.submit_job("one", "sleep 1000000d", dependency="singleton")
    emulator.settle(jobs=True)
    assert (site.jobs("state"), emulator.now().year < 9000) == (["COMPLETED", "COMPLETED", "RUNNING", "PENDING"], True)


@pytest.mark.parametrize(("timing", "is_refused"), [("fast", False), ("instant", False), ("manual", True)])
def test_finished_jobs_fill_the_cluster_only_where_they_take_their_real_time(emulator, site, timing, is_refused):
    emulator.configure(timing=timing)
    emulator.submit_job("both", "sleep 1", array="0-255")
    emulator.settle(jobs=True)
    job = {"script": "#!/bin/sh", "partition": "one", "environment": ["A=1"], "current_working_directory": "/"}
    errors = site.call("POST", "job/submit", {"job": job})[1]["errors"]
    assert ([error["error_number"] for error in errors], site.call("GET", "job/2")[0]) == ([11] * is_refused, 200)


def test_unfinished_jobs_fill_it_under_any_timing(emulator, site):
    emulator.configure(timing="fast")
    emulator.submit_job("both", array="0-255", hold=True)
    with pytest.raises(ValueError, match=r"\(11\)"):
        emulator.submit_job("both")
