"""The small structures that the records share."""

from typing import Any

from pcs_emulator.slurm.model import signals, streams, tres
from pcs_emulator.slurm.model.config import Config
from pcs_emulator.slurm.model.job import Job
from pcs_emulator.slurm.model.signals import Exit
from pcs_emulator.slurm.rest.versions import Members

UNSET = {"set": False, "infinite": False, "number": 0}
INFINITE = {"set": False, "infinite": True, "number": 0}


def number(value: float | None, otherwise: Members = UNSET) -> Members:
    return otherwise if value is None else {"set": True, "infinite": False, "number": value}


def moment(time: float | None) -> Members:
    return number(int(time or 0))


ZERO = number(0)


def all_of(names: str, value: Any) -> Members:
    return dict.fromkeys(names.split(), value)


def exit_code(ending: Exit) -> Members:
    if ending.signal:
        signal = {"id": number(ending.signal), "name": signals.name(ending.signal)}
        return {"status": ["SIGNALED"], "return_code": UNSET, "signal": signal}
    status = "ERROR" if ending.code else "SUCCESS"
    return {"status": [status], "return_code": number(ending.code), "signal": {"id": UNSET, "name": ""}}


SUCCESS = exit_code(Exit())


def expanded_streams(job: Job) -> Members:
    paths = streams.paths(job)
    return {"stdin_expanded": paths.input, "stdout_expanded": paths.output, "stderr_expanded": paths.error}


def tres_list(config: Config, amounts: tres.Tres) -> list[Members]:
    """By their ids. One that the cluster does not track has none."""
    ids = config.tres_ids
    entries: list[Members] = []
    for label, amount in amounts.items():
        kind, _, name = label.partition("/")
        entries.append({"type": kind, "name": name, "id": ids.get(label, 0), "count": amount})
    return sorted(entries, key=lambda entry: (not entry["id"], entry["id"]))
