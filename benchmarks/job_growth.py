"""The scheduler's work at one size and at ten times that size."""

import time
from functools import partial

from benchmarks.timing import at_two_sizes, interleaved
from pcs_emulator import Emulator
from tests.slurm.support import SCRIPT, Site

WHOLE = {"shared": ["none"]}


def _site(emulator, nodes, **settings):
    return Site(emulator, size="LARGE", **settings).group(most=nodes).queue()


def array_with_dependents(emulator, count):
    """An array with as many dependents"""
    _site(emulator, 8)
    yield
    array = emulator.submit_job("jobs", "sleep 10", array=f"1-{count}")
    for _ in range(count):
        emulator.submit_job("jobs", "sleep 10", dependency=f"afterok:{array}")


def arrays_task_by_task(emulator, count):
    """An array after another, task by task"""
    _site(emulator, 8)
    yield
    array = emulator.submit_job("jobs", "sleep 10", array=f"1-{count}")
    emulator.submit_job("jobs", "sleep 10", array=f"1-{count}%4", dependency=f"aftercorr:{array}")


def one_after_many(emulator, count):
    """One job after many"""
    _site(emulator, 8)
    yield
    ids = [str(emulator.submit_job("jobs", "sleep 10")) for _ in range(count)]
    emulator.submit_job("jobs", dependency=":".join(["afterok", *ids]))


def each_its_own_memory(emulator, count):
    """Jobs that each ask for another amount of memory"""
    _site(emulator, 4, SelectTypeParameters="CR_CPU_Memory")
    yield
    for number in range(count):
        emulator.submit_job("jobs", f"sleep {100 + number % 97}", memory_per_node=1000 + number * 7919 % 14_000)


def each_on_its_own_node(emulator, count):
    """Jobs that each require one of half as many nodes"""
    _site(emulator, count // 2)
    yield
    for number in range(count):
        required = [f"compute-{number // 2 + 1}"]
        emulator.submit_job("jobs", f"sleep {100 + number}", required_nodes=required, cpus_per_task=3)


def beside_a_starved_group(emulator, count):
    """Scale-down beside a starved group of as many nodes"""
    site = _site(emulator, count)
    emulator.limit_capacity("c5.large", 0)
    site.group("starved", "c5.large", least=count, most=count)
    yield
    for number in range(count):
        emulator.submit_job("jobs", f"sleep {100 + number}", **WHOLE)
    emulator.advance(10_000)


SIZES = {
    array_with_dependents: 500,
    arrays_task_by_task: 500,
    one_after_many: 300,
    each_its_own_memory: 500,
    each_on_its_own_node: 200,
    beside_a_starved_group: 100,
}


def _milliseconds(work, count):
    """The work prepares up to its `yield`. The rest is timed, until its jobs have ended."""
    with Emulator() as emulator:
        steps = work(emulator, count)
        next(steps)
        start = time.perf_counter()
        next(steps, None)
        emulator.settle(jobs=True)
        taken = time.perf_counter() - start
        assert {job.state for job in emulator.jobs("demo")} == {"COMPLETED"}
    return 1000 * taken


def _refusing_a_large_environment():
    with Emulator() as emulator:
        site = _site(emulator, 1)
        body = {"job": SCRIPT | {"partition": "jobs", "environment": [1] * 1_390_000}}
        site.call("GET", "ping")
        start = time.perf_counter()
        assert site.call("POST", "job/submit", body)[0] == 500
        return 1000 * (time.perf_counter() - start)


def ten_times_the_jobs():
    for work, count in SIZES.items():
        yield f"{work.__doc__}, ms", at_two_sizes(partial(_milliseconds, work), count, 3)
    yield "Refusing a 4 MiB environment of numbers, ms", interleaved({"pcs-emulator": _refusing_a_large_environment}, 3)
