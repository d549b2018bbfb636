"""Which records sacct's options ask for."""

import re
import sys

from pcs_emulator.slurm.cli import job_ids, listing, values, words, zones
from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.options import CommandLine
from pcs_emulator.slurm.model import times
from pcs_emulator.slurm.model.history import HistoryFilter
from pcs_emulator.slurm.model.references import JobReference
from pcs_emulator.slurm.model.spec import UNLIMITED
from pcs_emulator.slurm.model.states import JobState, read_state

_STEP = "batch|extern|interactive|[0-9]{1,10}"
_COUNTS = re.compile(r"([0-9]{1,9})([kK]?)(?:-([0-9]{1,9})([kK]?))?")
_EVERY = "-1"  # As a user or a cluster.


def read_filter(invocation: Invocation, line: CommandLine) -> HistoryFilter:
    clusters = _names(line, "clusters")
    is_for_all_clusters = line.has("allclusters") or not clusters.isdisjoint({"all", _EVERY})
    wanted = HistoryFilter(
        references=_references(invocation, line),
        start=_time(invocation, line.last("starttime")),
        end=_time(invocation, line.last("endtime")),
        zone=zones.of(invocation),
        states=frozenset(_state(invocation, name) for name in _listed(line, "state")),
        accounts=frozenset(name.lower() for name in _listed(line, "accounts")),
        association_ids=_names(line, "associations"),
        clusters=frozenset() if is_for_all_clusters else clusters,
        constraints=_names(line, "constraints"),
        groups=_groups(invocation, line),
        names=_names(line, "name"),
        nodes=_nodes(invocation, line.last("nodelist")),
        partitions=_names(line, "partition"),
        qos=frozenset(name.lower() for name in _listed(line, "qos")),
        users=_users(invocation, line),
        wckeys=_names(line, "wckeys"),
        cpu_counts=_counts(invocation, line.last("ncpus"), "cpu"),
        node_counts=_counts(invocation, line.last("nnodes"), "node"),
        time_limits=_time_limits(invocation, line),
        with_earlier_runs=line.has("duplicates"),
        with_steps=not line.has("allocations"),
    )
    window = wanted.window(invocation.now)
    if window.start > window.end:
        start = words.moment(invocation, window.start)
        end = words.moment(invocation, window.end)
        invocation.fail(f"Start time ({start}) requested is after end time ({end}).")
    return wanted


def _listed(line: CommandLine, option: str) -> list[str]:
    """An option that is repeated adds to its list."""
    return listing.listed(",".join(line.values(option)))


def _names(line: CommandLine, option: str) -> frozenset[str]:
    return frozenset(_listed(line, option))


def _references(invocation: Invocation, line: CommandLine) -> tuple[JobReference, ...]:
    ids = job_ids.split(",".join(line.values("jobs")))
    return tuple(job_ids.read(invocation, ids, lambda text: invocation.fatal(f"Bad job/step specified: {text}"), _STEP))


def _time(invocation: Invocation, text: str | None) -> int | None:
    if text is None:
        return None
    point = times.point(text, invocation.now, zones.of(invocation))
    if point is None:
        invocation.print_error(f"Invalid time specification (pos=0): {text}")
        invocation.quit(1)
    return point


def _state(invocation: Invocation, name: str) -> JobState:
    return read_state(name) or invocation.fatal(f"unrecognized job state value '{name}'")


def _users(invocation: Invocation, line: CommandLine) -> frozenset[str]:
    """One's own jobs, except for root and for whoever names jobs or nodes."""
    names = [name for name in _listed(line, "user") if name != _EVERY]
    for name in names:
        if not invocation.controller.users.find(name) and not name.isdecimal():
            invocation.fail(f"Invalid user id: {name}")
    choices = [value if option == "user" else _EVERY for option, value in line.given if option in ("user", "allusers")]
    if choices[-1:] == [_EVERY]:
        return frozenset()
    if names or invocation.user.is_root or line.has("jobs") or line.has("nodelist"):
        return frozenset(names)
    return frozenset([invocation.user.name])


def _groups(invocation: Invocation, line: CommandLine) -> frozenset[str]:
    """Each user has a group of the same name."""
    for name in _listed(line, "group"):
        if not invocation.controller.users.find(name) and not name.isdecimal():
            invocation.fail(f"Invalid group id: {name}")
    return _names(line, "group")


def _nodes(invocation: Invocation, text: str | None) -> frozenset[str]:
    return frozenset(listing.listed_nodes(invocation, text or "", f"Invalid node list: {text}"))


def _counts(invocation: Invocation, text: str | None, subject: str) -> range | None:
    if text is None:
        return None
    if not (match := _COUNTS.fullmatch(text)):
        invocation.fail(f"invalid {subject} range -i '{text}'")
    least = int(match[1]) * (1024 if match[2] else 1)
    most = int(match[3]) * (1024 if match[4] else 1) if match[3] else least
    return range(least, most + 1)


def _time_limits(invocation: Invocation, line: CommandLine) -> range | None:
    """The least, given alone, is the only one."""
    least = _minutes(invocation, line.last("timelimit-min"))
    most = _minutes(invocation, line.last("timelimit-max")) or least
    return range(least, most + 1) if most else None


def _minutes(invocation: Invocation, text: str | None) -> int:
    if text is None:
        return 0
    minutes = values.time_limit(text) or invocation.fatal("Invalid time limit specification")
    return sys.maxsize if minutes == UNLIMITED else minutes
