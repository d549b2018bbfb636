"""A cluster's scheduler: first in, first out, though a later job that fits may pass."""

import dataclasses
import heapq
import itertools
from collections import Counter, defaultdict, deque
from functools import partial

from pcs_emulator.kernel.timeline import Timer
from pcs_emulator.pcs.fleet import fleet
from pcs_emulator.pcs.store.facts import JobChanged
from pcs_emulator.pcs.store.records import Cluster, Node
from pcs_emulator.pcs.store.state import State
from pcs_emulator.slurm.accounting import Accounting
from pcs_emulator.slurm.answers import Answers
from pcs_emulator.slurm.config import Config, Partition
from pcs_emulator.slurm.demand import Demand
from pcs_emulator.slurm.dependencies import Dependencies
from pcs_emulator.slurm.jobs import Job
from pcs_emulator.slurm.placement import Placement, Share

MAX_KEPT_JOBS = 50_000  # Finished ones, for the control and for accounting.
HOPELESS_RESTARTS = 100  # `settle(jobs=True)` gives up on a job that was requeued so often.
_Line = tuple[tuple[str, ...], Demand]


def of(state: State, answers: Answers, cluster: Cluster) -> "Scheduler":
    if not isinstance(cluster.workload, Scheduler):
        cluster.workload = Scheduler(state, answers, cluster)
    return cluster.workload


