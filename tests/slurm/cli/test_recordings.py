"""The commands against those recorded from real Slurm."""

import subprocess
import sys
from pathlib import Path

from tests.support import SHARED, needs_shared

# The steps that differ, by file and line. docs/slurm-commands.md has the reasons.
KNOWN_DIFFERENCES = {
    "cluster-and-accounts": [10],
    "first-job": [23],
    "job-environment": [20, 23, 26, 29, 32, 44],
    "sacct-endings": [23, 24, 25, 32, 39],
    "squeue": [37],
}


@needs_shared
def test_only_the_known_steps_differ_and_the_manual_has_the_score():
    recordings = sorted(SHARED.glob("slurm/commands/*.jsonl"))
    command = [sys.executable, SHARED / "tools/replay-commands", *recordings]
    *differing, score = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    known = [f"{name}.jsonl:{number}" for name, numbers in KNOWN_DIFFERENCES.items() for number in numbers]
    assert [line.split()[0] for line in differing] == known
    agreeing, _, total, *_ = score.split()
    page = (Path(__file__).parents[3] / "docs/slurm-commands.md").read_text(encoding="utf-8")
    assert f"{total} commands" in page
    assert f"**{agreeing} agree ({int(agreeing) / int(total):.1%})**" in page
