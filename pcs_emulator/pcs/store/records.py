"""What is stored about each resource. Its configuration is kept as the API's own structure, `view`."""

import bisect
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, ClassVar, Generic, Literal, NamedTuple, Protocol, TypeVar

from pcs_emulator.api import models
from pcs_emulator.kernel.ids import Streams
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.kernel.timeline import Timer
from pcs_emulator.pcs.account import Image
from pcs_emulator.pcs.store import phases
from pcs_emulator.pcs.store.meter import Meter
from pcs_emulator.pcs.store.phases import Phase

DEFAULT_IDLE_SECONDS = 600
V = TypeVar("V", models.Cluster, models.ComputeNodeGroup, models.Queue)


@dataclass(slots=True)
class Pending(Generic[V]):
    """A transition under way: the status that it ends in, and the configuration that it brings."""

    ends_in: str
    timer: Timer
    view: V | None


@dataclass(eq=False, kw_only=True)
class Resource(Generic[V]):
    noun: ClassVar[str]
    resource_type: ClassVar[str]

    view: V
    tags: dict[str, str]
    pending: Pending[V] | None = None
    watchers: list[Callable[[], None]] = field(default_factory=list)
    position: int = 0
    is_deleted: bool = False

    @property
    def id(self) -> str:
        return self.view.id

    @property
    def name(self) -> str:
        return self.view.name

    @property
    def status(self) -> str:
        return self.view.status

    @property
    def views(self) -> list[V]:
        """The configuration in force and, during an update, the one to come."""
        return [self.view, self.pending.view] if self.pending and self.pending.view else [self.view]


R = TypeVar("R", bound=Resource[Any])


class Collection(Generic[R]):
    """Resources in order of creation. Positions are never reused, so a page token stays exact."""

    def __init__(self) -> None:
        self._by_id_and_name: dict[str, R] = {}  # No name can start with "pcs_", so the two never collide.
        self.ordered: list[R] = []
        self._positions = itertools.count(1)

    def __len__(self) -> int:
        return len(self.ordered)

    def __iter__(self) -> Iterator[R]:
        return iter(self.ordered)

    def get(self, identifier: str) -> R | None:
        return self._by_id_and_name.get(identifier)

    def add(self, resource: R) -> None:
        resource.position = next(self._positions)
        self._by_id_and_name.update({resource.id: resource, resource.name: resource})
        self.ordered.append(resource)

    def remove(self, resource: R) -> None:
        resource.is_deleted = True
        del self._by_id_and_name[resource.id], self._by_id_and_name[resource.name]
        del self.ordered[bisect.bisect_left(self.ordered, resource.position, key=attrgetter("position"))]


@dataclass(frozen=True, slots=True)
class Secret:
    name: str
    arn: str
    version: str
    value: str = field(repr=False)
    created: float


@dataclass(frozen=True, slots=True)
class Interface:
    id: str
    subnet_id: str
    security_group_ids: list[str]
    address: str
    ipv6_address: str | None


@dataclass(frozen=True)
class Launch:
    """What a group's instances are made from, once its launch template is taken into account."""

    image_id: str | None
    security_group_ids: tuple[str, ...]
    key_name: str | None
    tags: dict[str, str]
    template: dict[str, Any] = field(default_factory=dict)  # In EC2's names.
    reservation_id: str | None = None
    has_user_data: bool = False
    image: Image | None = None  # None if it was taken on trust.

    @property
    def primary_group_ids(self) -> Sequence[str]:
        """Those of the first interface, which has the default route."""
        cards = self.template.get("NetworkInterfaces") or [{}]
        first = min(cards, key=lambda card: (card.get("NetworkCardIndex", 0), card.get("DeviceIndex", 0)))
        return first.get("Groups") or self.security_group_ids

    @property
    def placement_group(self) -> str | None:
        placement: dict[str, str] = self.template.get("Placement", {})
        return placement.get("GroupName") or placement.get("GroupId")