class Scheduler:
    def __init__(self, state: State, answers: Answers, cluster: Cluster) -> None:
        self.state, self.cluster = state, cluster
        self._answers = answers
        self._on_node: defaultdict[Node, dict[int, Job]] = defaultdict(dict)
        self.config = Config(state, cluster)
        self.placement = Placement(self.config, self.shares_on)
        self.accounting = Accounting()
        self.started_at = self.changed_at = self.now
        self.jobs: dict[int, Job] = {}  # Those that the controller still knows.
        self.history: dict[int, Job] = {}
        self.job_count = 0
        self.totals: Counter[str] = Counter()
        self._last_id = 0
        self._to_purge: deque[Job] = deque()
        self._to_forget: deque[Job] = deque()
        self._lines: dict[_Line, list[tuple[int, int, Job]]] = {}
        self._tickets = itertools.count(1)
        self._first_blocked: dict[str, Job] | None = None  # Worked out when a reason is asked for.
        self._has_newcomers = False
        self._timed: dict[Job, None] = {}  # Those that run, or wait for a time.
        self._dependencies = Dependencies()
        self._pass: Timer | None = None

    @property
    def now(self) -> float:
        return self.state.timeline.now

    def _jobs_on(self, node: Node) -> list[Job]:
        return list(self._on_node.get(node, {}).values())

    def shares_on(self, node: Node) -> list[Share]:
        return [job.shares[node] for job in self._jobs_on(node)]

    def next_id(self) -> int:
        self._last_id = max(self._last_id + 1, self.config.number("FirstJobId", 1))
        return self._last_id

    def purge(self) -> None:
        """Whoever looks does this first, so that finished jobs need no timers."""
        age = self.config.number("MinJobAge", 300)
        while age and self._to_purge and (self._to_purge[0].ended_at or 0) + age <= self.now:
            self.job_count -= self.jobs.pop(self._to_purge.popleft().id).weight

    def reason(self, job: Job) -> str:
        if job.ticket and not self._pass:
            drained = any(
                self.config.nodes[name].is_draining for name in job.demand.required & self.config.nodes.keys()
            )
            return "ReqNodeNotAvail" if drained else "Resources" if self._is_first_in_its_partition(job) else "Priority"
        return job.reason

    @property
    def has_unfinished_jobs(self) -> bool:
        return self._dependencies.has_jobs

    def can_get_further(self) -> bool:
        """Whether time alone would move a job on."""
        if any(job.restarts < HOPELESS_RESTARTS for job in self._timed):
            return True
        if not any(
            job.ticket and job.restarts < HOPELESS_RESTARTS for line in self._lines.values() for _, _, job in line
        ):
            return False
        if any(group.awaits_reservation for group in self.config.hardware) or any(
            node.pause for node in self.config.nodes.values()
        ):
            return True
        starved = {group for group in self.config.hardware if group.retry}
        return bool(starved) and any(
            each.node.idle_timer and each.group not in starved for each in self.state.instances.values()
        )

    # Waiting

    def add(self, job: Job) -> None:
        self._register(job)
        self.job_count += job.weight
        self.totals["submitted"] += 1
        self._record(job)
        self.review(job)

    def _register(self, job: Job) -> None:
        self.jobs[job.id] = self.history[job.id] = job
        self._dependencies.add(job)
        if job.array:
            job.array.tasks.append(job)

    def rename(self, job: Job, name: str) -> None:
        self._review_all(self._dependencies.remove(job))
        job.given = job.given | {"name": name}
        self._dependencies.add(job)

    def review(self, job: Job) -> None:
        """Work out what a pending job waits for."""
        if job.state != "PENDING":
            return
        self._stop_timer(job)
        self.changed_at, job.ticket, self._first_blocked = self.now, 0, None
        job.reason = self._obstacle(job) or "None"
        if job.reason == "DependencyNeverSatisfied" and self._kills_when_invalid(job):
            self.state.timeline.after(0, partial(self.end, job, "CANCELLED"))  # Not now: a long chain would recurse.
        elif job.reason == "JobArrayTaskLimit" and job.array:
            job.array.held_back.append(job)
        elif job.reason == "BeginTime":
            self._start_timer(job, job.begins_at - self.now, partial(self._begin_time_has_come, job))
        elif job.reason == "None":
            job.ticket, self._has_newcomers = next(self._tickets), True
            heapq.heappush(
                self._lines.setdefault((job.partitions, job.demand), []),
                (job.array.id if job.array else job.id, job.ticket, job),
            )
            self._schedule_soon()

    def _begin_time_has_come(self, job: Job) -> None:
        job.begins_at = min(job.begins_at, self.now)
        self.review(job)

    def _kills_when_invalid(self, job: Job) -> bool:
        return "KILL_INVALID_DEPENDENCY" in job.given.get("flags", ())

    def _obstacle(self, job: Job) -> str | None:
        dependency = self._dependencies.obstacle(job)
        if job.hold or dependency:
            return job.hold or dependency
        if job.begins_at > self.now:
            return "BeginTime"
        limits = [self.broken_limit(job.demand, job.time_limit, each) for each in self._partitions(job)]
        if all(limits):
            return limits[0] if limits else "PartitionDown"
        return "JobArrayTaskLimit" if job.array and job.array.is_at_its_limit else None

    def _partitions(self, job: Job) -> list[Partition]:
        return [self.config.partitions[name] for name in job.partitions if name in self.config.partitions]

    @staticmethod
    def broken_limit(demand: Demand, time_limit: int | None, partition: Partition) -> str | None:
        if demand.cpus > partition.cpu_count:
            return "PartitionConfig"
        if demand.min_nodes > partition.node_count:
            return "PartitionNodeLimit"
        is_too_long = partition.max_minutes is not None and (time_limit is None or time_limit > partition.max_minutes)
        return "PartitionTimeLimit" if is_too_long else None

    def _review_all(self, jobs: list[Job]) -> None:
        for job in jobs:
            self.review(job)

    # Starting

    def _schedule_soon(self) -> None:
        if self._lines and not self._pass:
            self._pass = self.state.timeline.after(0, self._schedule)

    def _head(self, key: _Line) -> Job | None:
        line = self._lines[key]
        while line and line[0][1] != line[0][2].ticket:
            heapq.heappop(line)
        if not line:
            del self._lines[key]
        return line[0][2] if line else None

    def _schedule(self) -> None:
        most_free, self._has_newcomers = self.placement.most_free_cpus(), False
        heads = (
            [
                (self._lines[key][0][:2], key)
                for key in list(self._lines)
                if key[1].cpus_per_task <= most_free and self._head(key)
            ]
            if most_free
            else []
        )
        heapq.heapify(heads)
        try:
            while heads and most_free:
                _, key = heapq.heappop(heads)
                if key[1].cpus_per_task > most_free or not (job := self._head(key)):
                    continue
                if job.array and job.array.is_at_its_limit:
                    self.review(job)
                elif not self._try_to_start(job):
                    continue
                most_free = self.placement.most_free_cpus()
                if self._head(key):
                    heapq.heappush(heads, (self._lines[key][0][:2], key))
        finally:
            self._pass = self._first_blocked = None
        if self._has_newcomers:
            self._schedule_soon()

    def _is_first_in_its_partition(self, job: Job) -> bool:
        if self._first_blocked is None:
            heads = sorted((self._lines[key][0] for key in list(self._lines) if self._head(key)), reverse=True)
            self._first_blocked = {head.partitions[0]: head for _, _, head in heads}
        return self._first_blocked.get(job.partitions[0]) is job

    def _try_to_start(self, job: Job) -> bool:
        for partition in self._partitions(job):
            if not self.broken_limit(job.demand, job.time_limit, partition) and (
                shares := self.placement.choose(job.demand, partition)
            ):
                self._start(self.split_off(job) if job.is_waiting_array else job, partition, shares)
                return True
        return False

    def split_off(self, job: Job, index: int | None = None) -> Job:
        """One of an array's waiting tasks as a job of its own."""
        array = job.array
        assert array
        array.waiting.remove(index := array.waiting[0] if index is None else index)
        if array.waiting:
            job = dataclasses.replace(job, id=self.next_id(), ticket=0, timer=None, shares={}, booting=set())
            array.unfinished += 1
            self._register(job)
        job.index = index
        return job

    def _start(self, job: Job, partition: Partition, shares: dict[Node, Share]) -> None:
        job.state, job.reason, job.ticket, job.partitions = "RUNNING", "None", 0, (partition.name,)
        job.shares, job.booting, job.started_at = shares, set(shares), self.now
        self._timed[job], self.changed_at = None, self.now
        self.totals["started"] += 1
        for node in shares:
            self._on_node[node][job.id] = job
            node.job_count += 1
        if array := job.array:
            array.running, array.has_started = array.running + 1, True
        for node in shares:
            if job.state == "RUNNING":  # A launch that fails sends it back.
                fleet.reconcile_node(self.state, node)
        self._review_all(self._dependencies.take_dependents(job))

    def _run(self, job: Job) -> None:
        """All its nodes are up."""
        job.started_at, self.changed_at = self.now, self.now
        job.instances = [node.instance for node in job.shares if node.instance]
        self._record(job)
        seconds, exit_code = job.script.seconds, job.script.exit_code
        scaled = min(seconds, self.state.duration(seconds))
        if outcome := self._answers.take_outcome(job.name):
            seconds, scaled = (seconds, scaled) if outcome.seconds is None else (outcome.seconds, outcome.seconds)
            exit_code = exit_code if outcome.exit_code is None else outcome.exit_code
        else:
            subject = f"job {job.name or 'without a name'} of the cluster {self.cluster.name}"
            self.state.unchecked.add("script", subject, "It did not run. Its end is guessed: see job_outcome.")
        job.plan = seconds, scaled, exit_code
        self.plan_end(job)

    def plan_end(self, job: Job) -> None:
        seconds, scaled, exit_code = job.plan
        limit, passed = seconds if job.time_limit is None else job.time_limit * 60, self.now - (job.started_at or 0)
        if seconds > limit:
            finish = partial(self.end, job, "TIMEOUT", "TimeLimit", signal=15)
        elif exit_code:
            finish = partial(self.end, job, "FAILED", "NonZeroExitCode", exit_code)
        else:
            finish = partial(self.end, job, "COMPLETED")
        self._start_timer(job, max(0, min(limit, scaled) - passed), finish)

    def _start_timer(self, job: Job, seconds: float, action: partial[None]) -> None:
        self._stop_timer(job)
        self._timed[job] = None
        job.timer = self.state.timeline.after(seconds, action, in_background=True)

    def _stop_timer(self, job: Job) -> None:
        self.state.timeline.cancel(job.timer)
        self._timed.pop(job, None)
        job.timer = None

    # Ending

    def end(
        self, job: Job, state: str, reason: str | None = None, exit_code: int = 0, signal: int | None = None
    ) -> None:
        if job.unfinished:
            self._reconcile(self._end(job, state, reason, exit_code, signal))

    def _end(self, job: Job, state: str, reason: str | None, exit_code: int, signal: int | None) -> list[Node]:
        job.reason = reason or self.reason(job)
        nodes = self._release(job)
        job.state, job.ticket, job.ended_at, job.exit_code, job.signal = state, 0, self.now, exit_code, signal
        self.totals[state] += 1
        self._record(job)
        self.purge()
        self._to_purge.append(job)
        self._to_forget.append(job)
        if len(self._to_forget) > MAX_KEPT_JOBS:
            del self.history[self._to_forget.popleft().id]
        if array := job.array:
            array.unfinished, array.has_failed = array.unfinished - 1, array.has_failed or job.has_failed
        job.conditions = ()
        self._review_all(self._dependencies.remove(job))
        self._review_all(self._dependencies.take_dependents(job))
        self._schedule_soon()
        return nodes

    def _release(self, job: Job) -> list[Node]:
        self._stop_timer(job)
        job.booting, self.changed_at = set(), self.now
        if job.state != "RUNNING":
            return []
        for node in job.shares:
            del self._on_node[node][job.id]
            node.job_count -= 1
            if not node.job_count:
                del self._on_node[node]
        if array := job.array:
            array.running -= 1
            held_back, array.held_back = array.held_back, []
            self._review_all(held_back)
        return list(job.shares)

    def _reconcile(self, nodes: list[Node]) -> None:
        for node in nodes:
            fleet.reconcile_node(self.state, node)

    def _requeue(self, job: Job) -> list[Node]:
        nodes = self._release(job)
        job.state, job.shares, job.started_at, job.restarts = "PENDING", {}, None, job.restarts + 1
        job.instances = []
        job.begins_at = self.now + self.state.duration(self.config.requeue_seconds)
        self._record(job, "REQUEUED")
        self.review(job)
        return nodes

    def _record(self, job: Job, event: str = "") -> None:
        change = JobChanged(
            time=self.now,
            cluster=self.cluster,
            version=self.config.version,
            state=event or job.state,
            job_id=job.id,
            name=job.name,
            user=job.user.name,
            uid=job.user.uid,
            gid=job.user.gid,
            partition=",".join(job.partitions),
            directory=job.given["current_working_directory"],
            time_limit=job.time_limit,
            submitted_at=job.submitted_at,
            begins_at=job.begins_at,
            started_at=job.started_at,
            instances=job.instances,
            node_count=len(job.shares),
            cpus=sum(share.cpus for share in job.shares.values()),
            exit_code=job.exit_code,
            signal=job.signal,
        )
        self.state.journal.append(change)

    # What the fleet reports

    def node_changed(self, node: Node) -> None:
        self.placement.file(node)
        self.changed_at = self.now
        if node.instance and node.instance.has_joined:
            for job in [job for job in self._jobs_on(node) if node in job.booting]:
                job.booting.remove(node)
                if not job.booting:
                    self._run(job)
        self._schedule_soon()

    def node_lost(self, node: Node, had_joined: bool) -> None:
        others: list[Node] = []
        for job in self._jobs_on(node):
            if node.group.status == "DELETING":
                others += self._end(job, "CANCELLED", "None", 0, 15)
            elif node.group.is_running and (not had_joined or job.given.get("requeue", self.config.requeues)):
                others += self._requeue(job)
            else:
                others += self._end(job, "NODE_FAIL", "NodeDown", 0, 1)
        self._reconcile([other for other in others if other is not node])

    def cluster_changed(self) -> None:
        self.config = Config(self.state, self.cluster)
        self.placement = Placement(self.config, self.shares_on)
        for job in [job for job in self.jobs.values() if job.unfinished]:
            if self._partitions(job):
                self.review(job)
            else:
                self.end(job, "NODE_FAIL", "PartitionDown", signal=1)
