"""Slurm's commands, the second front end of the controller. Each parses, calls a door and renders."""
