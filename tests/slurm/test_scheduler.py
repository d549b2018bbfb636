"""What jobs do to nodes, and what happens to nodes does to jobs."""

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as some

from pcs_emulator import ControlError
from tests.slurm.support import Site
from tests.support import scaling

GROUP = {"clusterIdentifier": "demo", "computeNodeGroupIdentifier": "compute"}


@pytest.fixture
def site(emulator):
    return Site(emulator).group(most=2).queue()


def instances(emulator):
    return [node.name for node in emulator.nodes("demo") if node.instance_id]


def test_a_job_powers_a_node_up_runs_for_its_sleeps_and_the_node_goes(emulator, site):
    emulator.submit_job("jobs", "sleep 1m\nsleep 30 # twice\nexit 3")
    emulator.settle()
    assert (site.jobs("state", "nodes"), instances(emulator)) == ([("RUNNING", ["compute-1"])], ["compute-1"])
    emulator.settle(jobs=True)
    (job,) = emulator.jobs("demo")
    assert (job.state, job.exit_code) == ("FAILED", 3)
    assert [(time - job.submit_time).seconds for time in (job.start_time, job.end_time)] == [150, 240]
    emulator.advance(600)
    assert instances(emulator) == []


def test_outcomes_apply_by_name_and_count_and_a_time_limit_cuts_in(emulator, site):
    emulator.job_outcome("flaky-*", exit_code=1, times=1)
    emulator.job_outcome("slow", seconds=3600)
    for name in ("flaky-a", "flaky-b", "slow"):
        emulator.submit_job("jobs", name=name, time_limit=10)
    emulator.settle(jobs=True)
    assert site.jobs("state") == ["FAILED", "COMPLETED", "TIMEOUT"]


def test_small_jobs_share_a_node_and_one_may_pass_a_large_one(emulator, site):
    for members in ({}, {}, {"nodes": "2", "tasks": 8}, {"nodes": "2", "tasks": 7}, {}, {"nodes": "3"}):
        emulator.submit_job("jobs", **members)
    assert site.jobs("reason") == ["None", "None", "Resources", "Priority", "None", "PartitionNodeLimit"]
    assert instances(emulator) == ["compute-1"]
    emulator.settle(jobs=True)
    assert site.jobs("state") == ["COMPLETED"] * 5 + ["PENDING"]


def test_memory_and_gpus_are_counted(emulator):
    site = Site(emulator, SelectTypeParameters="CR_CPU_Memory").group(kind="g4dn.2xlarge", most=3).queue()
    for members in (
        {"memory_per_node": "20G"},
        {"memory_per_node": "20G"},
        *[{"memory_per_node": 1, "tres_per_node": "gres/gpu:T4:1"}] * 2,
    ):
        emulator.submit_job("jobs", **members)
    assert site.jobs("nodes") == [["compute-1"], ["compute-2"], ["compute-1"], ["compute-2"]]


def test_an_array_keeps_its_limit_and_dependencies_wait_for_all_of_it(emulator, site):
    array = emulator.submit_job("jobs", array="1-5%2")
    for kind in ("afterok", "afternotok"):
        emulator.submit_job("jobs", dependency=f"{kind}:{array}")
    assert site.jobs("reason") == ["JobArrayTaskLimit", "None", "None", "Dependency", "Dependency"]
    emulator.settle(jobs=True)
    jobs = emulator.jobs("demo")
    assert (jobs[3].start_time, jobs[4].reason, len(jobs)) == (jobs[0].end_time, "DependencyNeverSatisfied", 7)


def test_a_job_outlasts_a_shortage(emulator, site):
    emulator.limit_capacity("c6i.2xlarge", 0)
    emulator.submit_job("jobs")
    emulator.settle(jobs=True)
    emulator.advance(365 * 86_400)
    assert site.jobs("state", "reason") == [("PENDING", "Resources")]
    emulator.limit_capacity("c6i.2xlarge", None)
    emulator.settle(jobs=True)
    assert site.jobs("state") == ["COMPLETED"]


@pytest.mark.parametrize(("times", "has_ended"), [(3, True), (10**9, False)])
def test_a_job_is_requeued_when_its_node_fails_to_boot(emulator, site, times, has_ended):
    emulator.fail_boot("compute", times)
    emulator.submit_job("jobs", requeue=False)
    emulator.settle(jobs=True)
    assert (site.jobs("state") == ["COMPLETED"]) == has_ended


