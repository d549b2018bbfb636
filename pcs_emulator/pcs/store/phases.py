"""The states that Slurm shows for a node while it comes, goes or is missed. Each lasts for a time."""

from enum import Enum, auto


class Phase(Enum):
    ASKED_FOR = auto()  # Jobs have it, and PCS has yet to launch its instance.
    LAUNCH_FAILING = auto()  # The launch has failed, and Slurm has yet to be told.
    SILENT = auto()  # Its instance is gone, and Slurm has yet to miss it.
    NOT_RESPONDING = auto()
    LOST = auto()
    FAILED_TO_JOIN = auto()
    BOOT_ABORTED = auto()
    TOLD_TO_POWER_DOWN = auto()
    POWERING_DOWN = auto()
    RESUMED = auto()  # Slurm wants to hear from it before it gets jobs again.


FLAGS: dict[Phase, tuple[str, ...]] = {
    Phase.ASKED_FOR: ("POWERED_DOWN",),
    Phase.LAUNCH_FAILING: ("NOT_RESPONDING", "POWERING_UP"),
    Phase.SILENT: (),
    Phase.NOT_RESPONDING: ("NOT_RESPONDING",),
    Phase.LOST: ("NOT_RESPONDING",),
    Phase.FAILED_TO_JOIN: ("POWERED_DOWN",),
    Phase.BOOT_ABORTED: ("NOT_RESPONDING", "POWER_DOWN"),
    Phase.TOLD_TO_POWER_DOWN: ("POWER_DOWN",),
    Phase.POWERING_DOWN: ("POWERING_DOWN",),
    Phase.RESUMED: ("NOT_RESPONDING",),
}
# Slurm's order of a node's flags.
ORDER = (
    *("CLOUD", "COMPLETING", "DRAIN", "FAIL", "MAINTENANCE", "NOT_RESPONDING"),
    *("POWER_DOWN", "POWERED_DOWN", "POWERING_DOWN", "POWERING_UP"),
)
DOWN = frozenset({Phase.LOST, Phase.FAILED_TO_JOIN})
# The node keeps its jobs without an instance, and no launch may cut the phase short.
KEEPING_JOBS = frozenset({Phase.ASKED_FOR, Phase.LAUNCH_FAILING, Phase.SILENT, Phase.NOT_RESPONDING})
# Settling does not wait for these.
RESTING = DOWN | {Phase.POWERING_DOWN}
