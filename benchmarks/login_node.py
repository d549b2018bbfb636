"""The shell, Slurm's commands and jobs that run their scripts."""

import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from benchmarks.timing import at_two_sizes, interleaved, milliseconds
from pcs_emulator import Emulator
from tests.slurm.support import Site

SIZES = ((2048, 16_000), (205, 1600))  # Nodes and jobs.
SLEEPERS = {"one sleep": "sleep 3600", "a sleep between two commands": "echo started; sleep 3600; echo done"}


def commands():
    with Emulator() as emulator, tempfile.TemporaryDirectory() as folder:
        site = Site(emulator, size="LARGE").group().queue()
        script = "cat > job.sh << 'END'\n#!/bin/sh\n#SBATCH -p jobs\nsleep 60\nEND\nsbatch job.sh"
        calls = {
            "pcs-emulator": milliseconds(partial(site.sh, script), 50),
            "GetCluster": milliseconds(partial(site.pcs.get_cluster, clusterIdentifier="demo"), 50),
        }
        yield "A script that submits a job, through shell, ms", interleaved(calls, 9)

        emulator.slurm_commands("demo", folder, user="alice")
        run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
        programs = {
            "sbatch": milliseconds(partial(run, [f"{folder}/sbatch", "-p", "jobs"], input=b"#!/bin/sh\ntrue\n"), 10),
            "an empty Python": milliseconds(partial(run, [sys.executable, "-c", ""]), 10),
        }
        yield "A command on the PATH, ms", interleaved(programs, 9)


def _listing(job_count):
    with Emulator(timing="manual") as emulator:
        site = Site(emulator, size="LARGE").group().queue()
        for _ in range(job_count):
            emulator.submit_job("jobs", "sleep 3600")
        assert site.sh("squeue -h").count("\n") == job_count
        return milliseconds(partial(site.sh, "squeue"), 3)()


def _sleep_at_once(script, node_count, job_count):
    """The time for each job, and the process's largest size in MiB."""
    with Emulator(timing="manual") as emulator:
        site = Site(emulator, size="LARGE").group(kind="c6i.4xlarge", most=node_count).queue()
        site.sh("true")
        start = time.perf_counter()
        for _ in range(job_count):
            emulator.submit_job("jobs", script)
        emulator.advance(600)
        assert site.sh("squeue -ht R").count("\n") == job_count
        emulator.settle(jobs=True)
        taken = time.perf_counter() - start
        assert {job.state for job in emulator.jobs("demo")} == {"COMPLETED"}
        assert not any(entry.subject.startswith("job") for entry in emulator.unchecked())
    return 1000 * taken / job_count, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _cost_in_a_new_process(sizes_seen, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        cost, size = pool.submit(_sleep_at_once, *arguments).result()
    sizes_seen.append(size)
    return cost


def sleeping_jobs():
    yield "squeue, ms", at_two_sizes(_listing, 1600, 3)
    for title, script in SLEEPERS.items():
        memory = {f"{jobs:,} jobs": [] for _, jobs in SIZES}
        costs = {
            name: partial(_cost_in_a_new_process, memory[name], script, *size)
            for name, size in zip(memory, SIZES, strict=True)
        }
        yield f"Jobs of {title}, ms a job", interleaved(costs, 3)
        yield "The same, MiB at most", {name: max(sizes_seen) for name, sizes_seen in memory.items()}
