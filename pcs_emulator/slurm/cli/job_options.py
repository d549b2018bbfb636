"""The options with which sbatch and srun describe a job, and the spec that they make."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pcs_emulator.slurm.cli import values
from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.job_values import (
    GivenValue,
    Members,
    ReadValue,
    appends,
    as_count,
    as_exclusive,
    as_gpus,
    as_gres,
    as_inert,
    as_moment,
    as_nodes,
    as_text,
    for_each_gpu,
    mail_types,
    niceness,
    parsed_by,
    setting,
    time_warning,
    whole_number,
)
from pcs_emulator.slurm.cli.options import Option, OptionTable, Takes, flag, lacking, optionally_valued, valued
from pcs_emulator.slurm.model import times
from pcs_emulator.slurm.model.spec import JobSpec

MAX_VALUE = 16_384
# Of each set, only one option may be given.
_EXCLUSIVE_OF_EACH_OTHER = {
    ("mem", "mem-per-cpu", "mem-per-gpu"): "--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive.",
    (
        "cpus-per-gpu",
        "cpus-per-task",
    ): "--cpus-per-task, --tres-per-task=cpu:#, and --cpus-per-gpu are mutually exclusive",
    ("exclusive", "oversubscribe"): "--exclusive and --oversubscribe options are mutually exclusive",
}


class JobOption(NamedTuple):
    option: Option
    read: ReadValue


def without_effect(*options: Option) -> list[JobOption]:
    return [JobOption(option, as_inert) for option in options]


SHARED = [
    JobOption(valued("account", "A"), as_text("account")),
    JobOption(valued("begin", "b"), as_moment("begin_time")),
    JobOption(valued("chdir", "D"), as_text("directory")),
    JobOption(valued("comment"), as_text("comment")),
    JobOption(valued("constraint", "C"), as_text("constraints")),
    JobOption(valued("cpus-per-task", "c"), as_count("cpus_per_task")),
    JobOption(valued("dependency", "d"), as_text("dependency")),
    JobOption(valued("error", "e"), as_text("standard_error")),
    JobOption(valued("exclude", "x"), as_text("excluded_nodes")),
    JobOption(optionally_valued("exclusive"), as_exclusive),
    JobOption(valued("gpus", "G"), as_gpus("tres_per_job")),
    JobOption(valued("gpus-per-node"), as_gpus("gpus_per_node")),
    JobOption(valued("gpus-per-socket"), as_gpus("tres_per_socket")),
    JobOption(valued("gpus-per-task"), as_gpus("tres_per_task", "=")),
    JobOption(valued("gres"), as_gres),
    JobOption(flag("hold", "H"), setting("hold", True)),
    JobOption(valued("input", "i"), as_text("standard_input")),
    JobOption(valued("job-name", "J"), as_text("name")),
    JobOption(valued("licenses", "L"), as_text("licenses")),
    JobOption(valued("mail-type"), parsed_by("mail_type", mail_types)),
    JobOption(valued("mail-user"), as_text("mail_user")),
    JobOption(valued("mem"), parsed_by("memory_per_node", values.megabytes)),
    JobOption(valued("mem-per-cpu"), parsed_by("memory_per_cpu", values.megabytes)),
    JobOption(valued("mem-per-gpu"), for_each_gpu("memory_per_tres", values.megabytes)),
    JobOption(valued("mincpus"), as_count("cpus_per_node", least=0)),
    JobOption(optionally_valued("nice"), parsed_by("nice", niceness)),
    JobOption(valued("nodelist", "w"), as_text("required_nodes")),
    JobOption(valued("nodes", "N"), as_nodes),
    JobOption(valued("ntasks", "n"), as_count("tasks")),
    JobOption(valued("ntasks-per-node"), as_count("tasks_per_node")),
    JobOption(valued("open-mode"), parsed_by("appends", appends)),
    JobOption(valued("output", "o"), as_text("standard_output")),
    JobOption(flag("overcommit", "O"), setting("overcommit", True)),
    JobOption(flag("oversubscribe", "s"), setting("sharing", "oversubscribe")),
    JobOption(valued("partition", "p"), as_text("partition")),
    JobOption(valued("qos", "q"), as_text("qos")),
    JobOption(valued("reservation"), as_text("reservation")),
    JobOption(valued("signal"), parsed_by("time_warning", time_warning)),
    JobOption(valued("time", "t"), parsed_by("time_limit", values.time_limit)),
    JobOption(valued("wckey"), as_text("wckey")),
    *(JobOption(valued(name), as_text(name.replace("-", "_"))) for name in ("extra", "mcs-label", "network", "prefer")),
    # These have no effect either, and are shown.
    JobOption(flag("contiguous"), setting("contiguous", True)),
    JobOption(valued("core-spec", "S"), as_count("core_specification", least=0)),
    JobOption(valued("cores-per-socket"), as_count("cores_per_socket")),
    JobOption(valued("cpus-per-gpu"), for_each_gpu("cpus_per_tres", whole_number)),
    JobOption(valued("deadline"), as_moment("deadline")),
    JobOption(valued("ntasks-per-core"), as_count("tasks_per_core")),
    JobOption(valued("ntasks-per-gpu"), as_count("ntasks_per_tres")),
    JobOption(valued("ntasks-per-socket"), as_count("tasks_per_socket")),
    JobOption(valued("ntasks-per-tres"), as_count("ntasks_per_tres")),
    JobOption(flag("reboot"), setting("reboot", True)),
    JobOption(valued("sockets-per-node"), as_count("sockets_per_node")),
    JobOption(valued("threads-per-core"), as_count("threads_per_core")),
    JobOption(valued("time-min"), parsed_by("time_minimum", times.minutes)),
    JobOption(valued("tmp"), parsed_by("temporary_disk_per_node", values.megabytes)),
    *without_effect(
        *map(flag, ("spread-job", "use-min-nodes")),
        *map(optionally_valued, ("oom-kill-step", "propagate", "resv-ports")),
        *map(valued, ("acctg-freq", "cpu-freq", "delay-boot", "gpu-bind", "gpu-freq", "gres-flags")),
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
    *lacking("bb bbf cluster-constraint container container-id gid nodefile/F power segment stepmgr tres-per-task uid"),
]
OF_BATCH_JOBS = [
    JobOption(valued("array", "a"), as_text("array")),
    JobOption(valued("kill-on-invalid-dep"), parsed_by("kills_when_invalid", {"yes": True, "no": False}.get)),
    JobOption(flag("no-requeue"), setting("requeue", False)),
    JobOption(flag("requeue"), setting("requeue", True)),
    *without_effect(optionally_valued("get-user-env"), valued("wait-all-nodes")),
]


def read_spec(invocation: Invocation, table: Iterable[JobOption], given: list[tuple[str, str]]) -> JobSpec:
    """A later option takes an earlier one's place."""
    readers = {row.option.name: row.read for row in table}
    members: Members = {}
    for name, text in given:
        if len(text) > MAX_VALUE and name != "wrap":
            invocation.fail(f"pcs-emulator takes {MAX_VALUE} characters for --{name}.")
        if name in ("exclude", "nodelist") and "/" in text:
            invocation.refuse_lacking(f"a file as --{name}")
        if name in readers:
            members |= readers[name](GivenValue(invocation, name, text))
    for names, message in _EXCLUSIVE_OF_EACH_OTHER.items():
        if len({name for name, _ in given if name in names}) > 1:
            invocation.fatal(message)
    _fit_nodes_to_tasks(invocation, members)
    cpus = members.get("cpus_per_task")
    members["tres_per_node"] = _joined(members.pop("gres", ""), members.pop("gpus_per_node", ""))
    members["tres_per_task"] = _joined(f"cpu={cpus}" if cpus else "", members.get("tres_per_task", ""))
    return JobSpec.of(members)


