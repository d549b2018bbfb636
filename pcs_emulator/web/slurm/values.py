"""The small structures that Slurm's records share."""

import re
from posixpath import join
from typing import Any

from pcs_emulator.slurm.commands import SIGNAL_NAMES
from pcs_emulator.slurm.description import Members
from pcs_emulator.slurm.jobs import Job

UNSET = {"set": False, "infinite": False, "number": 0}
INFINITE = {"set": False, "infinite": True, "number": 0}


def number(value: float | None, otherwise: Members = UNSET) -> Members:
    return otherwise if value is None else {"set": True, "infinite": False, "number": value}


def moment(time: float | None) -> Members:
    return number(int(time or 0))


ZERO = number(0)


def each(names: str, value: Any) -> Members:
    return dict.fromkeys(names.split(), value)


def exit_code(code: int = 0, signal: int | None = None) -> Members:
    name = SIGNAL_NAMES.get(signal or 0, "")
    return {
        "status": ["SIGNALED" if signal else "ERROR" if code else "SUCCESS"],
        "return_code": UNSET if signal else number(code),
        "signal": {"id": number(signal), "name": name and f"SIG{name}"},
    }


def sluid(job: Job) -> str:
    return f"s{job.id:013X}"


def streams(job: Job) -> tuple[list[str], list[str]]:
    """Standard input, output and error: as given, and as paths."""
    given, values = job.given, {"%": "%", "j": job.id, "x": job.name, "u": job.user.name}
    values |= (
        {"A": job.array.id, "a": 4_294_967_294 if job.index is None else job.index} if job.array else {"A": job.id}
    )
    output = given.get("standard_output") or ("slurm-%A_%a.out" if job.array else "slurm-%j.out")
    patterns = [given.get("standard_input", ""), output, given.get("standard_error", "")]
    paths = (
        re.sub("%(.)", lambda match: str(values.get(match[1], match[0]))[:255], each) if each else ""
        for each in patterns
    )
    return patterns, [path and join(given["current_working_directory"], path) for path in paths]