@pytest.mark.parametrize(
    ("event", "ends"),
    [
        (lambda site: site.emulator.interrupt("compute-1"), ["COMPLETED", "NODE_FAIL"]),
        (lambda site: site.emulator.interrupt("compute-1", "health"), ["COMPLETED", "COMPLETED"]),
        (
            lambda site: site.pcs.update_compute_node_group(
                **GROUP, amiId=site.emulator.prerequisites(ami_id="ami-12345678").ami_id
            ),
            ["COMPLETED", "COMPLETED"],
        ),
        (
            lambda site: site.pcs.update_compute_node_group(**GROUP, scalingConfiguration=scaling(0, 0)),
            ["PENDING", "NODE_FAIL"],
        ),
        (
            lambda site: site.pcs.delete_queue(clusterIdentifier="demo", queueIdentifier="jobs"),
            ["NODE_FAIL", "NODE_FAIL"],
        ),
        (lambda site: site.emulator.suspend("demo"), ["NODE_FAIL", "NODE_FAIL"]),
    ],
    ids=["spot", "health", "new image", "lower maximum", "queue deleted", "suspension"],
)
def test_what_ends_an_instance_does_to_its_jobs(emulator, site, event, ends):
    for requeue in (True, False):
        emulator.submit_job("jobs", "sleep 1h", requeue=requeue)
    emulator.settle()
    old = emulator.nodes("demo")[0].instance_id
    event(site)
    emulator.settle(jobs=True)
    assert site.jobs("state") == ends
    assert old not in [node.instance_id for node in emulator.nodes("demo")]


@pytest.mark.parametrize(
    ("members", "text"),
    [
        ({"cpus_per_task": 5}, "2014"),
        ({"cpus": 1}, "no member cpus"),
        ({"tasks": "many"}, "tasks"),
        ({"array": "0-999"}, "2081"),
    ],
)
def test_the_control_refuses_what_slurm_would(emulator, site, members, text):
    with pytest.raises(ControlError, match=text):
        emulator.submit_job("jobs", **members)
    assert emulator.jobs("demo") == []


JOBS = some.fixed_dictionaries(
    {"script": some.sampled_from(["sleep 40", "sleep 900", "exit 1"])},
    optional={
        "cpus_per_task": some.integers(1, 4),
        "tasks": some.integers(1, 3),
        "shared": some.just(["none"]),
        "array": some.just("1-3%2"),
        "dependency": some.sampled_from(["singleton", "afterany:1"]),
    },
)
EVENTS = some.lists(
    some.tuples(JOBS | some.sampled_from(["interrupt", "fail_boot", 0, 1, None]), some.integers(0, 2000)), max_size=12
)


@settings(max_examples=30, phases=[Phase.generate])
@given(EVENTS)
def test_no_node_is_oversubscribed_no_job_is_lost_and_one_jump_equals_many(emulator, events):
    def play(parts):
        emulator.reset()
        emulator.configure(timing="manual", seed=1)
        site, count, start = Site(emulator).group(least=1, most=3).queue(), 0, emulator.now()
        interrupted = set()
        for event, seconds in events:
            if isinstance(event, dict):
                emulator.submit_job("jobs", **event)
                count += 3 if "array" in event else 1
            elif event == "interrupt":
                for name in instances(emulator)[-1:]:
                    emulator.interrupt(name)
                    interrupted.add(name)
            elif event == "fail_boot":
                emulator.fail_boot("compute")
            else:
                emulator.limit_capacity("c6i.2xlarge", event)
            for _ in range(parts):
                emulator.advance(seconds / parts)
            nodes = site.call("GET", "nodes")[1]["nodes"]
            assert len(nodes) == 3
            for node in nodes:
                # Slurm leaves the jobs on a node whose instance is lost until it has timed out.
                may_have_jobs = node["instance_id"] or node["name"] in interrupted
                assert 0 <= node["alloc_cpus"] <= (4 if may_have_jobs else 0)
        emulator.limit_capacity("c6i.2xlarge", None)
        emulator.settle(jobs=True)
        jobs = emulator.jobs("demo")
        assert [job.state in ("COMPLETED", "FAILED") for job in jobs] == [True] * count, jobs
        return [(job.id, job.state, job.nodes, job.end_time - start) for job in jobs], emulator.nodes("demo")

    assert play(1) == play(4)


def test_a_requeued_task_waits_for_its_arrays_limit_and_then_runs(emulator, site):
    emulator.submit_job("jobs", "sleep 900", array="1-2%1")
    emulator.settle()
    emulator.interrupt("compute-1")
    emulator.advance(330)
    assert site.jobs("reason") == ["None", "JobArrayTaskLimit"]
    emulator.settle(jobs=True)
    assert site.jobs("state") == ["COMPLETED"] * 2


def test_singletons_run_one_at_a_time_and_an_impossible_dependency_may_cancel(emulator, site):
    for _ in range(2):
        emulator.submit_job("jobs", "exit 1", name="solo", dependency="singleton")
    emulator.submit_job("jobs", dependency="afterok:1", flags=["KILL_INVALID_DEPENDENCY"])
    emulator.submit_job("jobs", dependency="afterok:1?afternotok:2")
    emulator.settle(jobs=True)
    first, second, *_ = emulator.jobs("demo")
    assert (second.start_time, site.jobs("state")) == (first.end_time, ["FAILED", "FAILED", "CANCELLED", "COMPLETED"])
