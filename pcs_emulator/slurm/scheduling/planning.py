"""The plan that Slurm's backfill pass leaves: each job is taken to run to its limit. It shows, and binds nobody."""

import heapq
import itertools
from collections.abc import Iterable
from typing import NamedTuple

from pcs_emulator.pcs.store.records import Node
from pcs_emulator.slurm.model.job import Job
from pcs_emulator.slurm.model.plan import ExpectedStart, Plan, latest_end
from pcs_emulator.slurm.model.shares import together
from pcs_emulator.slurm.model.times import DAY
from pcs_emulator.slurm.scheduling.lines import Line, Ticket
from pcs_emulator.slurm.scheduling.site import Site
from pcs_emulator.slurm.scheduling.vacancies import Vacancies, vacancy
from pcs_emulator.slurm.scheduling.waiting import Waiting

# Slurm's defaults for bf_interval, bf_window and bf_max_job_test.
_PASS_SECONDS = 30
_WINDOW_SECONDS = DAY
_MOST_JOBS = 500
_MOST_TRIES = 10_000  # Slurm's pass also gives up after a time.


def plan(site: Site, waiting: Waiting) -> Plan:
    tickets = (ticket for ticket in waiting.lines.tickets.values() if _has_been_seen(waiting, ticket.job))
    first = heapq.nsmallest(_MOST_JOBS, tickets, key=lambda ticket: ticket.order)
    return _LookAhead(site).place(first) if first else {}


def _has_been_seen(waiting: Waiting, job: Job) -> bool:
    if job.array and job.array.is_at_its_limit:
        return False
    return (waiting.blocked_seconds(job) or 0) >= _PASS_SECONDS


class _ExpectedEnd(NamedTuple):
    time: float
    serial: int
    job: Job
    nodes: Iterable[Node]


class _LookAhead:
    """Goes from one job's end to the next. As in Slurm, a planned job keeps its nodes to itself."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._plan: Plan = {}
        self._vacancies = site.placement.vacancies.copy()
        self._emptied = Vacancies(site.config.hardware)  # Those of them that jobs have left entirely.
        self._set_aside: dict[Node, Job] = {}
        self._ended: set[Job] = set()
        self._ends: list[_ExpectedEnd] = []
        self._serials = itertools.count()
        self._tries = 0
        for job in site.table.known.values():
            if job.run.started_at is not None and not job.is_finished:
                self._expect_end(job, job.run.started_at, job.run.shares)

    def place(self, tickets: list[Ticket]) -> Plan:
        while tickets and self._ends and self._tries < _MOST_TRIES:
            time = self._pass_next_ends()
            tickets = self._start_those_that_fit(tickets, max(time, self._site.now))
        return self._plan

    def _expect_end(self, job: Job, start: float, nodes: Iterable[Node]) -> None:
        heapq.heappush(self._ends, _ExpectedEnd(latest_end(job, start), next(self._serials), job, nodes))

    def _pass_next_ends(self) -> float:
        time = self._ends[0].time
        freed: dict[Node, None] = {}
        while self._ends and self._ends[0].time == time:
            end = heapq.heappop(self._ends)
            self._ended.add(end.job)
            freed |= dict.fromkeys(end.nodes)
        for node in freed:
            self._reopen(node)
        return time

    def _reopen(self, node: Node) -> None:
        config = self._site.config
        planned = self._set_aside.get(node)
        if (planned and planned not in self._ended) or node.is_out_of_service or node.name not in config.nodes:
            return
        staying = [job for job in self._site.placement.jobs_on(node) if job not in self._ended]
        used = together(job.run.shares[node] for job in staying)
        free = vacancy(config.hardware[node.group], used, is_off=False)
        self._close(node)
        self._vacancies.add(node, free)
        if not staying:
            self._emptied.add(node, free)

    def _close(self, node: Node) -> None:
        self._vacancies.remove(node)
        self._emptied.remove(node)

    def _start_those_that_fit(self, tickets: list[Ticket], time: float) -> list[Ticket]:
        """Gives the others."""
        left = []
        blocked: set[Line] = set()
        for ticket in tickets:
            if ticket.line in blocked or not self._try_to_start(ticket, time):
                blocked.add(ticket.line)
                left.append(ticket)
        return left

    def _try_to_start(self, ticket: Ticket, time: float) -> bool:
        site = self._site
        for name, vacancies in itertools.product(ticket.line.shape.partitions, (self._emptied, self._vacancies)):
            self._tries += 1
            if nodes := site.placement.nodes_among(ticket.job.demand, site.config.partitions[name], vacancies):
                self._start(ticket.job, time, nodes)
                return True
        return False

    def _start(self, job: Job, time: float, nodes: list[Node]) -> None:
        if time > self._site.now + _WINDOW_SECONDS:
            self._plan[job] = ExpectedStart(time)
            return
        self._plan[job] = ExpectedStart(time, tuple(nodes))
        self._expect_end(job, time, nodes)
        for node in nodes:
            self._set_aside[node] = job
            self._close(node)
