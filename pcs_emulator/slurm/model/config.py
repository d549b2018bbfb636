"""What slurm.conf would say of a cluster: its settings, its nodes' hardware and its partitions."""

import functools
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from pcs_emulator.pcs.account import InstanceType
from pcs_emulator.pcs.rules import gres
from pcs_emulator.pcs.rules.custom_settings import options
from pcs_emulator.pcs.rules.quotas import MAX_JOBS
from pcs_emulator.pcs.store.records import DEFAULT_IDLE_SECONDS, Cluster, Group, Node, Queue
from pcs_emulator.pcs.store.state import State
from pcs_emulator.slurm.model import times
from pcs_emulator.slurm.model.releases import RELEASES

_UNKNOWN_TYPE = InstanceType("x86_64", 4, 2, 0, False, "", 8192)
_YES = ("yes", "true", "up", "1")
_USABLE_MEMORY_PERCENT = 95
_BUILT_IN_TRES = ("cpu", "mem", "energy", "node", "billing", "fs/disk", "vmem", "pages")
DYNAMIC_TRES_OFFSET = 1000
_KERNELS_NAMES = {"arm64": "aarch64"}


class Device(NamedTuple):
    """A node's generic resources of one name and type."""

    name: str
    type: str
    amount: int

    @property
    def label(self) -> str:
        return f"{self.name}:{self.type}" if self.type else self.name


