"""Jobs that wait for nothing but nodes.

Those that ask for the same, memory aside, stand in one line, so that a few tries settle them all. A line that is
blocked sleeps until a node has more to offer.
"""

import bisect
import heapq
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from pcs_emulator.slurm.model.demand import Demand
from pcs_emulator.slurm.model.job import Job

_SPARE_ENTRIES = 16
_SPAN_WIDTHS = (32_768, 1024, 32, 1)  # In MB.


class Turn(NamedTuple):
    submission_id: int
    task: int
    serial: int


class LineShape(NamedTuple):
    partitions: tuple[str, ...]
    demand: Demand  # Its memory is 1 for any amount, or 0 for all of a node's.


@dataclass(eq=False, slots=True)
class Ticket:
    order: Turn
    job: Job
    line: "Line"
    memory: int
    issued_at: float
    is_valid: bool = True


class _TicketHeap:
    """Tickets in their order. One that is no longer valid is thrown away when it is met."""

    def __init__(self) -> None:
        self._heap: list[tuple[Turn, Ticket]] = []
        self.size = 0

    def add(self, ticket: Ticket) -> None:
        heapq.heappush(self._heap, (ticket.order, ticket))
        self.size += 1

    def note_one_invalid(self) -> None:
        self.size -= 1
        if len(self._heap) > 2 * self.size + _SPARE_ENTRIES:
            self._heap = [(order, ticket) for order, ticket in self._heap if ticket.is_valid]
            heapq.heapify(self._heap)

    @property
    def first(self) -> Ticket:
        while True:
            _, ticket = self._heap[0]
            if ticket.is_valid:
                return ticket
            heapq.heappop(self._heap)


class _ByMemory:
    """Finds the first ticket below an amount of memory. Each is filed under its amount, and under ever wider spans."""

    def __init__(self) -> None:
        self.amounts: list[int] = []  # In order.
        self._spans: dict[int, dict[int, _TicketHeap]] = {width: {} for width in _SPAN_WIDTHS}

    def add(self, ticket: Ticket) -> None:
        if ticket.memory not in self._spans[1]:
            bisect.insort(self.amounts, ticket.memory)
        for width, queues in self._spans.items():
            span = ticket.memory // width
            if span not in queues:
                queues[span] = _TicketHeap()
            queues[span].add(ticket)

    def remove(self, ticket: Ticket) -> None:
        for width, queues in self._spans.items():
            span = ticket.memory // width
            queues[span].note_one_invalid()
            if not queues[span].size:
                del queues[span]
        if ticket.memory not in self._spans[1]:
            del self.amounts[bisect.bisect_left(self.amounts, ticket.memory)]

    def first_below(self, limit: int) -> Ticket:
        """The widest spans cover most of the way, and each narrower kind most of what is left."""
        widest, *narrower = _SPAN_WIDTHS
        firsts = [queue.first for span, queue in self._spans[widest].items() if span < limit // widest]
        covered = limit // widest * widest
        for width in narrower:
            queues = self._spans[width]
            firsts += [queues[span].first for span in range(covered // width, limit // width) if span in queues]
            covered = limit // width * width
        return min(firsts, key=lambda ticket: ticket.order)


class Line:
    def __init__(self, shape: LineShape) -> None:
        self.shape = shape
        self._all = _TicketHeap()
        self._by_memory = _ByMemory()

    @property
    def first(self) -> Ticket | None:
        return self._all.first if self._all.size else None

    @property
    def smallest_demand(self) -> Demand:
        return self.shape.demand._replace(memory=self._by_memory.amounts[0])

    def add(self, ticket: Ticket) -> None:
        self._all.add(ticket)
        self._by_memory.add(ticket)

    def remove(self, ticket: Ticket) -> None:
        self._all.note_one_invalid()
        self._by_memory.remove(ticket)

    def first_that_fits(self, too_much: int, fits: Callable[[Demand], bool]) -> Ticket | None:
        """Where an amount of memory does not fit, no larger one does."""

        def is_too_much(memory: int) -> bool:
            return memory >= too_much or not fits(self.shape.demand._replace(memory=memory))

        amounts = self._by_memory.amounts
        if is_too_much(amounts[0]):
            return None
        fitting_count = bisect.bisect_left(amounts, True, lo=1, key=is_too_much)
        return self._by_memory.first_below(amounts[fitting_count - 1] + 1)


class Lines:
    def __init__(self) -> None:
        self.tickets: dict[Job, Ticket] = {}
        self.last_serial = 0
        self._lines: dict[LineShape, Line] = {}
        self._by_partition: dict[str, _TicketHeap] = {}
        self._awake: set[Line] = set()
        self._asleep: dict[str | None, set[Line]] = {}  # By the node that they need, or None if any may help.
        self._sleeps_on: dict[Line, str | None] = {}

    @property
    def awake(self) -> list[Line]:
        return list(self._awake)

    @property
    def partitions(self) -> list[str]:
        """Those that jobs wait in."""
        return list(self._by_partition)

    def first_in(self, partition: str) -> Ticket:
        return self._by_partition[partition].first

    def join(self, job: Job, partitions: tuple[str, ...], now: float) -> None:
        shape = LineShape(partitions, job.demand._replace(memory=min(job.demand.memory, 1)))
        if shape not in self._lines:
            self._lines[shape] = Line(shape)
        line = self._lines[shape]
        self.last_serial += 1
        order = Turn(job.submission_id, job.task_order, self.last_serial)
        ticket = Ticket(order, job, line, job.demand.memory, now)
        self.tickets[job] = ticket
        line.add(ticket)
        for partition in partitions:
            self._by_partition.setdefault(partition, _TicketHeap()).add(ticket)
        self._wake(line)

    def leave(self, job: Job) -> None:
        if not (ticket := self.tickets.pop(job, None)):
            return
        ticket.is_valid = False
        line = ticket.line
        line.remove(ticket)
        for partition in line.shape.partitions:
            self._by_partition[partition].note_one_invalid()
            if not self._by_partition[partition].size:
                del self._by_partition[partition]
        if not line.first:
            self._wake(line)
            self._awake.remove(line)
            del self._lines[line.shape]

    def put_to_sleep(self, line: Line, until_node: str | None) -> None:
        self._awake.discard(line)
        self._sleeps_on[line] = until_node
        self._asleep.setdefault(until_node, set()).add(line)

    def wake_for(self, node_name: str | None) -> None:
        """The node has more to offer. None stands for nodes that are off."""
        for line in [*self._asleep.get(None, ()), *self._asleep.get(node_name, ())]:
            self._wake(line)

    def _wake(self, line: Line) -> None:
        if line in self._sleeps_on:
            self._asleep[self._sleeps_on.pop(line)].remove(line)
        self._awake.add(line)
