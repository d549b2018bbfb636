"""What is stored about each resource. Its configuration is kept as the API's own structure, `view`."""

import bisect
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from pcs_emulator.api import models
from pcs_emulator.kernel.ids import Streams
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.kernel.timeline import Timer
from pcs_emulator.pcs.account import Image
from pcs_emulator.pcs.store.meter import Meter

DEFAULT_IDLE_SECONDS = 600
FAILED_TO_JOIN = "ResumeTimeout reached"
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
    timers: list[Timer] = field(default_factory=list)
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
    reason: str | None = None
    obstacle: str | None = None  # Why it last failed to launch or join. Slurm would not know.
    job_count: int = 0
    is_full: bool = False
    drained_for: str | None = None
    idle_timer: Timer | None = None
    pause: Timer | None = None  # Runs while it powers down.
    counted_as: str | None = None  # By the cluster's meter.

    @property
    def name(self) -> str:
        return f"{self.group.name}-{self.number}"

    @property
    def is_static(self) -> bool:
        return self.number <= self.group.view.scaling_configuration.min_instance_count

    @property
    def is_draining(self) -> bool:
        return self.drained_for is not None or bool(self.instance and self.instance.status == "PENDING_REPLACEMENT")

    @property
    def shown_reason(self) -> str | None:
        return self.drained_for or (self.instance.reason if self.instance and self.is_draining else self.reason)

    @property
    def explained_reason(self) -> str | None:
        return ": ".join(filter(None, [self.shown_reason, self.obstacle])) or None

    @property
    def states(self) -> list[str]:
        """Slurm's base state, then its flags."""
        busy = "ALLOCATED" if self.is_full else "MIXED"
        states = [busy if self.job_count else "IDLE", "CLOUD"]
        if self.is_draining:
            states.append("POWER_DOWN" if self.shown_reason == "SCHEDULER_REQUESTED" else "DRAIN")
        if self.instance:
            return states if self.instance.has_joined else [*states, "NOT_RESPONDING", "POWERING_UP"]
        if self.pause and self.reason == FAILED_TO_JOIN:
            return ["DOWN", *states[1:], "POWERED_DOWN"]
        if self.group.awaits_reservation:
            return [*states, "MAINTENANCE", "POWERED_DOWN"]
        has_failed_to_launch = self.reason and self.group.retry
        return [*states, "POWERING_DOWN" if self.pause or has_failed_to_launch else "POWERED_DOWN"]


class Workload(Protocol):
    """What the fleet tells a cluster's scheduler."""

    def node_changed(self, node: Node) -> None: ...

    def node_lost(self, node: Node, had_joined: bool) -> None:
        """Take every job off it."""

    @property
    def has_unfinished_jobs(self) -> bool: ...

    def can_get_further(self) -> bool:
        """Whether time alone would move a job on."""

    def cluster_changed(self) -> None:
        """The cluster, one of its groups or one of its queues has finished a transition."""


@dataclass(eq=False, kw_only=True)
class Group(Resource[models.ComputeNodeGroup]):
    noun = "compute node group"
    resource_type = "Compute Node Group ID"

    cluster: "Cluster"
    launch: Launch
    nodes: list[Node] = field(default_factory=list)
    nodes_made_from: object = None
    is_running: bool = False
    retry: Timer | None = None  # Runs after a launch has failed.
    failed_retries: int = 0
    lacks_a_part: bool = False  # Its last launch failed for something that was deleted.
    awaits_reservation: bool = False

    @property
    def scope(self) -> Scope:
        return self.cluster.region.scope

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
