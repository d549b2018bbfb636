from pathlib import Path

import pytest
import submit


@pytest.fixture(autouse=True)
def cluster(pcs_emulator, pcs_virtual_time):
    """With virtual time, each `time.sleep` of the code under test moves the clock."""
    pcs_emulator.deploy(Path(__file__).with_name("cluster.yaml"))


def test_a_job_launches_a_node_and_the_node_goes_afterwards(pcs_emulator):
    assert submit.run("demo", "jobs", "#!/bin/sh\nsleep 600") == "COMPLETED"
    assert pcs_emulator.nodes("demo")[0].instance_id
    pcs_emulator.advance(600)
    assert not any(node.instance_id for node in pcs_emulator.nodes("demo"))


def test_a_job_that_fails_is_reported(pcs_emulator):
    pcs_emulator.job_outcome(exit_code=1)
    assert submit.run("demo", "jobs", "#!/bin/sh\n./solve") == "FAILED"
