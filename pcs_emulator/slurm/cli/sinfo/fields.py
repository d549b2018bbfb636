"""What sinfo can show of nodes and their partition."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from pcs_emulator.slurm.cli import words
from pcs_emulator.slurm.cli.formats import FieldTable, OutputField, name_order
from pcs_emulator.slurm.cli.sinfo.rows import ListedNode, NodesRow
from pcs_emulator.slurm.cli.sinfo.states import ShownState
from pcs_emulator.slurm.model import hostlist
from pcs_emulator.slurm.model.config import Hardware
from pcs_emulator.slurm.model.nodes import NodeReport

_PORT = 6818


class Divides(Enum):
    """Whether nodes that differ in a field get lines of their own."""

    NEVER = auto()
    BY_NODE = auto()
    BY_PARTITION = auto()  # Unless it lists reasons.
    IF_EXACT = auto()


@dataclass(frozen=True)
class NodesField(OutputField[NodesRow]):
    divides: Divides = Divides.NEVER


def _of_partition(
    names: str,
    letter: str,
    header: str,
    value: Callable[[NodesRow], object],
    order: Callable[[NodesRow], Any] | None = None,
) -> NodesField:
    return NodesField(names, letter, header, value, order, divides=Divides.BY_PARTITION)


def _of_node(
    names: str, letter: str, header: str, value: Callable[[NodeReport], object], of_none: object = None
) -> NodesField:
    def of_row(row: NodesRow) -> object:
        return value(row.first.report) if row.first else of_none

    return NodesField(names, letter, header, of_row, divides=Divides.BY_NODE)


def _of_state(names: str, letter: str, header: str, value: Callable[[ShownState], str]) -> NodesField:
    return NodesField(
        names,
        letter,
        header,
        lambda row: value(row.first.state) if row.first else "n/a",
        lambda row: row.first.state.number if row.first else 0,
        divides=Divides.BY_NODE,
    )


def _of_host(names: str, letter: str, header: str, value: Callable[[NodeReport], str]) -> NodesField:
    def of_row(row: NodesRow) -> str:
        return value(row.first.report) if row.first else ""

    return NodesField(names, letter, header, of_row, lambda row: name_order(of_row(row)), divides=Divides.BY_NODE)


def _of_hardware(names: str, letter: str, header: str, *amounts: Callable[[Hardware], int]) -> NodesField:
    """It shows the least, with a plus if some node has more."""

    def sizes(row: NodesRow) -> list[list[int]]:
        return [sorted({amount(node.report.hardware) for node in row.nodes}) or [0] for amount in amounts]

    def text(row: NodesRow) -> str:
        return ":".join(f"{least}+" if more else str(least) for least, *more in sizes(row))

    return NodesField(names, letter, header, text, sizes, divides=Divides.IF_EXACT)


def _partition_name(row: NodesRow) -> str:
    name = row.partition.name
    return f"{name}*" if name == row.invocation.config.default_partition else name


def _limit(minutes: int | None, unset: str) -> str:
    return unset if minutes is None else words.short_duration(minutes * 60)


def _max_minutes(row: NodesRow) -> float:
    return math.inf if row.partition.max_minutes is None else row.partition.max_minutes


def _priority(names: str, letter: str, header: str, setting: str) -> NodesField:
    def value(row: NodesRow) -> int:
        return int(row.partition.settings.get(setting, 1))

    return _of_partition(names, letter, header, value, order=value)


def _node_list(row: NodesRow) -> str:
    nodes = (node.report.node for node in row.nodes)
    return hostlist.compress(sorted(nodes, key=lambda node: node.group.name))


def _node_counts(row: NodesRow) -> tuple[int, int, int, int]:
    """Allocated, idle, other and total."""
    total = len(row.members)
    allocated = sum(node.state.is_busy for node in row.nodes)
    other = sum(node.state.is_unavailable and not node.state.is_busy for node in row.nodes)
    return allocated, total - allocated - other, other, total


def _cpu_counts(row: NodesRow) -> tuple[int, int, int, int]:
    total = sum(node.report.hardware.cpus for node in row.nodes)
    allocated = sum(node.report.used.cpus for node in row.nodes)
    other = sum(_unused_cpus(node) for node in row.nodes if node.state.is_unavailable)
    return allocated, total - allocated - other, other, total


def _unused_cpus(node: ListedNode) -> int:
    return node.report.hardware.cpus - node.report.used.cpus


def _slashed(counts: Iterable[int]) -> str:
    return "/".join(map(str, counts))


def _features(report: NodeReport) -> str:
    return ",".join(report.hardware.features)


def _gres(report: NodeReport) -> str | None:
    return ",".join(f"{device.label}:{device.amount}" for device in report.hardware.devices) or None


def _gres_used(report: NodeReport) -> str | None:
    return ",".join(str(report.used.of(device)) for device in report.hardware.devices) or None


def _address(report: NodeReport) -> str:
    node = report.node
    return node.instance.addresses[0] if node.instance else node.name


def _version(row: NodesRow) -> str:
    has_ever_joined = row.first and row.first.report.node.joined_at is not None
    return row.invocation.config.release.full_name if has_ever_joined else "N/A"


def _reason_time(row: NodesRow) -> str:
    node = row.first and row.first.report.node
    return words.moment(row.invocation, node.reason_set_at if node and node.shown_reason else None)


def _reason_user(report: NodeReport) -> str:
    return (report.node.shown_reason and report.node.reason_set_by) or "Unknown"


def _reason_user_and_uid(row: NodesRow) -> str:
    name = _reason_user(row.first.report) if row.first else "Unknown"
    user = row.invocation.controller.users.find(name)
    return f"{name}({user.uid})" if user else name


_PARTITION = [
    _of_partition("Partition", "P", "PARTITION", _partition_name, lambda row: row.partition.name),
    _of_partition("PartitionName", "R", "PARTITION", lambda row: row.partition.name),
    _of_partition("Time", "l", "TIMELIMIT", lambda row: _limit(row.partition.max_minutes, "infinite"), _max_minutes),
    _of_partition("DefaultTime", "L", "DEFAULTTIME", lambda row: _limit(row.partition.default_minutes, "n/a")),
    _of_partition(
        "OverSubscribe", "h", "OVERSUBSCRIBE", lambda row: "EXCLUSIVE" if row.partition.is_exclusive else "NO"
    ),
    _priority("PriorityJobFactor", "I", "PRIO_JOB_FACTOR", "priorityjobfactor"),
    _priority("PriorityTier Priority", "p", "PRIO_TIER", "prioritytier"),
    _of_partition("AllocNodes", "S", "ALLOCNODES", lambda row: "all"),
    _of_partition("Available", "a", "AVAIL", lambda row: "up"),
    _of_partition("Cluster", "V", "CLUSTER", lambda row: "N/A"),
    _of_partition("Groups", "g", "GROUPS", lambda row: "all"),
    _of_partition("MaxCPUsPerNode", "B", "MAX_CPUS_PER_NODE", lambda row: "UNLIMITED"),
    _of_partition("PreemptMode", "M", "PREEMPT_MODE", lambda row: "OFF"),
    _of_partition("Root", "r", "ROOT", lambda row: "no"),
    _of_partition("Size", "s", "JOB_SIZE", lambda row: "1-infinite"),
]
_TOTALS = [
    NodesField("NodeList", "N", "NODELIST", _node_list, lambda row: name_order(_node_list(row))),
    NodesField("Nodes", "D", "NODES", lambda row: len(row.members), lambda row: len(row.members)),
    NodesField("NodeAI", "A", "NODES(A/I)", lambda row: _slashed(_node_counts(row)[:2]), _node_counts),
    NodesField("NodeAIOT", "F", "NODES(A/I/O/T)", lambda row: _slashed(_node_counts(row)), _node_counts),
    NodesField("CPUsState", "C", "CPUS(A/I/O/T)", lambda row: _slashed(_cpu_counts(row)), _cpu_counts),
]
_NODE = [
    _of_state("StateCompact", "t", "STATE", lambda state: state.compact),
    _of_state("StateLong", "T", "STATE", lambda state: state.long),
    _of_state("StateComplete", "", "STATECOMPLETE", lambda state: state.complete),
    _of_host("NodeHost", "n", "HOSTNAMES", lambda report: report.node.name),
    _of_host("NodeAddr", "o", "NODE_ADDR", _address),
    _of_node("Features", "f", "AVAIL_FEATURES", _features),
    _of_node("features_act", "b", "ACTIVE_FEATURES", _features),
    _of_node("Gres", "G", "GRES", _gres),
    _of_node("GresUsed", "", "GRES_USED", _gres_used),
    _of_node("AllocMem", "", "ALLOCMEM", lambda report: report.used.memory, of_none=0),
    _of_node("Reason", "E", "REASON", lambda report: report.node.shown_reason or "none", of_none="none"),
    _of_node("User", "u", "USER", _reason_user, of_none="Unknown"),
    NodesField("UserLong", "U", "USER", _reason_user_and_uid, divides=Divides.BY_NODE),
    NodesField("TimeStamp", "H", "TIMESTAMP", _reason_time, divides=Divides.BY_NODE),
    NodesField("Version", "v", "VERSION", _version, divides=Divides.IF_EXACT),
    NodesField("Comment", "", "COMMENT", lambda row: None),
    NodesField("Extra", "", "EXTRA", lambda row: None),
    NodesField("Port", "", "PORT", lambda row: _PORT),
    NodesField("Reservation", "i", "RESERVATION", lambda row: ""),
    # Nothing measures these.
    NodesField("CPUsLoad", "O", "CPU_LOAD", lambda row: "N/A"),
    NodesField("FreeMem", "e", "FREE_MEM", lambda row: "N/A"),
]
_HARDWARE = [
    _of_hardware("CPUs", "c", "CPUS", lambda hardware: hardware.cpus),
    _of_hardware("Memory", "m", "MEMORY", lambda hardware: hardware.memory),
    _of_hardware("Disk", "d", "TMP_DISK", lambda hardware: 0),
    _of_hardware("Weight", "w", "WEIGHT", lambda hardware: hardware.weight),
    _of_hardware("Sockets", "X", "SOCKETS", lambda hardware: hardware.sockets),
    _of_hardware("Cores", "Y", "CORES", lambda hardware: hardware.cores_per_socket),
    _of_hardware("Threads", "Z", "THREADS", lambda hardware: 1),
    _of_hardware(
        "SocketCoreThread",
        "z",
        "S:C:T",
        lambda hardware: hardware.sockets,
        lambda hardware: hardware.cores_per_socket,
        lambda hardware: 1,
    ),
]
# It is for --sort alone, where `#P` stands for the order of the configuration.
_PLACE = NodesField(
    "", "#", "", lambda row: "", lambda row: list(row.invocation.config.partitions).index(row.partition.name)
)
_SHOWN = [*_PARTITION, *_TOTALS, *_NODE, *_HARDWARE]
NODE_FIELDS = FieldTable("node", _SHOWN)
SORT_KEYS = FieldTable("node", [*_SHOWN, _PLACE])
