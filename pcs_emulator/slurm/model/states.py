"""The states of a job, and the reasons that Slurm gives for them."""

from enum import StrEnum

from pcs_emulator.slurm.model import signals


class JobState(StrEnum):
    PENDING = "PENDING"
    RUNNING = "RUNNING"
    COMPLETED = "COMPLETED"
    CANCELLED = "CANCELLED"
    FAILED = "FAILED"
    TIMEOUT = "TIMEOUT"
    NODE_FAIL = "NODE_FAIL"
    # No job here reaches these, but a filter may name them.
    BOOT_FAIL = "BOOT_FAIL"
    DEADLINE = "DEADLINE"
    OUT_OF_MEMORY = "OUT_OF_MEMORY"
    PREEMPTED = "PREEMPTED"
    REQUEUED = "REQUEUED"
    RESIZING = "RESIZING"
    REVOKED = "REVOKED"
    SUSPENDED = "SUSPENDED"
    # Flags, which go with another state.
    COMPLETING = "COMPLETING"
    CONFIGURING = "CONFIGURING"
    POWER_UP_NODE = "POWER_UP_NODE"


_ABBREVIATIONS = {
    "BF": JobState.BOOT_FAIL,
    "CA": JobState.CANCELLED,
    "CD": JobState.COMPLETED,
    "CF": JobState.CONFIGURING,
    "CG": JobState.COMPLETING,
    "DL": JobState.DEADLINE,
    "F": JobState.FAILED,
    "NF": JobState.NODE_FAIL,
    "OOM": JobState.OUT_OF_MEMORY,
    "PD": JobState.PENDING,
    "PR": JobState.PREEMPTED,
    "R": JobState.RUNNING,
    "RQ": JobState.REQUEUED,
    "RS": JobState.RESIZING,
    "RV": JobState.REVOKED,
    "S": JobState.SUSPENDED,
    "TO": JobState.TIMEOUT,
}
_ABBREVIATED = {state: letters for letters, state in _ABBREVIATIONS.items()}


def abbreviation(state: JobState) -> str:
    return _ABBREVIATED[state]


def read_state(text: str) -> JobState | None:
    name = text.upper()
    return _ABBREVIATIONS.get(name) or JobState.__members__.get(name)


class Reason(StrEnum):
    NONE = "None"
    ARRAY_LIMIT = "JobArrayTaskLimit"
    BEGIN_TIME = "BeginTime"
    DEPENDENCY = "Dependency"
    DEPENDENCY_NEVER_SATISFIED = "DependencyNeverSatisfied"
    HELD_BY_ADMINISTRATOR = "JobHeldAdmin"
    HELD_BY_USER = "JobHeldUser"
    NODE_DOWN = "NodeDown"
    NODE_NOT_AVAILABLE = "ReqNodeNotAvail"
    NON_ZERO_EXIT_CODE = "NonZeroExitCode"
    PARTITION_CONFIG = "PartitionConfig"
    PARTITION_DOWN = "PartitionDown"
    PARTITION_NODE_LIMIT = "PartitionNodeLimit"
    PARTITION_TIME_LIMIT = "PartitionTimeLimit"
    PRIORITY = "Priority"
    RAISED_SIGNAL = "RaisedSignal"
    RESOURCES = "Resources"
    TIME_LIMIT = "TimeLimit"


def reason_text(reason: Reason, signal: int) -> str:
    """With Slurm's description, where it has one. `signal` is the one that ended the job."""
    if reason is Reason.RAISED_SIGNAL:
        return f"{reason}:{signal}({signals.words(signal)})"
    return f"{reason}, May be reserved for other job" if reason is Reason.NODE_NOT_AVAILABLE else reason
