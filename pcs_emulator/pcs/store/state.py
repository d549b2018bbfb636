"""Everything that PCS holds, and the part of it that one call sees."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from pcs_emulator.api.errors import AccessDeniedException, ConflictException, ResourceNotFoundException
from pcs_emulator.api.shape import Shape
from pcs_emulator.calls.faults import Failure, Faults
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.ids import Ids, Streams
from pcs_emulator.kernel.journal import Journal
from pcs_emulator.kernel.paging import Pager
from pcs_emulator.kernel.scope import Caller, Scope
from pcs_emulator.kernel.settings import Settings
from pcs_emulator.kernel.timeline import Timeline, Timer, iso8601
from pcs_emulator.kernel.unchecked import Ledger
from pcs_emulator.pcs.account import Account
from pcs_emulator.pcs.store.capacity import Capacity, FailingBoots
from pcs_emulator.pcs.store.facts import Fact
from pcs_emulator.pcs.store.meter import MAX_ENDED, Meter
from pcs_emulator.pcs.store.records import AnyResource, Cluster, Collection, Instance, Node, R, Region
from pcs_emulator.pcs.store.tokens import ClientTokens

MOMENT_SECONDS = 0.5  # What Slurm takes to act on a change.
_SCALED_SECONDS = {"instant": 0, "fast": 1}


class State:
    def __init__(
        self, settings: Settings, account: Account, unchecked: Ledger, endpoint_url: Callable[[], str]
    ) -> None:
        self.settings = settings
        self.account = account
        self.unchecked = unchecked
        self.endpoint_url = endpoint_url
        self.timeline = Timeline(manual=settings.timing == "manual")
        self.journal: Journal[Fact] = Journal()
        self.streams = Streams(settings.seed)
        self.regions: dict[Scope, Region] = {}
        self.instances: dict[str, Instance] = {}
        self.hindered: dict[Instance, Timer] = {}  # Those that cannot join as things stand, with their end.
        self.controller_addresses: set[str] = set()  # Also of clusters that are gone.
        self.capacity = Capacity()
        self.meters: dict[tuple[Scope, str], Meter] = {}  # By cluster id. They outlive their clusters.
        self._ended_meters: deque[tuple[Scope, str]] = deque()
        self.failures: Faults[Failure] = Faults()
        self.failing_boots: dict[str, FailingBoots] = {}  # By a group's name, id or ARN.
        self.job_settlers = 0  # How many calls of `settle(jobs=True)` are under way.
        self.static_failures_while_settling = 0
        self.after_settling: dict[Node, Callable[[], None]] = {}  # What starts each paused boot loop again.
        self.client_tokens = ClientTokens()
        self.pager = Pager(self.timeline)

    def region(self, scope: Scope) -> Region:
        """A region is stored from its first cluster on, so that reading leaves nothing behind."""
        return self.regions.get(scope) or Region(scope)

    def clusters(self) -> Iterator[Cluster]:
        return (cluster for region in self.regions.values() for cluster in region.clusters)

    def resources(self) -> Iterator[AnyResource]:
        return (resource for region in self.regions.values() for resource in region.resources())

    def by_arn(self, arn: str) -> AnyResource | None:
        parts = Arn.parse(arn)
        return self.region(Scope(parts.account, parts.region)).by_arn(arn)

    @property
    def has_jobs_under_way(self) -> bool:
        return any(cluster.workload and cluster.workload.can_get_further() for cluster in self.clusters())

    def end_meter(self, cluster: Cluster) -> None:
        cluster.meter.end = self.timeline.now
        self._ended_meters.append((cluster.region.scope, cluster.id))
        if len(self._ended_meters) > MAX_ENDED:
            self.meters.pop(self._ended_meters.popleft(), None)

    @contextmanager
    def settling_jobs(self) -> Iterator[None]:
        self.job_settlers += 1
        try:
            yield
        finally:
            self.job_settlers -= 1
            self.static_failures_while_settling = 0
            for start_again in self.after_settling.values():
                start_again()
            self.after_settling.clear()
            for cluster in self.clusters():
                if cluster.workload:
                    cluster.workload.settling_ended()

    @property
    def is_scaled(self) -> bool:
        return self.settings.timing in _SCALED_SECONDS

    def duration(self, realistic_seconds: float) -> float:
        return _SCALED_SECONDS.get(self.settings.timing, realistic_seconds)

    def passing(self, realistic_seconds: float) -> float:
        """Of a state that only says that Slurm has yet to act. A second for each would slow every job down."""
        return 0 if self.is_scaled else realistic_seconds


@dataclass(slots=True)
class Context:
    state: State
    caller: Caller
    region: Region
    operation: str
    request: Shape | None = None

    @property
    def scope(self) -> Scope:
        return self.caller.scope

    @property
    def timestamp(self) -> str:
        return iso8601(self.state.timeline.now)

    def cluster(self, identifier: str) -> Cluster:
        return find(self.region.clusters, Cluster, identifier)

    def denied(self, resource: str, action: str = "") -> AccessDeniedException:
        action = action or f"pcs:{self.operation}"
        return AccessDeniedException(
            f"User: {self.caller.arn} is not authorized to perform: {action} on resource: {resource} as "
            "either the resource does not exist, some policy explicitly denies access, or no policy grants access"
        )


def new_id(ids: Ids, siblings: Collection[R]) -> str:
    # Setting the same seed again restarts the sequence.
    while siblings.get(candidate := ids.pcs()):
        pass
    return candidate


def find(collection: Collection[R], kind: type[R], identifier: str) -> R:
    if found := collection.get(identifier):
        return found
    raise ResourceNotFoundException(
        f"AWS PCS couldn't find the {kind.noun} you specified.", resourceId=identifier, resourceType=kind.resource_type
    )


def conflict(resource: AnyResource, message: str) -> ConflictException:
    return ConflictException(message, resourceId=resource.id, resourceType=resource.resource_type)


def refuse_duplicate(existing: AnyResource | None) -> None:
    if existing:
        error = conflict(existing, f"A {existing.noun} with the name you specified already exists.")
        error.is_duplicate = True
        raise error
