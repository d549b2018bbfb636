"""What each pending job waits for, and when the scheduler next looks at them."""

from collections.abc import Callable
from functools import partial

from pcs_emulator.kernel.timeline import Timer
from pcs_emulator.pcs.fleet import shortages
from pcs_emulator.pcs.store.state import MOMENT_SECONDS
from pcs_emulator.slurm.model.config import Partition
from pcs_emulator.slurm.model.demand import broken_limit
from pcs_emulator.slurm.model.job import Array, Job
from pcs_emulator.slurm.model.states import Reason
from pcs_emulator.slurm.scheduling.dependencies import Dependencies
from pcs_emulator.slurm.scheduling.lines import Lines
from pcs_emulator.slurm.scheduling.patience import Patience
from pcs_emulator.slurm.scheduling.site import Site
from pcs_emulator.slurm.scheduling.throttle import Throttle

# Slurm sets no timer for a requeued job. One of its regular rounds finds it, about this much later.
ROUND_SECONDS = 20
_DEPENDENT = (
    Reason.DEPENDENCY,
    Reason.DEPENDENCY_NEVER_SATISFIED,
    Reason.HELD_BY_ADMINISTRATOR,
    Reason.HELD_BY_USER,
)


class Waiting:
    def __init__(self, site: Site, run_pass: Callable[[bool], None]) -> None:
        """`run_pass` starts what can start. It is told whether instances are to be launched at once."""
        self._site = site
        self._run_pass = run_pass
        self.lines = Lines()
        self.dependencies = Dependencies(site, self._review_and_hurry)
        self._patience = Patience(site.state)
        self._unreviewed: dict[Job, None] = {}
        self._doomed: dict[Job, None] = {}  # They are to be cancelled, since their dependency has failed.
        self._throttles: dict[Array, Throttle] = {}
        self._arrays_to_refill: dict[Array, None] = {}
        self._pass: Timer | None = None
        self._last_serial_seen = 0

    # Passes

    def ask_for_pass(self, at_once: bool = False) -> None:
        if not (self.lines.tickets or self._unreviewed or self._doomed or self._arrays_to_refill):
            return
        state = self._site.state
        seconds = 0 if at_once else state.passing(MOMENT_SECONDS)
        if self._pass and state.timeline.seconds_left(self._pass) <= seconds:
            return
        state.timeline.cancel(self._pass)
        self._pass = state.timeline.after(seconds, partial(self._make_pass, not seconds))

    def _make_pass(self, at_once: bool) -> None:
        """It counts as still to come during the reviews, so that they ask for no other."""
        for job in list(self._unreviewed):
            self.review(job)
        cut_short = self._refill_arrays()
        self._last_serial_seen = self.lines.last_serial
        self._pass = None
        self._run_pass(at_once)
        for array in cut_short:
            self.refill(array)
        if self._pass:  # What it has set off is as urgent as it was.
            self.ask_for_pass(at_once)

    @property
    def doomed(self) -> list[Job]:
        return list(self._doomed)

    # Reviews

    def review(self, job: Job) -> None:
        """Work out what a pending job waits for."""
        if not job.is_pending or job.completing:
            return
        self.withdraw(job)
        job.reason = self._obstacle(job)
        job.is_dependent = job.reason in _DEPENDENT
        run = job.run
        if job.is_dependent:
            run.eligible_at = None
        elif run.eligible_at is None or job.begins_at > min(run.eligible_at, self._site.now):
            run.eligible_at = max(self._site.now, job.begins_at)
        self._wait_for_it(job)

    def _obstacle(self, job: Job) -> Reason:
        if job.dependency and not job.dependency.obstacle:
            self.dependencies.attach(job, None)
        if obstacle := job.hold or (job.dependency and job.dependency.obstacle):
            return obstacle
        if job.begins_at > self._site.now:
            return Reason.BEGIN_TIME
        if not self._open_partitions(job):
            limits = (broken_limit(job.demand, job.time_limit, one) for one in self._site.partitions_of(job))
            return next(limits, None) or Reason.PARTITION_DOWN
        return Reason.ARRAY_LIMIT if job.array and job.array.is_at_its_limit else Reason.NONE

    def _open_partitions(self, job: Job) -> list[Partition]:
        partitions = self._site.partitions_of(job)
        return [partition for partition in partitions if not broken_limit(job.demand, job.time_limit, partition)]

    def _wait_for_it(self, job: Job) -> None:
        site = self._site
        if job.reason is Reason.NONE:
            self._line_up(job)
        elif job.reason is Reason.BEGIN_TIME:
            lateness = site.state.passing(ROUND_SECONDS) if job.run.restarts else 0
            site.alarms.set(job, job.begins_at - site.now + lateness, partial(self._begin, job))
        elif job.reason is Reason.ARRAY_LIMIT and job.array:
            self._throttles.setdefault(job.array, Throttle()).add(job)
        elif job.reason is Reason.DEPENDENCY_NEVER_SATISFIED and job.spec.kills_when_invalid:
            self._doomed[job] = None  # Not now: a long chain would recurse.
            self.ask_for_pass()

    def _line_up(self, job: Job) -> None:
        partitions = self._open_partitions(job)
        self.lines.join(job, tuple(partition.name for partition in partitions), self._site.now)
        if not job.run.restarts:
            groups = (group for partition in partitions for group in partition.hardware)
            shortages.retry_if_there_is_room(self._site.state, groups)
        self.ask_for_pass()

    def _begin(self, job: Job) -> None:
        job.begins_at = min(job.begins_at, self._site.now)  # Against rounding.
        self.review(job)
        self.ask_for_pass(at_once=not job.run.restarts)

    def _review_and_hurry(self, job: Job) -> None:
        self.review(job)
        self.ask_for_pass(at_once=True)

    def review_at_next_pass(self, job: Job) -> None:
        if job.is_pending and not job.completing:
            self.withdraw(job)
            self._unreviewed[job] = None
            self.ask_for_pass()

    def withdraw(self, job: Job) -> None:
        self._site.note_change()
        self._site.alarms.clear(job)
        self._unreviewed.pop(job, None)
        self._doomed.pop(job, None)
        self.lines.leave(job)
        if job.array and job.array in self._throttles:
            self._throttles[job.array].discard(job)
            self.refill(job.array)

    # Arrays

    def refill(self, array: Array) -> None:
        """There may be room under its limit."""
        if array in self._throttles and not array.is_at_its_limit:
            self._arrays_to_refill[array] = None
            self.ask_for_pass()

    def _refill_arrays(self) -> list[Array]:
        """Gives those with kinds of task that have yet to get their turn."""
        cut_short = []
        for array in list(self._arrays_to_refill):
            throttle = self._throttles[array]
            jobs, has_more_kinds = throttle.let_through(array.limit - array.running_count)
            for job in jobs:
                self.review(job)
            if not throttle:
                del self._throttles[array]
            elif has_more_kinds:
                cut_short.append(array)
        self._arrays_to_refill.clear()
        return cut_short

    def split_off(self, array: Array, index: int) -> Job:
        """A record of its own for a waiting task. Whoever asks reviews it or starts it."""
        rest = array.rest
        assert rest
        task = self._site.table.split_off(array, index, self._site.config.first_job_id)
        if task is not rest:
            self.dependencies.add(task)
            self.dependencies.attach(task, rest.dependency)
        return task

    # Requeued jobs

    def take_back(self, job: Job, has_timed_out: bool) -> None:
        """Its reason shows only once the scheduler has looked at it, and a node's timeout sets off no pass."""
        site = self._site
        if self._patience.gives_up_on(job):
            job.reason = Reason.BEGIN_TIME
        elif not has_timed_out:
            self.review_at_next_pass(job)
        else:
            self._unreviewed[job] = None
            seconds = site.state.passing(min(job.begins_at - site.now, ROUND_SECONDS) + ROUND_SECONDS)
            site.alarms.set(job, seconds, partial(self.review, job))

    def take_back_those_given_up(self) -> None:
        site = self._site
        for job in self._patience.renew():
            if job.is_pending:
                job.begins_at = max(job.begins_at, site.now + site.state.duration(site.config.requeue_seconds))
                self.review(job)

    # What shows

    def reason(self, job: Job) -> Reason:
        if not (ticket := self.lines.tickets.get(job)):
            return job.reason
        if self.lacks_a_required_node(job):
            return Reason.NODE_NOT_AVAILABLE
        if job.array and job.array.is_at_its_limit:
            return Reason.ARRAY_LIMIT
        if all(self.lines.first_in(partition) is not ticket for partition in ticket.line.shape.partitions):
            return Reason.PRIORITY
        return Reason.RESOURCES if ticket.order.serial <= self._last_serial_seen else Reason.NONE

    def lacks_a_required_node(self, job: Job) -> bool:
        nodes = self._site.config.nodes
        return any(name not in nodes or nodes[name].is_out_of_service for name in job.demand.required)

    def blocked_seconds(self, job: Job) -> float | None:
        """For how long it has waited for nodes, if the scheduler has tried it."""
        ticket = self.lines.tickets.get(job)
        if not ticket or ticket.order.serial > self._last_serial_seen or self.lacks_a_required_node(job):
            return None
        return self._site.now - ticket.issued_at
