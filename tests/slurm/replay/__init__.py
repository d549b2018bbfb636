"""Replays exchanges that were recorded from real Slurm. `python -m tests.slurm.replay DIR` gives the score."""
