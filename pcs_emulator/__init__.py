"""A local emulator of AWS Parallel Computing Service, for tests."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pcs_emulator.controls.results import Call, DeployError, Job, Node, Prerequisites, ShellResult, Stack
    from pcs_emulator.kernel.errors import ControlError
    from pcs_emulator.kernel.unchecked import Unchecked
    from pcs_emulator.testing.emulator import Emulator
    from pcs_emulator.testing.mock import mock_pcs

__all__ = [
    "Call",
    "ControlError",
    "DeployError",
    "Emulator",
    "Job",
    "Node",
    "Prerequisites",
    "ShellResult",
    "Stack",
    "Unchecked",
    "mock_pcs",
]

# pytest imports this package in every run, so nothing loads until it is asked for.
_HOMES = {
    "Call": "controls.results",
    "ControlError": "kernel.errors",
    "DeployError": "controls.results",
    "Emulator": "testing.emulator",
    "Job": "controls.results",
    "Node": "controls.results",
    "Prerequisites": "controls.results",
    "ShellResult": "controls.results",
    "Stack": "controls.results",
    "Unchecked": "kernel.unchecked",
    "mock_pcs": "testing.mock",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
