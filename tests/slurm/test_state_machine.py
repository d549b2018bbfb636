"""Random jobs, orders, interruptions, shortages and jumps of the clock keep the scheduler's invariants."""

from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as some
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from pcs_emulator import ControlError
from tests.slurm.support import SCRIPT, Site
from tests.support import scaling

TYPE = "c6i.2xlarge"
GROUPS = some.sampled_from(["first", "second"])
NODES = some.sampled_from(["first-1", "first-1", "first-2", "first-3", "second-1", "second-2"])
TARGETS = some.builds("{}{}".format, some.integers(1, 6), some.sampled_from(["", "", "", "_1", "_2", "_[1-2]"]))
DEPENDENCIES = some.just("singleton") | some.builds(
    "{}:{}{}".format,
    some.sampled_from(["after", "afterany", "aftercorr", "afternotok", "afterok"]),
    some.integers(1, 4),
    some.sampled_from(["", "", "_1", "+2"]),
)
SHAPES = {
    "cpus_per_task": some.integers(1, 4),
    "dependency": DEPENDENCIES,
    "hold": some.booleans(),
    "memory_per_node": some.sampled_from([1000, 6000, 9000, 15_000]),
    "name": some.sampled_from(["one", "two"]),
    "nodes": some.sampled_from(["1", "2", "1-3", "3"]),
    "partition": some.sampled_from(["both", "one", "one,both"]),
    "requeue": some.booleans(),
    "required_nodes": some.sampled_from([["first-2"]]),
    "time_limit": some.sampled_from([1, 60]),
}
SCRIPTS = some.sampled_from(["sleep 40", "sleep 900", "sleep 20; exit 1", "trap '' TERM; sleep 500"])
JOBS = some.fixed_dictionaries(
    {"script": SCRIPTS.map("#!/bin/sh\n{}".format)},
    optional=SHAPES | {"array": some.sampled_from(["1-3", "0-4%2", "1-2%1"]), "shared": some.just(["none"])},
)
ORDERS = some.sampled_from(["DOWN", "DRAIN", "RESUME", "POWER_UP", "POWER_DOWN", "POWER_DOWN POWERED_DOWN"])
FOR_EVER = ("Dependency", "DependencyNeverSatisfied")


