"""The options with which sbatch and srun describe a job, and the spec that they make."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, NoReturn

from pcs_emulator.slurm.cli import values
from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.options import Option, flag, lacking, optionally_valued, valued
from pcs_emulator.slurm.model import signals, times
from pcs_emulator.slurm.model.spec import JobSpec, TimeWarning

BAD_OPTION = 255
MAX_VALUE = 16_384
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


_Read = Callable[[GivenValue], Members]


def _text(member: str) -> _Read:
    return lambda given: {member: given.text}


def _sets(member: str, value: object) -> _Read:
    return lambda given: {member: value}


def _inert(given: GivenValue) -> Members:
    return {f"--{given.option}": given.text}


def _count(member: str, least: int = 1) -> _Read:
    def read(given: GivenValue) -> Members:
        if not (re.fullmatch("[0-9]{1,10}", given.text) and least <= int(given.text) <= _MOST_COUNTED):
            given.invocation.fail(f'Invalid numeric value "{given.text}" for --{given.option}.')
        return {member: int(given.text)}

    return read


def _parsed(member: str, parse: Callable[[str], object]) -> _Read:
    def read(given: GivenValue) -> Members:
        if (value := parse(given.text)) is None:
            given.refuse()
        return {member: value}

    return read


def _gpus(member: str, last_separator: str = ":") -> _Read:
    def read(given: GivenValue) -> Members:
        kind, _, count = given.text.rpartition(":")
        return {member: f"gres/gpu{kind and ':'}{kind}{last_separator}{count}"}

    return read


def _gres(given: GivenValue) -> Members:
    entries = [entry.removeprefix("gres/").removeprefix("gres:") for entry in given.text.split(",")]
    listed = ",".join(f"gres/{entry}" for entry in entries if entry.lower() not in ("", "none"))
    return {"tres_per_node": listed or None}


def _nodes(given: GivenValue) -> Members:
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


def _moment(member: str) -> _Read:
    def read(given: GivenValue) -> Members:
        now = given.invocation.now
        if (moment := times.point(given.text, now)) is None:
            given.invocation.print_error(f"Invalid time specification (pos=0): {given.text}")
            given.refuse()
        is_time_of_day = not re.search("[-/.]|now|today", given.text.lower())
        return {member: moment + times.DAY if is_time_of_day and moment < int(now) else moment}

    return read


def _warning(text: str) -> TimeWarning | None:
    match = re.fullmatch(r"(?:([BR]{1,2}):)?(\w+)(?:@([0-9]{1,5}))?", text.upper())
    if not match or not (number := signals.read(match[2])):
        return None
    return TimeWarning(number, int(match[3] or 60), reaches_script="B" in (match[1] or ""))


def _mail_types(text: str) -> list[str] | None:
    names = text.upper().split(",")
    if not _MAIL_TYPES.keys() >= set(names):
        return None
    return list(dict.fromkeys(kind for name in names for kind in _MAIL_TYPES[name]))


def _nice(text: str) -> int | None:
    return int(text or 100) if re.fullmatch("(-?[0-9]{1,9})?", text) else None


def _appends(text: str) -> bool | None:
    return {"a": True, "t": False}.get(text[:1].lower())


def _exclusive(given: GivenValue) -> Members:
    if given.text in ("mcs", "topo", "user"):
        return {"sharing": given.text, "shared": [given.text]}
    if given.text not in ("", "exclusive", "oversubscribe"):
        given.refuse()
    return {"sharing": "oversubscribe" if given.text == "oversubscribe" else "none"}


class JobOption(NamedTuple):
    option: Option
    read: _Read
    variable: str = ""  # After SBATCH_ or SLURM_.


def without_effect(*options: Option) -> list[JobOption]:
    return [JobOption(option, _inert) for option in options]


SHARED = [
    JobOption(valued("account", "A"), _text("account"), "ACCOUNT"),
    JobOption(valued("begin", "b"), _moment("begin_time")),
    JobOption(valued("chdir", "D"), _text("directory")),
    JobOption(valued("comment"), _text("comment")),
    JobOption(valued("constraint", "C"), _text("constraints"), "CONSTRAINT"),
    JobOption(valued("cpus-per-task", "c"), _count("cpus_per_task")),
    JobOption(valued("dependency", "d"), _text("dependency")),
    JobOption(valued("error", "e"), _text("standard_error"), "ERROR"),
    JobOption(valued("exclude", "x"), _text("excluded_nodes")),
    JobOption(optionally_valued("exclusive"), _exclusive, "EXCLUSIVE"),
    JobOption(valued("gpus", "G"), _gpus("tres_per_job"), "GPUS"),
    JobOption(valued("gpus-per-node"), _gpus("tres_per_node"), "GPUS_PER_NODE"),
    JobOption(valued("gpus-per-socket"), _gpus("tres_per_socket")),
    JobOption(valued("gpus-per-task"), _gpus("tres_per_task", "="), "GPUS_PER_TASK"),
    JobOption(valued("gres"), _gres, "GRES"),
    JobOption(flag("hold", "H"), _sets("hold", True)),
    JobOption(valued("input", "i"), _text("standard_input"), "INPUT"),
    JobOption(valued("job-name", "J"), _text("name"), "JOB_NAME"),
    JobOption(valued("licenses", "L"), _text("licenses")),
    JobOption(valued("mail-type"), _parsed("mail_type", _mail_types)),
    JobOption(valued("mail-user"), _text("mail_user")),
    JobOption(valued("mem"), _parsed("memory_per_node", values.megabytes), "MEM_PER_NODE"),
    JobOption(valued("mem-per-cpu"), _parsed("memory_per_cpu", values.megabytes), "MEM_PER_CPU"),
    JobOption(valued("mem-per-gpu"), _parsed("--mem-per-gpu", values.megabytes), "MEM_PER_GPU"),
    JobOption(valued("mincpus"), _count("cpus_per_node", least=0)),
    JobOption(optionally_valued("nice"), _parsed("nice", _nice)),
    JobOption(valued("nodelist", "w"), _text("required_nodes")),
    JobOption(valued("nodes", "N"), _nodes),
    JobOption(valued("ntasks", "n"), _count("tasks")),
    JobOption(valued("ntasks-per-node"), _count("tasks_per_node")),
    JobOption(valued("open-mode"), _parsed("appends", _appends), "OPEN_MODE"),
    JobOption(valued("output", "o"), _text("standard_output"), "OUTPUT"),
    JobOption(flag("overcommit", "O"), _sets("overcommit", True)),
    JobOption(flag("oversubscribe", "s"), _sets("sharing", "oversubscribe")),
    JobOption(valued("partition", "p"), _text("partition"), "PARTITION"),
    JobOption(valued("qos", "q"), _text("qos"), "QOS"),
    JobOption(valued("reservation"), _text("reservation"), "RESERVATION"),
    JobOption(valued("signal"), _parsed("time_warning", _warning), "SIGNAL"),
    JobOption(valued("time", "t"), _parsed("time_limit", values.time_limit), "TIMELIMIT"),
    JobOption(valued("wckey"), _text("wckey"), "WCKEY"),
    *(JobOption(valued(name), _text(name.replace("-", "_"))) for name in ("extra", "mcs-label", "network", "prefer")),
    # These have no effect either, and are shown.
    JobOption(flag("contiguous"), _sets("contiguous", True)),
    JobOption(valued("core-spec", "S"), _count("core_specification", least=0)),
    JobOption(valued("cores-per-socket"), _count("cores_per_socket")),
    JobOption(valued("deadline"), _moment("deadline")),
    JobOption(valued("ntasks-per-core"), _count("tasks_per_core")),
    JobOption(valued("ntasks-per-gpu"), _count("ntasks_per_tres")),
    JobOption(valued("ntasks-per-socket"), _count("tasks_per_socket")),
    JobOption(valued("ntasks-per-tres"), _count("ntasks_per_tres")),
    JobOption(flag("reboot"), _sets("reboot", True)),
    JobOption(valued("sockets-per-node"), _count("sockets_per_node")),
    JobOption(valued("threads-per-core"), _count("threads_per_core")),
    JobOption(valued("time-min"), _parsed("time_minimum", times.minutes)),
    JobOption(valued("tmp"), _parsed("temporary_disk_per_node", values.megabytes)),
    *without_effect(
        *map(flag, ("spread-job", "use-min-nodes")),
        *map(optionally_valued, ("oom-kill-step", "propagate")),
        *map(valued, ("acctg-freq", "cpu-freq", "cpus-per-gpu", "delay-boot", "gpu-bind", "gpu-freq", "gres-flags")),
        *map(valued, ("hint", "mem-bind", "priority", "profile", "switches", "thread-spec", "tres-bind")),
        flag("verbose", "v"),
        optionally_valued("no-kill", "k"),
        valued("distribution", "m"),
        valued("extra-node-info", "B"),
    ),
]
# Those that describe no job, and those that we lack.
OTHER_SHARED = [
    flag("quiet", "Q"),
    flag("test-only"),
    valued("cluster", same_as="clusters"),
    valued("clusters", "M"),
    valued("export"),
    valued("tasks-per-node", same_as="ntasks-per-node"),
    *lacking("bb bbf cluster-constraint container container-id gid nodefile/F segment tres-per-task uid"),
]
OF_BATCH_JOBS = [
    JobOption(valued("array", "a"), _text("array"), "ARRAY_INX"),
    JobOption(valued("kill-on-invalid-dep"), _parsed("kills_when_invalid", {"yes": True, "no": False}.get)),
    JobOption(flag("no-requeue"), _sets("requeue", False), "NO_REQUEUE"),
    JobOption(flag("requeue"), _sets("requeue", True), "REQUEUE"),
    *without_effect(optionally_valued("get-user-env"), valued("wait-all-nodes")),
]
_OF_THE_SPEC = frozenset(JobSpec.__dataclass_fields__)


def read_spec(invocation: Invocation, table: Iterable[JobOption], given: list[tuple[str, str]]) -> JobSpec:
    """A later option takes an earlier one's place."""
    readers = {row.option.name: row.read for row in table}
    members: Members = {}
    for name, text in given:
        if len(text) > MAX_VALUE and name != "wrap":
            invocation.fail(f"pcs-emulator takes {MAX_VALUE} characters for --{name}.")
        if name in readers:
            members |= readers[name](GivenValue(invocation, name, text))
    if len(members.keys() & {"memory_per_node", "memory_per_cpu", "--mem-per-gpu"}) > 1:
        invocation.fatal("--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive.")
    _fit_nodes_to_tasks(invocation, members)
    inert = {name: value for name, value in members.items() if name not in _OF_THE_SPEC}
    return JobSpec(**{name: value for name, value in members.items() if name in _OF_THE_SPEC}, inert=inert)


def _fit_nodes_to_tasks(invocation: Invocation, members: Members) -> None:
    tasks = members.get("tasks")
    nodes = members.get("min_nodes", 1)
    if tasks and tasks < nodes:
        warning = f"can't run {tasks} processes on {nodes} nodes, setting nnodes to {tasks}"
        invocation.print_error(f"{invocation.program}: warning: {warning}")
        members["min_nodes"] = tasks
        members["max_nodes"] = tasks


def from_variables(invocation: Invocation, prefix: str, names: dict[str, str]) -> list[tuple[str, str]]:
    """`names` gives each variable's option."""
    environment = invocation.environment
    return [(option, environment[prefix + name]) for name, option in names.items() if prefix + name in environment]