@dataclass(eq=False, slots=True)
class Instance:
    id: str
    node: "Node"
    type: str
    subnet_id: str
    addresses: list[str]  # One for each interface that takes one.
    launched_at: float
    view: models.ComputeNodeGroup  # The group's, at the launch.
    launch: Launch
    status: str = ""  # With `reason`, as in the scaling log.
    reason: str = ""
    has_joined: bool = False
    is_unused: bool = False  # It was launched for jobs, and none has run on it.
    timers: list[Timer] = field(default_factory=list)
    boot: Timer | None = None  # Until it joins, or is given up.
    fails_to_boot: bool = False  # As a test asked.
    ended_at: float | None = None
    was_reclaimed: bool = False
    is_forgotten: bool = False

    @property
    def group(self) -> "Group":
        return self.node.group


@dataclass(eq=False, slots=True)
class Node:
    """A node of Slurm's. It exists whether or not an instance stands behind it."""

    group: "Group"
    number: int
    instance: Instance | None = None
    phase: Phase | None = None
    phase_timer: Timer | None = None
    mark: Literal["DOWN", "DRAIN", "FAIL"] | None = None  # An administrator's. It stays until one takes it back.
    reason: str | None = None
    reason_set_by: str | None = None  # None until a reason is first set or cleared.
    reason_set_at: float | None = None
    obstacle: str | None = None  # Why it last failed to launch or join. Slurm would not know.
    job_count: int = 0
    completing_count: int = 0  # Jobs that have ended, and are still being cleared away.
    is_full: bool = False
    joined_at: float | None = None  # The last time.
    last_busy_at: float | None = None
    idle_timer: Timer | None = None
    counted_as: str | None = None  # By the cluster's meter.

    @property
    def name(self) -> str:
        return f"{self.group.name}-{self.number}"

    @property
    def is_static(self) -> bool:
        return self.number <= self.group.view.scaling_configuration.min_instance_count

    @property
    def is_busy(self) -> bool:
        return bool(self.job_count or self.completing_count)

    @property
    def is_up(self) -> bool:
        return bool(self.instance and self.instance.has_joined)

    @property
    def can_power_up(self) -> bool:
        if self.instance or self.phase in phases.KEEPING_JOBS:
            return False
        return self.group.is_running and not self.group.awaits_reservation

    @property
    def replacement_reason(self) -> str | None:
        """Why its instance ends once its jobs have, if it does."""
        is_pending = self.instance and self.instance.status == "PENDING_REPLACEMENT"
        return self.instance.reason if self.instance and is_pending else None

    @property
    def is_draining(self) -> bool:
        return bool(self.mark or self.replacement_reason)

    @property
    def is_out_of_service(self) -> bool:
        return self.is_draining or self.phase not in (None, Phase.ASKED_FOR)

    @property
    def shown_reason(self) -> str | None:
        if self.mark or self.replacement_reason in (None, "SCHEDULER_REQUESTED"):
            return self.reason
        return self.replacement_reason

    @property
    def explained_reason(self) -> str | None:
        return ": ".join(filter(None, [self.shown_reason, self.obstacle])) or None

    def explain(self, reason: str | None, user: str = "", time: float | None = None) -> None:
        self.reason = reason
        self.reason_set_by = user
        self.reason_set_at = time

    @property
    def states(self) -> list[str]:
        """Slurm's base state, then its flags."""
        flags = {"CLOUD", *self._power_flags}
        if self.mark:
            flags.add(self.mark)
        if self.completing_count:
            flags.add("COMPLETING")
        if self.replacement_reason:
            flags.add("POWER_DOWN" if self.replacement_reason == "SCHEDULER_REQUESTED" else "DRAIN")
        return [self._base_state, *(flag for flag in phases.ORDER if flag in flags)]

    @property
    def _base_state(self) -> str:
        if self.mark == "DOWN" or self.phase in phases.DOWN:
            return "DOWN"
        if not self.job_count:
            return "IDLE"
        return "ALLOCATED" if self.is_full else "MIXED"

    @property
    def _power_flags(self) -> tuple[str, ...]:
        if self.phase:
            return phases.FLAGS[self.phase]
        if self.instance:
            return () if self.instance.has_joined else ("NOT_RESPONDING", "POWERING_UP")
        if self.group.awaits_reservation:
            return ("MAINTENANCE", "POWERED_DOWN")
        has_failed_to_launch = self.reason and self.group.retry
        return ("POWERING_DOWN",) if has_failed_to_launch else ("POWERED_DOWN",)


