"""What a job asks of its nodes."""

import re
from typing import NamedTuple

from pcs_emulator.kernel.values import divide_up
from pcs_emulator.slurm.model import hostlist
from pcs_emulator.slurm.model.config import Config, Device, Partition
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.spec import JobSpec
from pcs_emulator.slurm.model.states import Reason

_GRES = re.compile(r"gres[/:]([\w-]+)(?::([\w.-]*[A-Za-z][\w.-]*))?(?:[:=]([0-9]{1,9}))?")
_LONGEST_GRES = 200
_MOST_FEATURES = 100


class Gres(NamedTuple):
    name: str
    type: str
    amount: int
    per: str  # node, task or job

    def is_met_by(self, device: Device) -> bool:
        return device.name == self.name and self.type in ("", device.type.lower())


class Demand(NamedTuple):
    min_nodes: int
    max_nodes: int | None
    tasks: int | None
    cpus_per_task: int
    tasks_per_node: int | None
    cpus_per_node: int
    memory: int  # In MB. 0 is all of a node's.
    is_memory_per_cpu: bool
    gres: tuple[Gres, ...]
    is_exclusive: bool
    features: tuple[frozenset[str], ...]  # Any one of these sets will do.
    required: frozenset[str]
    excluded: frozenset[str]

    @property
    def least_tasks(self) -> int:
        return max(self.min_nodes, self.tasks or self.min_nodes * (self.tasks_per_node or 1))

    @property
    def cpus(self) -> int:
        return max(self.least_tasks * self.cpus_per_task, self.min_nodes * self.cpus_per_node)

    @property
    def memory_per_cpu(self) -> int | None:
        return self.memory if self.is_memory_per_cpu else None

    @property
    def memory_per_node(self) -> int | None:
        return None if self.is_memory_per_cpu else self.memory


def broken_limit(demand: Demand, time_limit: int | None, partition: Partition) -> Reason | None:
    if demand.cpus > partition.cpu_count:
        return Reason.PARTITION_CONFIG
    if demand.min_nodes > partition.node_count:
        return Reason.PARTITION_NODE_LIMIT
    if partition.max_minutes is not None and (time_limit is None or time_limit > partition.max_minutes):
        return Reason.PARTITION_TIME_LIMIT
    return None


def demand_of(spec: JobSpec, config: Config) -> Demand:
    required = _nodes(spec.required_nodes, config)
    excluded = _nodes(spec.excluded_nodes, config)
    if spec.max_nodes and spec.max_nodes < len(required):  # The list is then one to choose from.
        excluded |= config.nodes.keys() - required
        required = frozenset()
    cpus_per_task = spec.cpus_per_task or 1
    tasks = spec.tasks or (spec.min_cpus and divide_up(spec.min_cpus, cpus_per_task))
    min_nodes = max(spec.min_nodes or 1, len(required))
    if tasks and spec.tasks_per_node:
        min_nodes = max(min_nodes, divide_up(tasks, spec.tasks_per_node))
    if spec.max_nodes and spec.max_nodes < min_nodes:
        raise SlurmError(Code.NODE_COUNT)
    memory_per_cpu = 0 if spec.memory_per_node else spec.memory_per_cpu
    if spec.memory_per_node is None and not memory_per_cpu:
        memory_per_cpu = config.default_memory_per_cpu
    return Demand(
        min_nodes=min_nodes,
        max_nodes=spec.max_nodes or None,
        tasks=tasks or None,
        cpus_per_task=cpus_per_task,
        tasks_per_node=spec.tasks_per_node or None,
        cpus_per_node=spec.cpus_per_node or 1,
        memory=memory_per_cpu or spec.memory_per_node or 0,
        is_memory_per_cpu=bool(memory_per_cpu),
        gres=(
            *_gres(spec.tres_per_node, "node", config),
            *_gres(spec.tres_per_socket, "node", config),
            *_gres(spec.tres_per_task, "task", config),
            *_gres(spec.tres_per_job, "job", config),
        ),
        is_exclusive=spec.sharing == "none",
        features=_features(spec.constraints),
        required=required,
        excluded=excluded,
    )


def _nodes(text: str | None, config: Config) -> frozenset[str]:
    names = frozenset(hostlist.expand(text) if text else ())
    if not names <= config.nodes.keys():
        raise SlurmError(Code.NODE_NAME)
    return names


def _gres(text: str | None, per: str, config: Config) -> list[Gres]:
    if not text:
        return []
    known = {"gpu"} | {device.name for hardware in config.hardware.values() for device in hardware.devices}
    found = []
    for entry in text.split(","):
        if not entry or entry.startswith("cpu="):
            continue
        match = _GRES.fullmatch(entry) if len(entry) < _LONGEST_GRES else None
        if not match:
            raise SlurmError(Code.GRES if entry.startswith("gres") else Code.TRES)
        if match[1] not in known:
            raise SlurmError(Code.GRES)
        found.append(Gres(match[1], (match[2] or "").lower(), int(match[3] or 1), per))
    return [gres for gres in found if gres.amount]


def _features(constraints: str | None) -> tuple[frozenset[str], ...]:
    """Read from left to right. Brackets and counts are left out of account."""
    if not constraints:
        return ()
    first, *rest = re.split(r"([&|,])", re.sub(r"[][() ]|\*[0-9]+", "", constraints))
    if len(rest) > 2 * _MOST_FEATURES:
        raise SlurmError(Code.FEATURE, f"The emulator takes {_MOST_FEATURES} features")
    choices = [frozenset([first])] if first else []
    for operator, feature in zip(rest[::2], rest[1::2], strict=True):
        if operator == "|":
            choices.append(frozenset([feature]))
        else:
            choices = [choice | {feature} for choice in choices]
    return tuple(choices)
