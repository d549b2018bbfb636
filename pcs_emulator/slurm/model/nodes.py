"""A node as the controller shows it, and what an administrator can ask of one."""

from enum import Enum, auto
from typing import NamedTuple

from pcs_emulator.pcs.store.records import Node
from pcs_emulator.slurm.model.config import Hardware
from pcs_emulator.slurm.model.shares import Share


class NodeReport(NamedTuple):
    node: Node
    hardware: Hardware
    partitions: list[str]
    states: list[str]
    used: Share


class NodeOrder(Enum):
    DOWN = auto()
    DRAIN = auto()
    FAIL = auto()
    IDLE = auto()
    POWER_DOWN = auto()
    POWER_DOWN_ASAP = auto()
    POWER_DOWN_FORCE = auto()
    POWER_UP = auto()
    RESUME = auto()
    UNDRAIN = auto()
    INVALID = auto()  # What was asked is no transition.