class Cluster(RuleBasedStateMachine):
    def __init__(self, emulator, timing):
        super().__init__()
        emulator.reset()
        emulator.configure(timing="manual")
        self.emulator = emulator
        self.site = Site(emulator, accounting=True, SelectTypeParameters="CR_CPU_Memory", MinJobAge="1000000000")
        self.site.group("first", least=1, most=3).group("second", most=2)
        self.site.queue("one", ["first"]).queue("both", ["first", "second"])
        emulator.configure(timing=timing)
        self.finished = {}

    def call(self, method, path, body=None, root="slurm"):
        _, reply = self.site.call(method, path, body, "root", root=root)
        assert "errors" in reply, reply
        return reply

    def jobs(self):
        return self.call("GET", "jobs")["jobs"]

    @rule(jobs=some.lists(JOBS, min_size=1, max_size=3))
    def submit(self, jobs):
        for job in jobs:
            self.call("POST", "job/submit", {"job": SCRIPT | {"partition": "both"} | job})

    @rule(named=TARGETS, changes=some.fixed_dictionaries({}, optional=SHAPES))
    def update(self, named, changes):
        self.call("POST", f"job/{named}", dict(list(changes.items())[:2]))

    @rule(named=TARGETS, signal=some.sampled_from(["", "", "?signal=TERM"]))
    def cancel(self, named, signal):
        self.call("DELETE", f"job/{named}{signal}")

    @rule(node=NODES, order=ORDERS)
    def order(self, node, order):
        self.call("POST", f"node/{node}", {"state": order.split(), "reason": "test"})

    @rule(node=NODES, reason=some.sampled_from(["spot", "spot", "health"]))
    def interrupt(self, node, reason):
        with suppress(ControlError):
            self.emulator.interrupt(node, reason)

    @rule(count=some.sampled_from([0, 1, 2, 3, None]))
    def limit_capacity(self, count):
        self.emulator.limit_capacity(TYPE, count)

    @rule(group=GROUPS)
    def fail_boot(self, group):
        self.emulator.fail_boot(group)

    @rule(least=some.integers(0, 1), most=some.integers(1, 3))
    def resize(self, least, most):
        with suppress(self.site.pcs.exceptions.ConflictException, self.site.pcs.exceptions.ValidationException):
            self.site.pcs.update_compute_node_group(
                clusterIdentifier="demo", computeNodeGroupIdentifier="first", scalingConfiguration=scaling(least, most)
            )

    @rule(seconds=some.sampled_from([0.5, 1, 30, 160, 400, 2000]))
    def jump(self, seconds):
        self.emulator.advance(seconds)

    @rule()
    def settling_leaves_nothing_for_later(self):
        self.emulator.settle(jobs=True)
        finished = self.site.jobs("id", "end_time")
        self.emulator.advance(30 * 86_400)
        assert self.site.jobs("id", "end_time") == finished

    @invariant()
    def nodes_hold_what_their_jobs_have_and_no_more(self):
        jobs = self.jobs()
        running = [job for job in jobs if job["job_state"][0] == "RUNNING"]
        shares = [share for job in running for share in job["job_resources"]["nodes"]["allocation"]]
        cores = Counter(
            (share["name"], socket["index"])
            for share in shares
            for socket in share["sockets"]
            if socket["cores"][0]["status"] == ["ALLOCATED"]
        )
        assert set(cores.values()) <= {1}
        for node in self.call("GET", "nodes")["nodes"]:
            own = [share for share in shares if share["name"] == node["name"]]
            assert node["alloc_cpus"] == sum(share["cpus"]["count"] for share in own) <= node["cpus"]
            assert node["alloc_memory"] == sum(share["memory"]["allocated"] for share in own) <= node["real_memory"]
        by_array = Counter((job["array_job_id"]["number"], job["array_max_tasks"]["number"]) for job in running)
        assert all(count <= limit for (_, limit), count in by_array.items() if limit)

    @invariant()
    def a_finished_job_stays_as_it_is(self):
        finished = {job.id: (job.state, job.end_time) for job in self.emulator.jobs("demo") if job.end_time}
        assert self.finished.items() <= finished.items()
        self.finished = finished

    @invariant()
    def the_counts_and_the_database_agree_with_the_jobs(self):
        states = Counter(entry["state"][0] for entry in self.call("GET", "jobs/state")["jobs"])
        assert self.call("GET", "diag")["statistics"]["jobs_pending"] == states["PENDING"]
        for job in self.jobs()[-2:]:
            records = self.call("GET", f"job/{job['job_id']}", root="slurmdb")["jobs"]
            own = [record for record in records if record["job_id"] == job["job_id"]]
            assert own[-1]["state"]["current"] == job["job_state"][:1]
            assert len(own) == min(job["restart_cnt"], 100) + 1

    def teardown(self):
        """With every obstacle gone, only a dependency can keep a job waiting."""
        self.emulator.settle()
        self.emulator.limit_capacity(TYPE, None)
        self.resize(0, 3)
        self.emulator.settle()
        self.call("POST", "node/first-[1-3]", {"state": ["IDLE"]})
        self.call("POST", "node/second-[1-2]", {"state": ["IDLE"]})
        for job in self.jobs():
            self.call("POST", f"job/{job['job_id']}", {"hold": False})
        self.emulator.settle(jobs=True)
        waiting = [job for job in self.emulator.jobs("demo") if not job.end_time]
        assert all(job.reason in FOR_EVER for job in waiting), waiting


@pytest.mark.parametrize("timing", ["manual", "instant"])
def test_the_invariants_hold(emulator, monkeypatch, timing):
    monkeypatch.setattr("pcs_emulator.kernel.timeline._wall_clock", lambda: 1_800_000_000_000_000)
    limits = settings(max_examples=30, stateful_step_count=30, phases=[Phase.generate])
    run_state_machine_as_test(lambda: Cluster(emulator, timing), settings=limits)
