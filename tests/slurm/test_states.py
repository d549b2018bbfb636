"""The states that jobs and nodes go through when something fails or is cancelled."""

import pytest

from tests.slurm.support import SCRIPT, Site

CONFIGURING = "RUNNING+CONFIGURING+POWER_UP_NODE"
BOOTING = "ALLOCATED+CLOUD+NOT_RESPONDING+POWERING_UP"


@pytest.fixture
def site(emulator):
    return Site(emulator, accounting=True).group(most=1).queue()


def submit(site, script="sleep 5000", **members):
    job = SCRIPT | {"partition": "jobs", "script": f"#!/bin/sh\n{script}"} | members
    return site.call("POST", "job/submit", {"job": job})[1]["job_id"]


def job(site, job_id=1):
    return site.call("GET", f"job/{job_id}")[1]["jobs"][0]


def node(site):
    return site.call("GET", "node/compute-1")[1]["nodes"][0]


def watch(site, seconds):
    """Each pair of the job's and the node's states, as a client that polls would see them."""
    seen = []
    for _ in range(2 * seconds):
        pair = "+".join(job(site)["job_state"]), "+".join(node(site)["state"])
        seen += [pair] if [pair] != seen[-1:] else []
        site.emulator.advance(0.5)
    return seen


def test_a_new_job_waits_for_the_scheduler_and_then_for_pcs(site):
    submit(site)
    assert watch(site, 2) == [
        ("PENDING", "IDLE+CLOUD+POWERED_DOWN"),
        (CONFIGURING, "ALLOCATED+CLOUD+POWERED_DOWN"),
        (CONFIGURING, BOOTING),
    ]


def test_under_the_default_timing_slurm_acts_at_once(emulator, site):
    emulator.configure(timing="fast")
    emulator.job_outcome(seconds=5000)
    submit(site, requeue=False)
    assert site.jobs("state") == ["RUNNING"]
    emulator.settle()
    emulator.interrupt("compute-1")
    assert job(site)["job_state"] == ["NODE_FAIL"]


def test_a_lost_node_is_missed_and_then_given_up_and_its_job_gets_no_further(emulator, site):
    submit(site, "sleep 100", requeue=False)
    emulator.settle()
    emulator.interrupt("compute-1")
    assert watch(site, 310) == [
        ("RUNNING", "ALLOCATED+CLOUD"),
        ("RUNNING", "ALLOCATED+CLOUD+NOT_RESPONDING"),
        ("NODE_FAIL", "DOWN+CLOUD+NOT_RESPONDING"),
    ]
    assert (job(site)["failed_node"], node(site)["reason"]) == ("compute-1", "Not responding")
    emulator.advance(300)
    assert node(site)["state"] == ["IDLE", "CLOUD", "POWERED_DOWN"]


def test_the_time_limit_still_holds_on_a_node_that_is_missed(emulator, site):
    submit(site, "sleep 30", time_limit=1)
    emulator.settle()
    emulator.interrupt("compute-1")
    emulator.settle(jobs=True)
    assert site.jobs("state") == ["TIMEOUT"]


def test_a_launch_that_finds_no_capacity_is_aborted(emulator, site):
    emulator.limit_capacity("c6i.2xlarge", 0)
    submit(site, requeue=False)
    assert watch(site, 20)[1:] == [
        (CONFIGURING, "ALLOCATED+CLOUD+POWERED_DOWN"),
        (CONFIGURING, BOOTING),
        ("PENDING", "IDLE+CLOUD+NOT_RESPONDING+POWER_DOWN"),
        ("PENDING", "IDLE+CLOUD+POWERING_DOWN"),
    ]
    assert (job(site)["state_reason"], job(site)["restart_cnt"]) == ("BeginTime", 1)
    assert node(site)["reason"] == "Failed to launch backing instance (Error Code: InsufficientInstanceCapacity)"


def test_a_node_that_never_boots_is_down_until_its_time_is_up_or_it_is_resumed(emulator, site):
    emulator.fail_boot("compute")
    submit(site)
    emulator.advance(1800)
    assert watch(site, 40) == [(CONFIGURING, BOOTING), ("PENDING", "DOWN+CLOUD+POWERED_DOWN")]
    site.call("POST", "node/compute-1", {"state": ["RESUME"]}, "root")
    assert watch(site, 2)[-1] == (CONFIGURING, BOOTING)


@pytest.mark.parametrize(
    ("script", "seconds", "signal"), [("sleep 99", 0.5, "TERM"), ("trap '' TERM; sleep 99", 30, "KILL")]
)
def test_a_cancelled_job_completes_before_its_dependents_start(emulator, site, script, seconds, signal):
    submit(site, script)
    submit(site, dependency="afterany:1")
    emulator.settle()
    site.call("DELETE", "job/1")
    assert (job(site)["job_state"], node(site)["state"]) == (
        ["CANCELLED", "COMPLETING"],
        ["IDLE", "CLOUD", "COMPLETING"],
    )
    emulator.settle()
    first, second = emulator.jobs("demo")
    assert ((second.start_time - first.end_time).total_seconds(), job(site)["exit_code"]["signal"]["name"]) == (
        seconds,
        signal,
    )


def test_a_node_that_is_set_down_stays_down(emulator, site):
    submit(site)
    emulator.settle()
    site.call("POST", "node/compute-1", {"state": ["DOWN"], "reason": "bad disk"}, "root")
    emulator.settle(jobs=True)
    assert (site.jobs("state"), node(site)["state"][0], node(site)["reason"]) == (["PENDING"], "DOWN", "bad disk")


def test_a_job_with_little_memory_passes_those_that_need_more(emulator):
    site = Site(emulator, SelectTypeParameters="CR_CPU_Memory").group(least=1, most=1).queue()
    for memory in (10_000, 9000, 8000, 5500, 5000, 60):
        emulator.submit_job("jobs", memory_per_node=memory, hold=True)
    for job_id in range(1, 7):
        site.call("POST", f"job/{job_id}", {"hold": False}, "root")
    emulator.settle()
    assert site.jobs("reason") == ["None", "Resources", "Priority", "None", "Priority", "None"]


def test_tracked_gpus_show_in_the_resources_of_jobs_and_nodes(emulator):
    site = Site(emulator, accounting=True, AccountingStorageTRES="gres/gpu").group(kind="g4dn.12xlarge").queue()
    for count in (1, 2):
        emulator.submit_job("jobs", tres_per_node=f"gres/gpu:{count}")
    assert (job(site, 2)["tres_alloc_str"], job(site, 2)["gres_detail"]) == (
        "cpu=1,node=1,billing=1,gres/gpu=2",
        ["gpu:T4:2(IDX:1-2)"],
    )
    assert site.call("GET", "nodes")[1]["nodes"][0]["tres_used"] == "cpu=2,gres/gpu=3"
