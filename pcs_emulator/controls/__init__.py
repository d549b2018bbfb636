"""The controls, once. Python, HTTP and `Emulator.connect` all call these, with JSON in and out."""

from pcs_emulator.controls import faults, jobs, nodes, overview, permissions, stacks, time, world  # noqa: F401
from pcs_emulator.controls.table import CONTROLS

__all__ = ["CONTROLS"]
