"""Against recordings of real Slurm, in the folder that PCS_SLURM_RECORDINGS names or beside the project."""

import json
import os
from dataclasses import replace
from pathlib import Path

import pytest

from tests.slurm.replay import score
from tests.slurm.replay.comparison import differences
from tests.slurm.replay.known_differences import known_for
from tests.slurm.replay.player import Player
from tests.slurm.replay.recordings import Recording, read_all, recorded_site
from tests.slurm.support import SCRIPT

PROJECT = Path(__file__).parents[2]
FOLDER = Path(os.environ.get("PCS_SLURM_RECORDINGS", PROJECT.parent / "shared/slurm/recordings"))
needs_recordings = pytest.mark.skipif(not FOLDER.is_dir(), reason="the recordings are not part of the project")


@needs_recordings
def test_only_the_known_values_differ_and_the_manual_has_the_score(emulator):
    played = [(recording, Player(emulator, recording).play()) for recording in read_all(FOLDER)]
    for recording, result in played:
        found = {step: set(paths) for step, paths in result.differing.items()}
        assert found == known_for(recording), (recording.scenario, recording.version, result.differing)
    assert score.table(played) in (PROJECT / "docs/jobs.md").read_text()


@needs_recordings
def test_each_shape_of_job_is_refused_runs_or_waits_as_on_slurm(emulator):
    site = recorded_site(emulator)
    for line in (FOLDER / "job-shapes.jsonl").read_text().splitlines():
        recorded = json.loads(line)
        _, reply = site.call("POST", "job/submit", {"job": SCRIPT | recorded["job"]})
        emulator.advance(1)
        if reply["errors"]:
            ours = {"refused": reply["errors"][0]["error_number"]}
        else:
            job = emulator.jobs("demo")[-1]
            ours = {"state": job.state} | ({"node_count": len(job.nodes)} if job.nodes else {})
            site.call("DELETE", f"job/{job.id}")
            emulator.advance(1)
        assert ours | {"job": recorded["job"]} == recorded


@pytest.mark.parametrize(
    ("theirs", "ours", "paths"),
    [
        (
            {"jobs": [{"name": "TERM", "start_time": 1}]},
            {"jobs": [{"name": "SIGTERM", "start_time": 2}]},
            ["jobs.name"],
        ),
        ({"jobs": [{"job_id": 1}]}, {"jobs": [{"job_id": 1}, {"job_id": 2}]}, ["jobs"]),
        ({"jobs": [{"job_id": 1}, {"job_id": 2}]}, {"jobs": [{"job_id": 2}, {"job_id": 1}]}, ["jobs.job_id"]),
        ({"hold": False, "end": 1}, {"hold": 0}, ["end", "hold"]),
        ({"text": "Unspecified error"}, {"text": ""}, ["text"]),
    ],
)
def test_the_comparison_sees_values_lengths_order_types_and_text(theirs, ours, paths):
    assert sorted(differences(theirs, ours)) == paths


def test_the_replay_fails_on_an_event_or_a_setting_that_it_does_not_understand(emulator):
    recording = Recording("any", "v0.0.44", True, {}, 0, [{"before": "cut the power"}])
    with pytest.raises(NotImplementedError, match="cut the power"):
        Player(emulator, recording).play()
    with pytest.raises(AssertionError, match="PreemptMode"):
        Player(emulator, replace(recording, settings={"PreemptMode": "CANCEL"}))