@dataclass(frozen=True)
class Hardware:
    architecture: str
    cpus: int
    sockets: int
    memory: int  # In MB.
    reserved_memory: int
    devices: tuple[Device, ...]
    features: tuple[str, ...]
    weight: int

    @property
    def cores_per_socket(self) -> int:
        return max(1, self.cpus // self.sockets)


@dataclass(frozen=True)
class Partition:
    name: str
    hardware: dict[Group, Hardware]
    settings: dict[str, str]  # By lower-case name.
    max_minutes: int | None
    default_minutes: int | None
    node_count: int
    cpu_count: int

    @property
    def nodes(self) -> list[Node]:
        return [node for group in self.hardware for node in group.nodes]

    @property
    def first_node_memory(self) -> int:
        return next((hardware.memory for group, hardware in self.hardware.items() if group.nodes), 0)

    @functools.cached_property
    def is_exclusive(self) -> bool:
        if self.settings.get("oversubscribe", "").lower() == "exclusive":
            return True
        return self.settings.get("exclusive", "").lower() == "node"

    def admits(self, kind: str, name: str) -> bool:
        """`kind` is "accounts" or "qos". A list of those allowed makes the list of those denied void."""
        allowed = options(self.settings.get(f"allow{kind}", "all"))
        if "all" not in allowed:
            return name.lower() in allowed
        return name.lower() not in options(self.settings.get(f"deny{kind}", "-"))


class Config:
    def __init__(self, state: State, cluster: Cluster) -> None:
        self.cluster_name = cluster.name
        self.address = cluster.interface.address
        self.release = RELEASES[cluster.view.scheduler.version]
        self.settings = _settings(cluster.view)

        self.hardware = {group: _hardware(state, group) for group in cluster.groups if group.nodes_made_from}
        self.nodes = {node.name: node for group in self.hardware for node in group.nodes}
        queues = [queue for queue in cluster.queues if queue.status not in ("CREATING", "CREATE_FAILED")]
        self.partitions = {queue.name: self._partition(queue) for queue in queues}
        defaults = [name for name, partition in self.partitions.items() if is_on(partition.settings, "default")]
        self.default_partition = defaults[-1] if defaults else None

        self.max_jobs = MAX_JOBS[cluster.view.size]
        self.max_array_size = self._number("MaxArraySize", self.max_jobs)
        self.first_job_id = self._number("FirstJobId", 1)
        self.min_job_age = self._number("MinJobAge", 300)
        self.kill_wait = self._number("KillWait", 30)
        self.default_memory_per_cpu = self._number("DefMemPerCPU", 0)
        selection = self._options("SelectTypeParameters")
        self.counts_memory = any("memory" in option for option in selection)
        self.selection_unit = "CORE" if selection & {"cr_core", "cr_core_memory"} else "CPU"
        self.enforces_limits = bool(self._options("EnforcePartLimits") & {"all", "any", *_YES})
        self.enforces_limits_of_all = "all" in self._options("EnforcePartLimits")
        self.hides_jobs = "jobs" in self._options("PrivateData")
        self.requeues = is_on(self.settings, "jobrequeue", default="1")
        delay = re.search(r"requeue_delay=([0-9]{1,9})", self.settings.get("schedulerparameters", ""))
        self.requeue_seconds = int(delay[1]) if delay else self.release.requeue_seconds
        self.licenses = dict(_license(entry) for entry in sorted(self._options("Licenses")))
        slurm = cluster.view.slurm_configuration
        self.idle_seconds = (slurm and slurm.scale_down_idle_time_in_seconds) or DEFAULT_IDLE_SECONDS

        accounting = slurm and slurm.accounting
        self.has_accounting = bool(accounting and accounting.mode == "STANDARD")
        self.purge_days = (accounting.default_purge_time_in_days or -1) if accounting else -1
        self.enforced = self._options("AccountingStorageEnforce") if self.has_accounting else set()
        self.stored = self._options("AccountingStoreFlags")
        added_tres = sorted(self._options("AccountingStorageTRES").difference(_BUILT_IN_TRES))
        numbered = [*enumerate(_BUILT_IN_TRES, 1), *enumerate(added_tres, DYNAMIC_TRES_OFFSET + 1)]
        self.tres_ids = {name: number for number, name in numbered}
        self.tracks_wckeys = self.has_accounting and is_on(self.settings, "trackwckey")

    def _number(self, name: str, default: int) -> int:
        text = self.settings.get(name.lower(), "")
        return int(text) if re.fullmatch("[0-9]{1,18}", text) else default

    def _options(self, name: str) -> set[str]:
        return options(self.settings.get(name.lower(), "")) - {""}

    def _partition(self, queue: Queue) -> Partition:
        ids = {entry.compute_node_group_id for entry in queue.view.compute_node_group_configurations}
        members = {group: hardware for group, hardware in self.hardware.items() if group.id in ids}
        settings = _settings(queue.view)
        return Partition(
            name=queue.name,
            hardware=members,
            settings=settings,
            max_minutes=times.minutes(settings.get("maxtime", "")),
            default_minutes=times.minutes(settings.get("defaulttime", "")),
            node_count=sum(len(group.nodes) for group in members),
            cpu_count=sum(len(group.nodes) * hardware.cpus for group, hardware in members.items()),
        )


def _settings(view: Any) -> dict[str, str]:
    listed = getattr(view.slurm_configuration, "slurm_custom_settings", None) or ()
    return {setting.parameter_name.lower(): setting.parameter_value for setting in listed}


def is_on(settings: dict[str, str], name: str, default: str = "") -> bool:
    return settings.get(name, default).lower() in _YES


def _license(entry: str) -> tuple[str, int]:
    name, _, count = entry.partition(":")
    return name, int(count) if re.fullmatch("[0-9]{1,9}", count) else 1


def _listed(settings: dict[str, str], name: str) -> list[str]:
    return [entry for entry in settings.get(name, "").replace(" ", "").split(",") if entry]


def _hardware(state: State, group: Group) -> Hardware:
    names = [config.instance_type or "" for config in group.view.instance_configs]
    types = [state.account.instance_type(name) or _UNKNOWN_TYPE for name in names]
    first = types[0]
    settings = _settings(group.view)
    cores = min(kind.cores for kind in types)
    usable_memory = min(kind.memory_mib for kind in types) * _USABLE_MEMORY_PERCENT // 100
    devices = [Device(*gres.parse(entry)) for entry in _listed(settings, "gres")]
    if first.gpus and not any(device.name == "gpu" for device in devices):
        devices.insert(0, Device("gpu", first.gpu_name, first.gpus))
    features = [group.name, *(["gpu"] if first.gpus else []), *_listed(settings, "features")]
    return Hardware(
        architecture=_KERNELS_NAMES.get(first.architecture, first.architecture),
        cpus=cores,
        sockets=min(cores, int(settings.get("sockets", cores))),
        memory=int(settings.get("realmemory", usable_memory)),
        reserved_memory=int(settings.get("memspeclimit", 0)),
        devices=tuple(devices),
        features=tuple(dict.fromkeys(features)),
        weight=int(settings.get("weight", 1)),
    )
