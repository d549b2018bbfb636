"""Lists what differs, and gives the score."""

import sys
from pathlib import Path

from pcs_emulator import Emulator
from tests.slurm.replay.player import Player
from tests.slurm.replay.recordings import read_all
from tests.slurm.replay.score import table


def main(folder, *scenarios):
    recordings = [one for one in read_all(Path(folder)) if not scenarios or one.scenario in scenarios]
    with Emulator() as emulator:
        played = [(recording, Player(emulator, recording).play()) for recording in recordings]
    for recording, result in played:
        for place, found in result.differing.items():
            print(f"{recording.scenario} {recording.version} step {place}: {recording.steps[place]['say']}")
            for path, (theirs, ours) in sorted(found.items()):
                print(f"    {path}: {theirs!r:.200} here {ours!r:.200}")
    print(table(played))


main(*sys.argv[1:])
