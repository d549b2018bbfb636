"""Reads the value of an option of sbatch's or srun's into members of a job's spec."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from pcs_emulator.slurm.cli import zones
from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.model import signals, times
from pcs_emulator.slurm.model.spec import TimeWarning

BAD_OPTION = 255
_MOST_COUNTED = 2**31 - 1
_MAIL_TYPES = {
    **{name: [name] for name in ("ARRAY_TASKS", "BEGIN", "END", "FAIL", "REQUEUE", "STAGE_OUT")},
    **{f"TIME_LIMIT_{percent}": [f"TIME={percent}%"] for percent in (50, 80, 90)},
    "ALL": ["INVALID_DEPENDENCY", "BEGIN", "END", "FAIL", "REQUEUE", "STAGE_OUT"],
    "INVALID_DEPEND": ["INVALID_DEPENDENCY"],
    "NONE": [],
    "TIME_LIMIT": ["TIME=100%"],
}

Members = dict[str, Any]  # Of the spec. Any other name is of something that has no effect.


class GivenValue(NamedTuple):
    invocation: Invocation
    option: str
    text: str

    def refuse(self) -> NoReturn:
        self.invocation.fail(f"Invalid --{self.option} specification", exit_code=BAD_OPTION)


ReadValue = Callable[[GivenValue], Members]


def as_text(member: str) -> ReadValue:
    return lambda given: {member: given.text}


def setting(member: str, value: object) -> ReadValue:
    return lambda given: {member: value}


def as_inert(given: GivenValue) -> Members:
    return {f"--{given.option}": given.text}


def as_count(member: str, least: int = 1) -> ReadValue:
    def read(given: GivenValue) -> Members:
        if not (re.fullmatch("[0-9]{1,10}", given.text) and least <= int(given.text) <= _MOST_COUNTED):
            given.invocation.fail(f'Invalid numeric value "{given.text}" for --{given.option}.')
        return {member: int(given.text)}

    return read


def parsed_by(member: str, parse: Callable[[str], object]) -> ReadValue:
    def read(given: GivenValue) -> Members:
        if (value := parse(given.text)) is None:
            given.refuse()
        return {member: value}

    return read


def as_gpus(member: str, last_separator: str = ":") -> ReadValue:
    def read(given: GivenValue) -> Members:
        kind, _, count = given.text.rpartition(":")
        return {member: f"gres/gpu{kind and ':'}{kind}{last_separator}{count}"}

    return read


def as_gres(given: GivenValue) -> Members:
    entries = [entry.removeprefix("gres/").removeprefix("gres:") for entry in given.text.split(",")]
    listed = ",".join(f"gres/{entry}" for entry in entries if entry.lower() not in ("", "none"))
    return {"gres": listed}


def as_nodes(given: GivenValue) -> Members:
    match = re.fullmatch("([0-9]{1,9})(?:-([0-9]{1,9}))?", given.text)
    if not match:
        given.invocation.fail(f'"{given.text}" is not a valid node count', exit_code=BAD_OPTION)
    least = int(match[1])
    most = int(match[2] or least)
    if most < least:
        given.invocation.fail(
            f"Maximum node count {most} is less than minimum node count {least}", exit_code=BAD_OPTION
        )
    if not least:
        given.invocation.fail(f"invalid number of nodes (-N {given.text})")
    return {"min_nodes": least, "max_nodes": most}


def as_moment(member: str) -> ReadValue:
    def read(given: GivenValue) -> Members:
        now = given.invocation.now
        if (moment := times.point(given.text, now, zones.of(given.invocation))) is None:
            given.invocation.print_error(f"Invalid time specification (pos=0): {given.text}")
            given.refuse()
        is_time_of_day = not re.search("[-/.]|now|today", given.text.lower())
        return {member: moment + times.DAY if is_time_of_day and moment < int(now) else moment}

    return read


def time_warning(text: str) -> TimeWarning | None:
    match = re.fullmatch(r"(?:([BR]{1,2}):)?(\w+)(?:@([0-9]{1,5}))?", text.upper())
    if not match or not (number := signals.read(match[2])):
        return None
    return TimeWarning(number, int(match[3] or 60), reaches_script="B" in (match[1] or ""))


def mail_types(text: str) -> list[str] | None:
    names = text.upper().split(",")
    if not _MAIL_TYPES.keys() >= set(names):
        return None
    return list(dict.fromkeys(kind for name in names for kind in _MAIL_TYPES[name]))


def niceness(text: str) -> int | None:
    return int(text or 100) if re.fullmatch("(-?[0-9]{1,9})?", text) else None


def appends(text: str) -> bool | None:
    return {"a": True, "t": False}.get(text[:1].lower())


def as_exclusive(given: GivenValue) -> Members:
    if given.text in ("mcs", "topo", "user"):
        return {"sharing": given.text, "shared": [given.text]}
    if given.text not in ("", "exclusive", "oversubscribe"):
        given.refuse()
    return {"sharing": "oversubscribe" if given.text == "oversubscribe" else "none"}


def for_each_gpu(member: str, parse: Callable[[str], int | None]) -> ReadValue:
    return lambda given: {member: f"gres/gpu:{parsed_by(member, parse)(given)[member]}"}


def whole_number(text: str) -> int | None:
    return int(text) if re.fullmatch("[1-9][0-9]{0,8}", text) else None
