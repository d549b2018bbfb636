"""Which jobs wait for which. A change costs only as much as the conditions that it decides."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from pcs_emulator.slurm.model.dependency import Condition, Dependency, Kind, Status, Term
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.job import Array, ArrayTask, Job
from pcs_emulator.slurm.scheduling.site import Site

_Target = Job | Array | ArrayTask
_CLOCKS_GRAIN = 0.001


class _Watch(NamedTuple):
    job: Job
    dependency: Dependency
    condition: Condition


@dataclass
class _Namesakes:
    """A user's unfinished jobs of one name."""

    records: OrderedDict[int, int] = field(default_factory=OrderedDict)  # How many, by the id of their submission.
    running: set[Job] = field(default_factory=set)
    singletons: dict[int, list[_Watch]] = field(default_factory=dict)

    def count_in(self, submission_id: int) -> None:
        is_out_of_order = submission_id not in self.records and submission_id < next(reversed(self.records), 0)
        self.records[submission_id] = self.records.get(submission_id, 0) + 1
        if is_out_of_order:  # It was renamed.
            self.records = OrderedDict(sorted(self.records.items()))

    def is_turn_of(self, submission_id: int) -> bool:
        if next(iter(self.records)) != submission_id:
            return False
        return all(job.submission_id == submission_id for job in self.running)


class Dependencies:
    def __init__(self, site: Site, on_change: Callable[[Job], None]) -> None:
        """`on_change` is told of a job whose dependency has been met, or never can be."""
        self._site = site
        self._on_change = on_change
        self._awaiting_start: dict[_Target, list[_Watch]] = {}
        self._awaiting_end: dict[_Target, list[_Watch]] = {}
        self._namesakes: dict[tuple[int, str], _Namesakes] = {}

    # Making

    def resolve(self, terms: list[Term], needs_any: bool) -> Dependency | None:
        """Find the jobs that the terms name. It changes nothing."""
        conditions = [self._condition(term) for term in terms]
        on_known_jobs = [condition for condition in conditions if condition]
        if not on_known_jobs or (needs_any and len(on_known_jobs) < len(conditions)):
            return None
        return Dependency(on_known_jobs, needs_any)

    def _condition(self, term: Term) -> Condition | None:
        """None for a job that the controller does not know, and that is taken to have ended."""
        if term.kind is Kind.SINGLETON:
            return Condition(term, None)
        table = self._site.table
        array = table.known_array(term.job_id)
        if array and term.task is None:
            return Condition(term, array, is_on_array=True)
        if array and term.task is not None and array.has(term.task):
            return Condition(term, ArrayTask(array, term.task), is_on_array=True)
        if term.task is None and term.job_id in table.known:
            return Condition(term, table.known[term.job_id])
        if term.kind in (Kind.AFTER, Kind.AFTER_ANY):
            return None
        raise SlurmError(Code.DEPENDENCY)

    def attach(self, job: Job, wanted: Dependency | None) -> None:
        """The job gets a copy of its own."""
        self.detach(job)
        job.dependency = None
        if not wanted:
            return
        conditions = [_for_task(condition, job.index) for condition in wanted.conditions]
        job.dependency = Dependency(conditions, wanted.needs_any)
        for condition in conditions:
            job.dependency.decide(condition, self._judge(_Watch(job, job.dependency, condition)))

    def detach(self, job: Job) -> None:
        """It waits no longer. What it waited for still shows."""
        if job.dependency:
            for condition in job.dependency.conditions:
                self._site.alarms.clear(condition)

    # Judging

    def _judge(self, watch: _Watch) -> Status:
        """While a condition is open, this also sees to it that it is judged again."""
        kind = watch.condition.term.kind
        target = watch.condition.target
        if not target:
            return self._judge_singleton(watch)
        if kind is Kind.AFTER:
            return self._judge_start(watch, target)
        has_succeeded = target.progress.has_succeeded
        if has_succeeded is None:
            self._awaiting_end.setdefault(target, []).append(watch)
            return Status.OPEN
        if kind is Kind.AFTER_ANY or has_succeeded != (kind is Kind.AFTER_NOT_OK):
            return Status.MET
        return Status.FAILED

    def _judge_start(self, watch: _Watch, target: _Target) -> Status:
        started_at = target.progress.started_at
        if started_at is None:
            self._awaiting_start.setdefault(target, []).append(watch)
            return Status.OPEN
        seconds_left = started_at + watch.condition.term.minutes * 60 - self._site.now
        if seconds_left < _CLOCKS_GRAIN:
            return Status.MET
        self._site.alarms.set(watch.condition, seconds_left, partial(self._judge_again, [watch]))
        return Status.OPEN

    def _judge_singleton(self, watch: _Watch) -> Status:
        namesakes = self._namesakes[_name(watch.job)]
        if namesakes.is_turn_of(watch.job.submission_id):
            return Status.MET
        namesakes.singletons.setdefault(watch.job.submission_id, []).append(watch)
        return Status.OPEN

    def _judge_again(self, watches: list[_Watch]) -> None:
        for watch in watches:
            job, dependency, condition = watch
            if job.dependency is not dependency or job.is_finished:
                continue
            obstacle = dependency.obstacle
            dependency.decide(condition, self._judge(watch))
            if dependency.obstacle is not obstacle:
                self._on_change(job)

    # What happens to jobs

    def add(self, job: Job) -> None:
        namesakes = self._namesakes.setdefault(_name(job), _Namesakes())
        namesakes.count_in(job.submission_id)
        if not job.is_pending:
            namesakes.running.add(job)

    def remove(self, job: Job) -> None:
        namesakes = self._namesakes[_name(job)]
        namesakes.records[job.submission_id] -= 1
        if not namesakes.records[job.submission_id]:
            del namesakes.records[job.submission_id]
            namesakes.singletons.pop(job.submission_id, None)
        if namesakes.records:
            self.note_nodes_freed(job)
        else:
            del self._namesakes[_name(job)]

    def note_start(self, job: Job) -> None:
        self._namesakes[_name(job)].running.add(job)
        self.note_progress(job)

    def note_nodes_freed(self, job: Job) -> None:
        namesakes = self._namesakes[_name(job)]
        namesakes.running.discard(job)
        first = next(iter(namesakes.records))
        if first in namesakes.singletons and namesakes.is_turn_of(first):
            self._judge_again(namesakes.singletons.pop(first))

    def note_progress(self, job: Job) -> None:
        self._tell_of(job)
        if job.array:
            self.note_progress_of_tasks(job.array, list(job.array.waiting) if job.index is None else [job.index])

    def note_progress_of_tasks(self, array: Array, indexes: list[int]) -> None:
        for index in indexes:
            self._tell_of(ArrayTask(array, index))
        self._tell_of(array)

    def _tell_of(self, target: _Target) -> None:
        if target in self._awaiting_start and target.progress.started_at is not None:
            self._judge_again(self._awaiting_start.pop(target))
        if target in self._awaiting_end and target.progress.has_succeeded is not None:
            self._judge_again(self._awaiting_end.pop(target))


