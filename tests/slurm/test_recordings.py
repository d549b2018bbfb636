"""Against recordings of real Slurm, in the folder that PCS_SLURM_RECORDINGS names or beside the project."""

import json
import os
from pathlib import Path

import pytest

from tests.slurm.replay import recorded_site, replay_all
from tests.slurm.support import SCRIPT

FOLDER = Path(os.environ.get("PCS_SLURM_RECORDINGS", Path(__file__).parents[3] / "shared/slurm/recordings"))
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="the recordings are not part of the project")
AGREEING_STEPS = 1414


def test_as_many_steps_agree_as_the_manual_says(emulator):
    count, differing = replay_all(emulator, FOLDER)
    assert count - len(differing) >= AGREEING_STEPS


def test_each_shape_of_job_is_refused_runs_or_waits_as_on_slurm(emulator):
    site = recorded_site(emulator)
    for line in (FOLDER / "job-shapes.jsonl").read_text().splitlines():
        recorded = json.loads(line)
        _, reply = site.call("POST", "job/submit", {"job": SCRIPT | recorded["job"]})
        if reply["errors"]:
            ours = {"refused": reply["errors"][0]["error_number"]}
        else:
            job = emulator.jobs("demo")[-1]
            ours = {"state": job.state} | ({"node_count": len(job.nodes)} if job.nodes else {})
            site.call("DELETE", f"job/{job.id}")
        assert ours | {"job": recorded["job"]} == recorded
