"""A local emulator of AWS Parallel Computing Service, for tests."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pcs_emulator.emulator import Emulator
    from pcs_emulator.mock import mock_pcs
    from pcs_emulator.results import Call, DeployError, Job, Node, Prerequisites, Stack
    from pcs_emulator.settings import ControlError

__all__ = ["Call", "ControlError", "DeployError", "Emulator", "Job", "Node", "Prerequisites", "Stack", "mock_pcs"]

# pytest imports this package in every run, so nothing loads until it is asked for.
_HOMES = {
    "Call": "results",
    "ControlError": "settings",
    "DeployError": "results",
    "Emulator": "emulator",
    "Job": "results",
    "Node": "results",
    "Prerequisites": "results",
    "Stack": "results",
    "mock_pcs": "mock",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
