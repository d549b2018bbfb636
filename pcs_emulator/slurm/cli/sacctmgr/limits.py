"""The limits of associations and QOS: their keywords and columns, and how their values are read and written."""

import re
from enum import Enum, auto
from typing import NamedTuple

from pcs_emulator.slurm.cli import values, words
from pcs_emulator.slurm.cli.keywords import name_of
from pcs_emulator.slurm.cli.sacctmgr.request import Clause, ManagerRequest
from pcs_emulator.slurm.model import times
from pcs_emulator.slurm.model.accounts import LimitChanges, Limits
from pcs_emulator.slurm.model.tres import Tres
from pcs_emulator.slurm.rest.entries import MAX_NAME, MAX_TRES, TRES_TYPES
from pcs_emulator.slurm.rest.records.accounts import ASSOCIATION_LIMITS, QOS_LIMITS

_LIFTED = "-1"
_CLOCK_PARTS = re.compile(r"(?:([0-9]{1,5})-)?([0-9]{1,5}):([0-9]{1,2}):([0-9]{1,2})")


class Measure(Enum):
    COUNT = auto()
    FRACTION = auto()
    MINUTES = auto()
    SECONDS = auto()
    TRES = auto()


class Limit(NamedTuple):
    keyword: str
    header: str
    width: int
    measure: Measure = Measure.COUNT
    part_of: str = ""  # An older name for one amount of a list, such as GrpTRES:cpu.

    @property
    def name(self) -> str:
        return name_of(self.keyword)

    @property
    def stored_as(self) -> str:
        return self.part_of.partition(":")[0] or self.name

    @property
    def resource(self) -> str:
        return self.part_of.partition(":")[2]


# An abbreviation stands for the first that it fits.
LIMITS = (
    Limit("GraceTime/3", "GraceTime", 10, Measure.SECONDS),
    Limit("GrpCPUs/7", "GrpCPUs", 8, part_of="GrpTRES:cpu"),
    Limit("GrpCPUMins/7", "GrpCPUMins", 11, part_of="GrpTRESMins:cpu"),
    Limit("GrpCPURunMins/7", "GrpCPURunMins", 13, part_of="GrpTRESRunMins:cpu"),
    Limit("GrpJobs/4", "GrpJobs", 7),
    Limit("GrpJobsAccrue/8", "GrpJobsAccrue", 13),
    Limit("GrpMemory/4", "GrpMem", 7, part_of="GrpTRES:mem"),
    Limit("GrpNodes/4", "GrpNodes", 8, part_of="GrpTRES:node"),
    Limit("GrpSubmitJobs/4", "GrpSubmit", 9),
    Limit("GrpTRES/7", "GrpTRES", 13, Measure.TRES),
    Limit("GrpTRESMins/8", "GrpTRESMins", 13, Measure.TRES),
    Limit("GrpTRESRunMins/8", "GrpTRESRunMins", 13, Measure.TRES),
    Limit("GrpWall/4", "GrpWall", 11, Measure.MINUTES),
    Limit("LimitFactor/6", "LimitFactor", 11, Measure.FRACTION),
    Limit("MaxCPUMinsPerJob/7", "MaxCPUMins", 11, part_of="MaxTRESMinsPerJob:cpu"),
    Limit("MaxCPUsPerJob/7", "MaxCPUs", 8, part_of="MaxTRESPerJob:cpu"),
    Limit("MaxCPUsPerUser/11 MaxCPUsPU", "MaxCPUsPU", 9, part_of="MaxTRESPerUser:cpu"),
    Limit("MaxJobs/4", "MaxJobs", 7),
    Limit("MaxJobsAccrue/8", "MaxJobsAccrue", 13),
    Limit("MaxJobsAccruePerAccount/17 MaxJobsAccruePerAcct MaxJobsAccruePA", "MaxJobsAccruePA", 15),
    Limit("MaxJobsAccruePerUser/17 MaxJobsAccruePU", "MaxJobsAccruePU", 15),
    Limit("MaxJobsPerAccount/11 MaxJobsPerAcct MaxJobsPA", "MaxJobsPA", 9),
    Limit("MaxJobsPerUser/8 MaxJobsPU", "MaxJobsPU", 9),
    Limit("MaxNodesPerJob/4", "MaxNodes", 8, part_of="MaxTRESPerJob:node"),
    Limit("MaxNodesPerUser/12 MaxNodesPU", "MaxNodesPU", 10, part_of="MaxTRESPerUser:node"),
    Limit("MaxSubmitJobs/4", "MaxSubmit", 9),
    Limit("MaxSubmitJobsPerAccount/17 MaxSubmitJobsPerAcct MaxSubmitJobsPA MaxSubmitPA", "MaxSubmitPA", 11),
    Limit("MaxSubmitJobsPerUser/14 MaxSubmitJobsPU MaxSubmitPU", "MaxSubmitPU", 11),
    Limit("MaxTRESPerJob/7 MaxTRESPJ", "MaxTRES", 13, Measure.TRES),
    Limit("MaxTRESPerAccount/11 MaxTRESPerAcct MaxTRESPA", "MaxTRESPA", 13, Measure.TRES),
    Limit("MaxTRESPerNode/11 MaxTRESPN", "MaxTRESPerNode", 14, Measure.TRES),
    Limit("MaxTRESPerUser/11 MaxTRESPU", "MaxTRESPU", 13, Measure.TRES),
    Limit("MaxTRESMinsPerJob/8", "MaxTRESMins", 13, Measure.TRES),
    Limit("MaxTRESRunMins/8", "MaxTRESRunMins", 14, Measure.TRES),
    Limit("MaxTRESRunMinsPerAccount/18 MaxTRESRunMinsPerAcct MaxTRESRunMinsPA", "MaxTRESRunMinsPA", 16, Measure.TRES),
    Limit("MaxTRESRunMinsPerUser/18 MaxTRESRunMinsPU", "MaxTRESRunMinsPU", 16, Measure.TRES),
    Limit("MaxWallDurationPerJob/4", "MaxWall", 11, Measure.MINUTES),
    Limit("MinCPUsPerJob/7", "MinCPUs", 8, part_of="MinTRESPerJob:cpu"),
    Limit("MinPrioThresh/4 MinPrioThreshold/4", "MinPrioThres", 12),
    Limit("MinTRESPerJob/7", "MinTRES", 13, Measure.TRES),
    Limit("PreemptExemptTime/8", "PreemptExemptTime", 19, Measure.SECONDS),
    Limit("Priority/3", "Priority", 10),
    Limit("UsageFactor/6", "UsageFactor", 11, Measure.FRACTION),
    Limit("UsageThreshold/6", "UsageThres", 10, Measure.FRACTION),
)
_BY_NAME = {limit.name: limit for limit in LIMITS}
# A QOS takes an association's keywords for its limits per user.
_PER_USER = {"MaxJobs": "MaxJobsPerUser", "MaxSubmitJobs": "MaxSubmitJobsPerUser"}
ASSOCIATION_KEYWORDS = [limit.keyword for limit in LIMITS if limit.stored_as in ASSOCIATION_LIMITS.values()]
QOS_KEYWORDS = [limit.keyword for limit in LIMITS if limit.stored_as in {*QOS_LIMITS.values(), *_PER_USER}]


