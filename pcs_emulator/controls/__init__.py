"""The controls, once. Python, HTTP, `Emulator.connect` and the command line all call these."""

from pcs_emulator.controls import faults, jobs, nodes, overview, permissions, rules, shell, stacks, time, world
from pcs_emulator.controls.control import Control

_MODULES = (faults, jobs, nodes, overview, permissions, rules, shell, stacks, time, world)
CONTROLS = {name: value for module in _MODULES for name, value in vars(module).items() if isinstance(value, Control)}
