"""The door to a cluster's controller. A front end reads a request, calls a method here, and renders the answer."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

from pcs_emulator.kernel.alarms import Alarms
from pcs_emulator.pcs.store.records import Cluster, Node
from pcs_emulator.pcs.store.state import State
from pcs_emulator.slurm.database import Database
from pcs_emulator.slurm.model import hostlist, signals, steps
from pcs_emulator.slurm.model.amendments import Amendments
from pcs_emulator.slurm.model.config import Config
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.execution import Reach
from pcs_emulator.slurm.model.job import Job, Rehearsal, Run, Step
from pcs_emulator.slurm.model.licenses import LicenseCount, count_licenses
from pcs_emulator.slurm.model.nodes import NodeOrder, NodeReport
from pcs_emulator.slurm.model.plan import Plan
from pcs_emulator.slurm.model.references import JobReference, Selection, SignalFailure
from pcs_emulator.slurm.model.shares import Share
from pcs_emulator.slurm.model.signals import Exit
from pcs_emulator.slurm.model.spec import JobSpec
from pcs_emulator.slurm.model.states import JobState, Reason
from pcs_emulator.slurm.model.users import User, Users
from pcs_emulator.slurm.runner import JobRunner
from pcs_emulator.slurm.scheduling import changes, node_orders, planning, requeueing, scheduler, signalling, submission
from pcs_emulator.slurm.scheduling.scheduler import Scheduler


class Statistics(NamedTuple):
    since: float
    submitted: int
    started: int
    ended: Counter[JobState]
    pending: int
    running: int
    configuring: int  # Of those that run, the ones whose nodes are not up yet.


class Controller:
    """It holds nothing of its own. Make one for each request, under the world's lock."""

    def __init__(self, own: Scheduler) -> None:
        self._scheduler = own
        self._site = own.site
        self._site.purge()

    @classmethod
    def of(cls, state: State, runner: JobRunner, cluster: Cluster) -> Self:
        return cls(scheduler.of(state, runner, cluster))

    @property
    def database(self) -> Database:
        return Database(self._site, self._scheduler.books)

    @property
    def config(self) -> Config:
        return self._site.config

    @property
    def users(self) -> Users:
        return self._site.users

    @property
    def now(self) -> float:
        return self._site.now

    @property
    def changed_at(self) -> float:
        return self._site.changed_at

    def note_unchecked(self, subject: str, detail: str) -> None:
        """For a member of a request that has no effect."""
        self._site.state.unchecked.add("field", subject, detail)

    def ping(self) -> None:
        """A request that asks for nothing but an answer."""

    def reconfigure(self, user: User) -> None:
        self._check_administrator(user)
        self._scheduler.cluster_changed()

    def licenses(self) -> list[LicenseCount]:
        books = self._scheduler.books
        return count_licenses(books.license_totals(self.config), books.licenses, self._site.table.known.values())

    def statistics(self) -> Statistics:
        table = self._site.table
        return Statistics(
            since=self._site.started_at,
            submitted=table.submitted_total,
            started=table.started_total,
            ended=table.ended_totals,
            pending=table.pending_count,
            running=table.running_count,
            configuring=self._scheduler.running.configuring_count,
        )

    # Jobs

    def submit(self, user: User, spec: JobSpec, at_once: bool = False) -> Job:
        """With `at_once`, it does not wait for the scheduler's next pass, nor its nodes for PCS's."""
        job = submission.submit(self._scheduler, user, spec)
        if at_once:
            self._scheduler.waiting.ask_for_pass(at_once=True)
        return job

    def rehearse(self, user: User, spec: JobSpec) -> Rehearsal:
        return submission.rehearse(self._scheduler, user, spec)

    def watch(self, job: Job, on_end: Callable[[], None]) -> None:
        """For the command that submitted it. Of an array, it waits for every task."""
        self._site.watchers[job.submission_id] = on_end

    def update(self, user: User, reference: JobReference, given: JobSpec, amendments: Amendments | None = None) -> None:
        changes.update(self._scheduler, user, reference, given, amendments or Amendments())

    def requeue(self, user: User, reference: JobReference, hold: bool = False) -> None:
        requeueing.requeue(self._scheduler, user, reference, hold)

    def signal(
        self, user: User, selection: Selection, number: int = signals.KILL, reach: Reach = Reach.ALL
    ) -> list[SignalFailure]:
        """SIGKILL cancels. Gives what went wrong for single jobs."""
        if selection == Selection():
            raise SlurmError(Code.NO_FILTER)
        return signalling.send(self._scheduler, user, selection, number, reach)

    def jobs(self, user: User) -> list[Job]:
        """In the controller's own order."""
        return self._visible(user, sorted(self._site.table.known.values(), key=lambda job: job.place))

    def named(self, user: User, reference: JobReference) -> list[Job]:
        """Of an array, the record that has its id comes first."""
        table = self._site.table
        return self._visible(user, reversed(table.named(reference, table.known)))

    def _visible(self, user: User, jobs: Iterable[Job]) -> list[Job]:
        return [job for job in jobs if not self.config.hides_jobs or self._scheduler.may_act_on(user, job)]

    @property
    def kept_jobs(self) -> dict[int, Job]:
        """For a test's own look: everybody's, also those that Slurm has forgotten."""
        return self._site.table.kept

    def reason(self, job: Job) -> Reason:
        return self._scheduler.waiting.reason(job)

    def blocked_seconds(self, job: Job) -> float | None:
        """For how long it has waited for nodes, if the scheduler has tried it."""
        return self._scheduler.waiting.blocked_seconds(job)

    def plan(self) -> Plan:
        """When and where the first waiting jobs are expected to start. It is worked out anew each time."""
        return planning.plan(self._site, self._scheduler.waiting)

    # What runs on a job's nodes

    @property
    def alarms(self) -> Alarms:
        """Jobs can get further for as long as one of these is set."""
        return self._site.alarms

    def begin_step(self, job: Job, wanted: JobSpec, others: Iterable[Step]) -> Step | None:
        """None if the other steps, with which it may not share CPUs, leave it too few."""
        if not (shares := steps.lay_out(job, wanted, others)):
            return None
        run = job.run
        number = len(run.steps) - job.is_batch
        step = Step(str(number), wanted.name or "", shares, self.now)
        step.submit_line = wanted.submitter.line if wanted.submitter else ""
        run.steps.append(step)
        return step

    def end_step(self, step: Step, step_exit: Exit) -> None:
        """One that has ended with its job stays as it is."""
        if step.ended_at is None:
            step.ended_at = self.now
            step.exit = step_exit
            step.state = JobState.FAILED if step_exit.code else JobState.COMPLETED
            if step_exit.signal:
                step.state = JobState.CANCELLED

    def end_script(self, job: Job, run: Run, script_exit: Exit) -> None:
        if run.ended_at is None:
            self._scheduler.running.take_exit(job, script_exit)
        else:
            self._scheduler.running.take_late_exit(job, run, script_exit)

    def end_after(self, job: Job, seconds: float, final_exit: Exit) -> None:
        self._scheduler.running.end_after(job, seconds, final_exit)

    def time_out(self, job: Job) -> None:
        self._scheduler.running.time_out(job)

    # Nodes

    def nodes(self) -> list[NodeReport]:
        usage = {node: self._site.placement.used(node) for node in self.config.nodes.values()}
        self._scheduler.usage_as_listed = usage
        return [self._report(node, used) for node, used in usage.items()]

    def node(self, name: str) -> NodeReport | None:
        """Slurm counts a node's CPUs and memory only when it lists all nodes, so those figures may be old."""
        if not (node := self.config.nodes.get(name)):
            return None
        listed = self._scheduler.usage_as_listed.get(node, Share())
        return self._report(node, listed._replace(devices=self._site.placement.used(node).devices))

    def _report(self, node: Node, used: Share) -> NodeReport:
        hardware = self.config.hardware[node.group]
        base, *flags = node.states
        if base in ("ALLOCATED", "MIXED"):
            base = "MIXED" if 0 < used.cpus < hardware.cpus else "ALLOCATED"
        partitions = [name for name, partition in self.config.partitions.items() if node.group in partition.hardware]
        return NodeReport(node, hardware, partitions, [base, *flags], used)

    def update_nodes(self, user: User, names: str, order: NodeOrder | None, reason: str = "") -> None:
        """`names` is a host list."""
        self._check_administrator(user)
        listed = hostlist.expand(names)
        if not listed or any(name not in self.config.nodes for name in listed):
            raise SlurmError(Code.NODE_NAME)
        nodes = [self.config.nodes[name] for name in dict.fromkeys(listed)]
        if not all(node_orders.is_allowed(node, order) for node in nodes):
            raise SlurmError(Code.NODE_TRANSITION)
        for node in nodes:
            node_orders.carry_out(self._site, user, node, order, reason)

    def delete_node(self, user: User) -> None:
        """A group's nodes are PCS's to remove."""
        self._check_administrator(user)
        raise SlurmError(Code.NOT_SUPPORTED)

    def _check_administrator(self, user: User) -> None:
        if not self._scheduler.is_administrator(user):
            raise SlurmError(Code.USER)
