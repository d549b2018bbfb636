"""The lines of sacct's table, each for a run of a job or for a step, and the options that change how they read."""

import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pcs_emulator.slurm.cli import words
from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.options import CommandLine
from pcs_emulator.slurm.model import streams
from pcs_emulator.slurm.model.accounts import RecordFilter
from pcs_emulator.slurm.model.history import HistoryFilter, Record
from pcs_emulator.slurm.model.job import Job, Run, Step
from pcs_emulator.slurm.model.states import JobState
from pcs_emulator.slurm.model.tres import Tres

_UNITS = ("K", "M", "G", "T", "P")


class Stretch(NamedTuple):
    start: float | None
    end: float | None
    state: JobState


class SacctRow(NamedTuple):
    view: "SacctView"
    record: Record
    label: str  # Of the job, such as 7 or 7_[2-4].
    step: Step | None
    stretch: Stretch

    @property
    def job(self) -> Job:
        return self.record.job

    @property
    def run(self) -> Run:
        return self.record.run

    @property
    def part(self) -> Run | Step:
        return self.step or self.record.run

    @property
    def cpus(self) -> int:
        return sum(share.cpus for share in self.part.shares.values())

    @property
    def elapsed(self) -> int:
        start, end, _ = self.stretch
        return int(end or self.view.invocation.now) - int(start) if start else 0

    @property
    def planned(self) -> int:
        return self.record.planned_seconds(self.view.invocation.now)


class SacctView:
    def __init__(self, invocation: Invocation, line: CommandLine, wanted: HistoryFilter) -> None:
        self.invocation = invocation
        self.config = invocation.config
        self.files = streams.paths if line.has("expand-patterns") else streams.patterns
        self._wanted = wanted
        self._truncates_to = wanted.window(invocation.now) if line.has("truncate") else None
        self._lists_tasks = line.has("array")
        self._unit = "M" if line.has("noconvert") else ""
        if line.has("units"):
            self._unit = (line.last("units") or "")[:1].upper()
            if self._unit not in _UNITS:
                invocation.fatal("Invalid unit type")

    def rows(self, records: Iterable[Record]) -> Iterator[SacctRow]:
        """A job that is named only for some of its steps has no line of its own."""
        references = self._wanted.references
        whole = {reference.job_id for reference in references if not reference.step}
        shows_every_job = not references or not self._wanted.with_steps
        for record in records:
            job = record.job
            for label in self._labels(job):
                if shows_every_job or job.id in whole or job.submission_id in whole:
                    yield SacctRow(self, record, label, None, self._stretch(record.run))
                for step in record.steps:
                    yield SacctRow(self, record, label, step, self._stretch(step))

    def _labels(self, job: Job) -> list[str]:
        if not job.array:
            return [str(job.id)]
        if job.index is not None:
            return [f"{job.array.id}_{job.index}"]
        if self._lists_tasks:
            return [f"{job.array.id}_{index}" for index in job.array.waiting]
        return [f"{job.array.id}_[{job.array.waiting_text}]"]

    def _stretch(self, part: Run | Step) -> Stretch:
        window = self._truncates_to
        if not window or part.started_at is None:
            return Stretch(part.started_at, part.ended_at, part.state)
        if int(part.started_at) > window.end:
            return Stretch(None, None, JobState.PENDING)
        start = max(part.started_at, window.start)
        if part.ended_at is None or int(part.ended_at) > window.end:
            return Stretch(start, max(start, min(window.end, self.invocation.now)), JobState.RUNNING)
        return Stretch(min(start, part.ended_at), part.ended_at, part.state)

    def memory(self, megabytes: int) -> str:
        if not self._unit:
            return words.memory(megabytes)
        return words.amount(megabytes * 1024 / 1024 ** _UNITS.index(self._unit), self._unit)

    def tres(self, amounts: Tres) -> str:
        ordered = sorted(amounts.items())
        return ",".join(f"{name}={self.memory(amount) if name == 'mem' else amount}" for name, amount in ordered)

    @functools.cached_property
    def qos_ids(self) -> dict[str, int]:
        return {qos.name: qos.id for qos in self.invocation.controller.database.qos(RecordFilter())}

    @functools.cached_property
    def wckey_ids(self) -> dict[tuple[str, str], int]:
        wckeys = self.invocation.controller.database.wckeys(RecordFilter())
        return {(wckey.name, wckey.user): wckey.id for wckey in wckeys}
