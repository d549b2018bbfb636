"""Slurm's REST API against the PyPI peer slurm-emulator, and the scheduler with size."""

import http.client
import json
import os
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import partial

import jwt

from benchmarks.over_http import TURNS, wrk
from benchmarks.servers import RIVALS, started
from benchmarks.timing import interleaved
from pcs_emulator import Emulator
from tests.slurm.support import SCRIPT, Site

JOB = {"job": SCRIPT | {"partition": "compute", "name": "a"}}
SUBMISSIONS = 30


@contextmanager
def _peer(folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = {"SLURM_EMULATOR_STATE_FILE": f"{folder}/state.json", "SLURM_EMULATOR_TIME_FILE": f"{folder}/time.json"}
    command = [RIVALS / "bin/uvicorn", "emulator.api.slurmrestd.app:app", "--port", str(port), "--log-level", "error"]
    with subprocess.Popen(command, env=os.environ | settings, cwd=folder) as process:
        try:
            while process.poll() is None:
                with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}/slurm/v0.0.45", jwt.encode({"sun": "root", "exp": 2**32}, "k" * 32)
        finally:
            process.terminate()


def _submissions_a_second(url, token):
    """A fixed number, since the peer slows down with each job."""
    host, path = url.removeprefix("http://").split("/", 1)
    connection, start = http.client.HTTPConnection(host), time.perf_counter()
    for _ in range(SUBMISSIONS):
        connection.request(
            "POST",
            f"/{path}/job/submit",
            json.dumps(JOB),
            {"X-SLURM-USER-TOKEN": token, "Content-Type": "application/json"},
        )
        assert json.load(connection.getresponse())["job_id"]
    return SUBMISSIONS / (time.perf_counter() - start)


def rest_api():
    with (
        started("pcs-emulator") as server,
        tempfile.TemporaryDirectory() as folder,
        _peer(folder) as peer,
    ):
        site = Site(Emulator.connect(server.url), size="LARGE").group().queue("compute")
        both = {
            "pcs-emulator": (f"{server.url}/slurm/v0.0.44", site.emulator.slurm_token("demo")),
            "slurm-emulator": peer,
        }
        yield (
            "Jobs submitted a second",
            interleaved({name: partial(_submissions_a_second, *each) for name, each in both.items()}, 3),
        )
        reads = {
            name: partial(wrk, f"{url}/job/1", {"X-SLURM-USER-TOKEN": token}) for name, (url, token) in both.items()
        }
        yield "Reads of a job a second", interleaved(reads, TURNS)


def scheduling():
    def per_job(nodes, jobs):
        with Emulator() as emulator:
            Site(emulator, size="LARGE").group(most=nodes).queue()
            start = time.perf_counter()
            for number in range(jobs):
                emulator.submit_job("jobs", f"sleep {600 + number % 997}", cpus_per_task=1 + number % 4)
            emulator.settle(jobs=True)
            taken = time.perf_counter() - start
            assert {job.state for job in emulator.jobs("demo")} == {"COMPLETED"}
        return 1000 * taken / jobs

    sizes = {
        f"{jobs:,} jobs on {nodes:,} nodes": partial(per_job, nodes, jobs)
        for nodes, jobs in ((2048, 16_000), (205, 1600))
    }
    yield "Submit and run, ms a job", interleaved(sizes, 1)
