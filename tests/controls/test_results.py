"""What controls give back, in Python and as JSON."""

import datetime
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import time_machine

from pcs_emulator import ControlError, Emulator
from tests.cloudformation.support import CLUSTER
from tests.support import create_all, prepare, send, send_pcs


def test_a_connected_emulator_gives_the_same_objects(pcs_emulator):
    pcs_emulator.configure(timing="manual")
    stack = pcs_emulator.deploy("examples/jobs/cluster.yaml")
    pcs_emulator.submit_job("jobs", name="caf\xe9 \ud800")
    send_pcs(pcs_emulator.endpoint_url, "ListClusters", b'{"deep": ' + b"[" * 190 + b"]" * 190 + b"}")
    connected = Emulator.connect(pcs_emulator.endpoint_url)
    for method, *arguments in (["now"], ["calls", "*"], ["jobs", "demo"], ["nodes", "demo"], ["configure"], ["state"]):
        assert getattr(connected, method)(*arguments) == getattr(pcs_emulator, method)(*arguments)
    assert connected.deploy("examples/jobs/cluster.yaml") == stack


def test_the_json_has_its_members_and_times_of_one_length():
    with time_machine.travel(datetime.datetime(2026, 1, 2, tzinfo=datetime.UTC), tick=False), Emulator() as emulator:

        def reply(method, path, **members):
            return json.loads(send(emulator.endpoint_url, method, f"/_pcs/{path}", members)[1])

        assert reply("GET", "clock") == {"time": "2026-01-02T00:00:00.000000Z"}
        create_all(prepare(emulator), emulator.client())
        assert reply("POST", "submit-job", queue="jobs") == {"id": 1}
        assert reply("DELETE", "errors") == {}
        [job] = reply("POST", "jobs", cluster="demo")["jobs"]
        assert (job["submit_time"], job["end_time"]) == ("2026-01-02T00:00:03.000000Z", None)
        assert reply("GET", "calls")["calls"][0]["time"] == "2026-01-02T00:00:00.000000Z"
        assert reply("POST", "nodes", cluster="demo")["nodes"][0]["name"] == "compute-1"
        assert reply("POST", "slurm-token", cluster="demo")["token"].count(".") == 2
        emulator.reset()
        stack = reply("POST", "deploy", template=CLUSTER.read_text())
    assert (stack["status"], stack["first_failure"]) == ("CREATE_COMPLETE", None)
    assert "Cluster" in [resource["logical_id"] for resource in stack["resources"]]
    assert all(re.fullmatch(r"2026-01-02T[\d:]{8}\.\d{3}Z", event["time"]) for event in stack["events"])


def test_a_time_that_python_cannot_hold_is_a_refusal(emulator):
    emulator.advance(6000 * 365 * 86_400)
    emulator.configure(timing="fast")
    with (
        time_machine.travel(datetime.datetime(4400, 1, 1, tzinfo=datetime.UTC)),
        pytest.raises(ControlError, match="passed the year"),
    ):
        emulator.now()


@pytest.mark.parametrize("before_freezing", ["", "from pcs_emulator import Emulator"])
def test_times_are_read_when_the_first_control_runs_under_freezegun(before_freezing):
    program = f"""
import freezegun
{before_freezing}
with freezegun.freeze_time("2026-03-01"):
    from pcs_emulator import Emulator
    with Emulator() as emulator:
        remote = Emulator.connect(emulator.endpoint_url)
        remote.deploy("examples/jobs/cluster.yaml")
        remote.submit_job("jobs")
        print(remote.now().month, emulator.calls()[0].time.month, remote.jobs("demo")[0].submit_time.month)
"""
    assert (
        subprocess.check_output([sys.executable, "-c", program], cwd=Path(__file__).parents[2], text=True) == "3 3 3\n"
    )
