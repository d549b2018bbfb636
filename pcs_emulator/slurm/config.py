"""What slurm.conf would say of a cluster: its settings, its nodes' hardware and its partitions."""

import re
from dataclasses import dataclass
from typing import Any

from pcs_emulator.pcs.account import InstanceType
from pcs_emulator.pcs.rules import gres
from pcs_emulator.pcs.rules.custom_settings import options
from pcs_emulator.pcs.rules.quotas import MAX_JOBS
from pcs_emulator.pcs.store.records import Cluster, Group, Node, Queue
from pcs_emulator.pcs.store.state import State

_UNKNOWN_TYPE = InstanceType("x86_64", 4, 2, 0, False, "", 8192)
_YES = ("yes", "true", "up", "1")


@dataclass(frozen=True)
class Hardware:
    cpus: int
    sockets: int
    memory: int  # In MB.
    reserved_memory: int
    gres: tuple[tuple[str, str, int], ...]  # Name, type and count.
    features: tuple[str, ...]
    weight: int


@dataclass(frozen=True)
class Partition:
    name: str
    groups: list[Group]
    settings: dict[str, str]  # By lower-case name.
    max_minutes: int | None
    default_minutes: int | None
    node_count: int
    cpu_count: int

    @property
    def is_exclusive(self) -> bool:
        return (
            self.settings.get("oversubscribe", "").lower() == "exclusive"
            or self.settings.get("exclusive", "").lower() == "node"
        )

    def admits(self, kind: str, name: str) -> bool:
        """`kind` is "accounts" or "qos". A list of those allowed makes the list of those denied void."""
        allowed = options(self.settings.get(f"allow{kind}", "all"))
        return (
            name.lower() not in options(self.settings.get(f"deny{kind}", "-"))
            if "all" in allowed
            else name.lower() in allowed
        )


def _settings(view: Any, member: str = "slurm_custom_settings") -> dict[str, str]:
    listed = getattr(view.slurm_configuration, member, None) or ()
    return {each.parameter_name.lower(): each.parameter_value for each in listed}


def minutes(text: str | None) -> int | None:
    """Of a Slurm time, rounded up. None if there is no limit."""
    if not (match := re.fullmatch(r"(?:(\d{1,9})-)?(\d{1,9}(?::\d{1,9}){0,2})", text or "")):
        return None
    parts = [int(part) for part in match[2].split(":")]
    units = (3600, 60, 1) if match[1] or len(parts) == 3 else (60, 1)
    return -(-(int(match[1] or 0) * 86_400 + sum(part * unit for part, unit in zip(parts, units, strict=False))) // 60)


class Config:
    def __init__(self, state: State, cluster: Cluster) -> None:
        self.settings, self.version = _settings(cluster.view), cluster.view.scheduler.version
        self.hardware = {group: _hardware(state, group) for group in cluster.groups if group.nodes_made_from}
        self.nodes: dict[str, Node] = {node.name: node for group in self.hardware for node in group.nodes}
        queues = [queue for queue in cluster.queues if queue.status not in ("CREATING", "CREATE_FAILED")]
        self.partitions = {queue.name: self._partition(queue) for queue in queues}
        defaults = [name for name, each in self.partitions.items() if each.settings.get("default", "").lower() in _YES]
        self.default_partition = defaults[-1] if defaults else None
        self.max_jobs = MAX_JOBS[cluster.view.size]
        self.max_array_size = self.number("MaxArraySize", self.max_jobs)
        self.counts_memory = any("memory" in option for option in self.options("SelectTypeParameters"))
        self.enforces_limits = bool(self.options("EnforcePartLimits") & {"all", "any", *_YES})
        self.requeues = self.settings.get("jobrequeue", "1").lower() in _YES
        delay = re.search(r"requeue_delay=(\d{1,9})", self.settings.get("schedulerparameters", ""))
        self.requeue_seconds = int(delay[1]) if delay else 5 if self.version >= "25.11" else 70
        accounting = cluster.view.slurm_configuration and cluster.view.slurm_configuration.accounting
        self.has_accounting = bool(accounting and accounting.mode == "STANDARD")
        self.purge_days = (accounting.default_purge_time_in_days or -1) if accounting else -1
        self.enforced = self.options("AccountingStorageEnforce") if self.has_accounting else set()

    def number(self, name: str, default: int) -> int:
        text = self.settings.get(name.lower(), "")
        return int(text) if re.fullmatch("[0-9]{1,18}", text) else default

    def options(self, name: str) -> set[str]:
        return options(self.settings.get(name.lower(), "")) - {""}

    def _partition(self, queue: Queue) -> Partition:
        ids = {entry.compute_node_group_id for entry in queue.view.compute_node_group_configurations}
        groups, settings = [group for group in self.hardware if group.id in ids], _settings(queue.view)
        return Partition(
            queue.name,
            groups,
            settings,
            minutes(settings.get("maxtime")),
            minutes(settings.get("defaulttime")),
            sum(len(group.nodes) for group in groups),
            sum(len(group.nodes) * self.hardware[group].cpus for group in groups),
        )


def _hardware(state: State, group: Group) -> Hardware:
    types = [
        state.account.instance_type(each.instance_type or "") or _UNKNOWN_TYPE for each in group.view.instance_configs
    ]
    settings, first, cores = _settings(group.view), types[0], min(each.cores for each in types)
    resources = [("gpu", first.gpu_name, first.gpus)] if first.gpus else []
    if listed := [gres.parse(entry) for entry in settings.get("gres", "").replace(" ", "").split(",") if entry]:
        resources = [each for each in resources if all(each[0] != name for name, _, _ in listed)] + listed
    features = [group.name, *(["gpu"] if first.gpus else []), *settings.get("features", "").replace(" ", "").split(",")]
    return Hardware(
        cores,
        int(settings.get("sockets", cores)),
        int(settings.get("realmemory", min(each.memory_mib for each in types) * 95 // 100)),
        int(settings.get("memspeclimit", 0)),
        tuple(resources),
        tuple(dict.fromkeys(filter(None, features))),
        int(settings.get("weight", 1)),
    )
