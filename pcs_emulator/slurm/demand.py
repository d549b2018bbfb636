"""What a job asks of its nodes."""

import re
from typing import NamedTuple

from pcs_emulator.slurm import hostlist
from pcs_emulator.slurm.config import Config
from pcs_emulator.slurm.description import Members
from pcs_emulator.slurm.errors import Code, SlurmError

_TRES = re.compile(r"gres[/:]([\w-]+)(?::([\w.-]*[A-Za-z][\w.-]*))?(?:[:=]([0-9]{1,9}))?")
_UNITS = {"tres_per_node": "node", "tres_per_socket": "node", "tres_per_task": "task", "tres_per_job": "job"}


class Gres(NamedTuple):
    name: str
    type: str
    count_each: int
    per: str  # node, task or job


class Demand(NamedTuple):
    """Jobs with equal demands wait in one line, so that one refusal settles them all."""

    min_nodes: int
    max_nodes: int | None
    tasks: int | None
    cpus_per_task: int
    tasks_per_node: int | None
    cpus_per_node: int
    memory_per_node: int | None  # 0 stands for all of it.
    memory_per_cpu: int | None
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


def read(given: Members, config: Config) -> Demand:
    def positive(name: str) -> int | None:
        return value if (value := given.get(name, 0)) > 0 else None

    least, most = positive("minimum_nodes"), positive("maximum_nodes")
    if given.get("nodes"):
        if not (match := re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", given["nodes"].strip())):
            raise SlurmError(Code.NODE_COUNT)
        least, most = int(match[1]), int(match[2] or match[1])
    required, excluded = (
        frozenset(hostlist.expand(given.get(f"{kind}_nodes", ""))) for kind in ("required", "excluded")
    )
    if any(name not in config.nodes for name in required | excluded):
        raise SlurmError(Code.NODE_NAME)
    tasks, per_node, cpus_per_task = positive("tasks"), positive("tasks_per_node"), positive("cpus_per_task") or 1
    if not tasks and (cpus := positive("minimum_cpus")):
        tasks = -(-cpus // cpus_per_task)
    least = max(least or 1, len(required), -(-tasks // per_node) if tasks and per_node else 1)
    if most is not None and most < least:
        raise SlurmError(Code.NODE_COUNT)
    per_cpu, memory = (
        positive("memory_per_cpu"),
        max(0, given["memory_per_node"]) if "memory_per_node" in given else None,
    )
    if memory is None and not per_cpu:
        per_cpu = config.number("DefMemPerCPU", 0) or None
    return Demand(
        least,
        most,
        tasks,
        cpus_per_task,
        per_node,
        positive("minimum_cpus_per_node") or 1,
        None if per_cpu and not memory else memory or 0,
        None if memory else per_cpu,
        tuple(each for name, per in _UNITS.items() if name in given for each in _gres(given[name], per, config)),
        "none" in given.get("shared", ()),
        _features(given.get("constraints", "")),
        required,
        excluded,
    )


def _gres(text: str, per: str, config: Config) -> list[Gres]:
    known, found = {"gpu"} | {name for each in config.hardware.values() for name, _, _ in each.gres}, []
    for entry in (entry for entry in text.split(",") if entry and not entry.startswith("cpu=")):
        if not (len(entry) < 200 and (match := _TRES.fullmatch(entry))):
            raise SlurmError(Code.GRES if entry.startswith("gres") else Code.TRES)
        if match[1] not in known:
            raise SlurmError(Code.GRES)
        found.append(Gres(match[1], (match[2] or "").lower(), int(match[3] or 1), per))
    return [each for each in found if each.count_each]


def _features(constraints: str) -> tuple[frozenset[str], ...]:
    """Read from left to right, as Slurm does. Brackets and counts are left out of account."""
    first, *rest = re.split(r"([&|,])", re.sub(r"[][() ]|\*[0-9]+", "", constraints))
    choices = [frozenset([first])] if first else []
    for operator, feature in zip(rest[:200:2], rest[1::2], strict=False):
        choices = [*choices, frozenset([feature])] if operator == "|" else [each | {feature} for each in choices]
    return tuple(choices)