class Workload(Protocol):
    """What the fleet tells a cluster's scheduler."""

    def node_changed(self, node: Node) -> None: ...

    def node_fell_silent(self, node: Node) -> None:
        """Its jobs get no further, though Slurm does not know that yet."""

    def node_lost(self, node: Node, has_timed_out: bool) -> None:
        """Take every job off it. Slurm has waited for it in vain, or else was told to."""

    def group_can_launch(self, group: "Group") -> None: ...

    def cluster_changed(self) -> None:
        """The cluster, one of its groups or one of its queues has finished a transition."""

    @property
    def has_unfinished_jobs(self) -> bool: ...

    def can_get_further(self) -> bool:
        """Whether time alone would move a job on."""

    def settling_ended(self) -> None: ...


class Retry(NamedTuple):
    timer: Timer
    action: Callable[[], None]


@dataclass(eq=False, kw_only=True)
class Group(Resource[models.ComputeNodeGroup]):
    noun = "compute node group"
    resource_type = "Compute Node Group ID"

    cluster: "Cluster"
    launch: Launch
    nodes: list[Node] = field(default_factory=list)
    nodes_made_from: object = None
    is_running: bool = False
    nodes_in_a_phase: int = 0
    retry: Retry | None = None  # Set after a launch has failed.
    failed_retries: int = 0
    unlaunched: list[int] = field(default_factory=list)  # A heap of the static nodes' numbers that wait for it.
    futile_wakes: int = 0  # Since its wait last ran out, how often instances that ended unused have woken it.
    keeps_failing_to_join: bool = False  # Its last boot failed, for a cause that will last.
    lacks_a_part: bool = False  # Its last launch failed for something that was deleted.
    awaits_reservation: bool = False

    @property
    def scope(self) -> Scope:
        return self.cluster.region.scope

    @property
    def may_launch(self) -> bool:
        return self.is_running and not self.retry

    @property
    def idle_seconds(self) -> int:
        configurations = (self.view.slurm_configuration, self.cluster.view.slurm_configuration)
        times = (slurm.scale_down_idle_time_in_seconds for slurm in configurations if slurm)
        return next((time for time in times if time is not None), DEFAULT_IDLE_SECONDS)

    @property
    def instances(self) -> list[Instance]:
        return [node.instance for node in self.nodes if node.instance]


@dataclass(eq=False, kw_only=True)
class Queue(Resource[models.Queue]):
    noun = "queue"
    resource_type = "Queue ID"

    cluster: "Cluster"

    def uses(self, group_id: str) -> bool:
        entries = (entry for view in self.views for entry in view.compute_node_group_configurations)
        return any(entry.compute_node_group_id == group_id for entry in entries)


@dataclass(eq=False, kw_only=True)
class Cluster(Resource[models.Cluster]):
    noun = "cluster"
    resource_type = "Cluster ID"

    region: "Region"
    streams: Streams
    secret: Secret
    interface: Interface
    meter: Meter
    groups: Collection[Group] = field(default_factory=Collection)
    queues: Collection[Queue] = field(default_factory=Collection)
    suspended_for_version: str | None = None
    workload: Workload | None = None  # From its first job on.

    @property
    def cluster(self) -> "Cluster":
        return self

    @property
    def children(self) -> list[Group | Queue]:
        return [*self.groups, *self.queues]


AnyResource = Cluster | Group | Queue


@dataclass(eq=False)
class Region:
    """One region of one account."""

    scope: Scope
    clusters: Collection[Cluster] = field(default_factory=Collection)
    creating: set[Cluster] = field(default_factory=set)

    def resources(self) -> Iterator[AnyResource]:
        for cluster in self.clusters:
            yield cluster
            yield from cluster.children

    def by_arn(self, arn: str) -> AnyResource | None:
        path = arn.split("/")
        cluster = self.clusters.get(path[1]) if len(path) > 1 else None
        candidates = [cluster, cluster.groups.get(path[-1]), cluster.queues.get(path[-1])] if cluster else []
        return next((found for found in candidates if found and found.view.arn == arn), None)