def _joined(*lists: str) -> str | None:
    return ",".join(filter(None, lists)) or None


def _fit_nodes_to_tasks(invocation: Invocation, members: Members) -> None:
    tasks = members.get("tasks")
    nodes = members.get("min_nodes", 1)
    if tasks and tasks < nodes:
        warning = f"can't run {tasks} processes on {nodes} nodes, setting nnodes to {tasks}"
        invocation.print_error(f"{invocation.program}: warning: {warning}")
        members["min_nodes"] = tasks
        members["max_nodes"] = tasks


def variables(prefix: str, options: str) -> dict[str, str]:
    """The option of each variable. One that is not named after its option is written as in `time/TIMELIMIT`."""
    split = (entry.partition("/") for entry in options.split())
    return {prefix + (name or option.upper().replace("-", "_")): option for option, _, name in split}


def from_variables(invocation: Invocation, table: OptionTable, names: Mapping[str, str]) -> list[tuple[str, str]]:
    given = []
    for variable, name in names.items():
        if (text := invocation.environment.get(variable)) is None:
            continue
        option = table.named(name)
        if option.is_lacking:
            invocation.refuse_lacking(f"the variable {variable}")
        if option.takes is not Takes.NOTHING or re.fullmatch("|yes|0*[1-9][0-9]*", text.lower()):
            given.append((name, text))
    return given