def read(request: ManagerRequest, clause: Clause, is_of_qos: bool = False) -> LimitChanges:
    changes: dict[str, float | Tres | None] = {}
    for limit in LIMITS:
        for sign, text in clause.terms.get(limit.name, []):
            if sign:
                request.invocation.refuse_lacking(f"{sign}= for {limit.name}")
            name = _PER_USER.get(limit.name, limit.stored_as) if is_of_qos else limit.stored_as
            value = _value(request, limit, text)
            earlier = changes.get(name)
            changes[name] = earlier | value if isinstance(earlier, dict) and isinstance(value, dict) else value
    request.note_unapplied(changes)
    return changes


def _value(request: ManagerRequest, limit: Limit, text: str) -> float | Tres | None:
    if limit.resource:
        return _amounts(request, f"{limit.resource}={text}")
    if limit.measure is Measure.TRES:
        return _amounts(request, text)
    if text == _LIFTED:
        return None
    if limit.measure is Measure.FRACTION and re.fullmatch(r"[0-9]{1,9}\.?[0-9]{0,9}|\.[0-9]{1,9}", text):
        return float(text)
    if limit.measure is Measure.MINUTES:
        minutes = times.minutes(text)
        if minutes is None and text.lower() not in ("infinite", "unlimited"):
            request.refuse(f" Bad {limit.header} time format: {text}")
        return minutes
    if limit.measure is Measure.SECONDS and (clock := _CLOCK_PARTS.fullmatch(text)):
        return sum(int(part or 0) * unit for part, unit in zip(clock.groups(), (times.DAY, 3600, 60, 1), strict=True))
    if limit.name == "PreemptExemptTime":
        return count(request, limit.header, text) * 60
    return count(request, limit.header, text)


def count(request: ManagerRequest, subject: str, text: str) -> int:
    if not re.fullmatch("[0-9]{1,10}", text):
        request.invocation.fail(f"Invalid value for {subject} ({text})")
    return int(text)


def _amounts(request: ManagerRequest, text: str) -> Tres:
    amounts = {}
    for entry in text.lower().split(",", MAX_TRES):
        name, _, size = entry.partition("=")
        if name.partition("/")[0] not in TRES_TYPES or len(name) > MAX_NAME:
            request.invocation.fail(f"slurmdb_format_tres_str: no TRES id found for {name}")
        megabytes = values.megabytes(size) if name == "mem" else None
        amounts[name] = -1 if size == _LIFTED else megabytes or count(request, name, size)
    return amounts


def cells(limits: Limits) -> dict[str, object]:
    """By the name of each column that shows one of them."""
    shown: dict[str, object] = {}
    for limit in LIMITS:
        value = limits.get(_PER_USER.get(limit.name, ""), limits.get(limit.stored_as))
        if isinstance(value, dict) and limit.resource:
            shown[limit.name] = value.get(limit.resource)
        elif value is not None:
            shown[limit.name] = _written(limit, value)
    return shown


def _written(limit: Limit, value: float | Tres) -> object:
    if isinstance(value, dict):
        return tres_text(value)
    if limit.measure is Measure.FRACTION:
        return f"{value:f}"
    if limit.measure is Measure.COUNT:
        return int(value)
    return words.clock_duration(value * 60 if limit.measure is Measure.MINUTES else value)


def tres_text(amounts: Tres) -> str:
    ordered = sorted(amounts.items())
    return ",".join(f"{name}={words.memory(size) if name == 'mem' and size > 0 else size}" for name, size in ordered)


def described(changes: LimitChanges) -> dict[str, object]:
    """For the settings that an addition lists."""
    shown: dict[str, object] = {}
    for name, value in changes.items():
        limit = _BY_NAME[name]
        label = {"MaxWallDurationPerJob": "MaxWall", "MaxTRESMinsPerJob": "MaxTRESMins"}.get(name, name)
        if limit.measure is Measure.FRACTION and isinstance(value, float):
            shown[label] = f"{value:.4f}"
        else:
            shown[label] = "NONE" if value is None else str(_written(limit, value))
    return shown