def is_by_task(dependency: Dependency) -> bool:
    """Whether the tasks of an array that has it wait for different things."""
    return any(_corresponds(condition) for condition in dependency.conditions)


def _corresponds(condition: Condition) -> bool:
    return condition.term.kind is Kind.AFTER_CORRESPONDING and isinstance(condition.target, Array)


def _for_task(condition: Condition, index: int | None) -> Condition:
    """Without a task of the same index, `aftercorr` waits for the whole array to succeed."""
    target = condition.target
    if _corresponds(condition) and isinstance(target, Array) and index is not None and target.has(index):
        target = ArrayTask(target, index)
    return Condition(condition.term, target, condition.is_on_array)


def leads_to(dependency: Dependency, jobs: list[Job], indexes: tuple[int, ...] | None) -> bool:
    """Whether it waits for one of the jobs, be it through others. `indexes` says which of an array's tasks they are."""
    wanted: set[_Target] = {job.array for job in jobs if job.array}
    wanted.update(job for job in jobs if not job.waiting_indexes)
    for job in jobs:
        if job.array:
            named = (indexes or job.array.waiting) if job.index is None else [job.index]
            wanted.update(ArrayTask(job.array, index) for index in named)
    seen: set[_Target] = set()
    to_visit = [dependency]
    while to_visit:
        for condition in to_visit.pop().conditions:
            if not condition.target or condition.status is Status.MET or condition.target in seen:
                continue
            if condition.target in wanted:
                return True
            seen.add(condition.target)
            records = _records(condition.target)
            to_visit += [record.dependency for record in records if record.dependency and not record.is_finished]
    return False


def _records(target: _Target) -> list[Job]:
    if isinstance(target, Array):
        return target.records
    record = target.array.record_of(target.number) if isinstance(target, ArrayTask) else target
    return [record] if record else []


def _name(job: Job) -> tuple[int, str]:
    return job.user.uid, job.name
