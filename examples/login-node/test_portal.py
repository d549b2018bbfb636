from pathlib import Path

import portal
import pytest


@pytest.fixture
def login(pcs_emulator, pcs_virtual_time):
    """With virtual time, each `time.sleep` of the code under test moves the clock."""
    pcs_emulator.deploy(Path(__file__).with_name("cluster.yaml"))
    return portal.LoginNode("demo")


def test_a_job_runs_its_script(login, pcs_emulator):
    job_id = login.submit("jobs", "sleep 3600; echo solved on $(hostname)")
    assert login.wait(job_id) == "COMPLETED"
    assert login.output(job_id) == "solved on compute-1"
    assert pcs_emulator.unchecked() == []


def test_a_program_that_fails_fails_its_job(login, pcs_emulator):
    pcs_emulator.answer_command("solve", stderr="diverged\n", exit_code=1)
    job_id = login.submit("jobs", "solve wing.cfg")
    assert login.wait(job_id) == "FAILED"
    assert login.output(job_id) == "diverged"


def test_slurms_refusal_reaches_the_caller(login):
    with pytest.raises(RuntimeError, match="Invalid partition name"):
        login.submit("missing", "true")
