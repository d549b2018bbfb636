"""Jobs that wait for nothing but nodes.

Those that ask for the same, memory aside, stand in one line, so that a few tries settle them all. A line that is
blocked sleeps until a node has more to offer.
"""

import bisect
import heapq
import itertools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from pcs_emulator.slurm.model.demand import Demand
from pcs_emulator.slurm.model.job import Job

_SPARE_ENTRIES = 16


class Order(NamedTuple):
    submission_id: int
    task: int
    serial: int


class Shape(NamedTuple):
    partitions: tuple[str, ...]
    demand: Demand  # Its memory is 1 for any amount, or 0 for all of a node's.


@dataclass(eq=False, slots=True)
class Ticket:
    order: Order
    job: Job
    line: "Line"
    memory: int
    issued_at: float
    is_valid: bool = True


class _Queue:
    """Tickets in their order. One that is no longer valid is thrown away when it is met."""

    def __init__(self) -> None:
        self._heap: list[tuple[Order, Ticket]] = []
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


class Line:
    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self._all = _Queue()
        self._by_memory: dict[int, _Queue] = {}
        self._amounts: list[int] = []  # Of memory, in order.

    @property
    def first(self) -> Ticket | None:
        return self._all.first if self._all.size else None

    def add(self, ticket: Ticket) -> None:
        if ticket.memory not in self._by_memory:
            self._by_memory[ticket.memory] = _Queue()
            bisect.insort(self._amounts, ticket.memory)
        self._by_memory[ticket.memory].add(ticket)
        self._all.add(ticket)

    def remove(self, ticket: Ticket) -> None:
        self._all.note_one_invalid()
        self._by_memory[ticket.memory].note_one_invalid()
        if not self._by_memory[ticket.memory].size:
            del self._by_memory[ticket.memory]
            del self._amounts[bisect.bisect_left(self._amounts, ticket.memory)]

    def first_that_fits(self, too_much: int, fits: Callable[[Demand], bool]) -> Ticket | None:
        """Where an amount of memory does not fit, no larger one does."""

        def is_too_much(memory: int) -> bool:
            return memory >= too_much or not fits(self.shape.demand._replace(memory=memory))

        if is_too_much(self._amounts[0]):
            return None
        count = bisect.bisect_left(self._amounts, True, lo=1, key=is_too_much)
        return min((self._by_memory[memory].first for memory in self._amounts[:count]), key=lambda ticket: ticket.order)


class Lines:
    def __init__(self) -> None:
        self.tickets: dict[Job, Ticket] = {}
        self.last_serial = 0
        self._serials = itertools.count(1)
        self._lines: dict[Shape, Line] = {}
        self._by_partition: dict[str, _Queue] = {}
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
        shape = Shape(partitions, job.demand._replace(memory=min(job.demand.memory, 1)))
        if shape not in self._lines:
            self._lines[shape] = Line(shape)
        line = self._lines[shape]
        self.last_serial = next(self._serials)
        order = Order(job.submission_id, sys.maxsize if job.index is None else job.index, self.last_serial)
        ticket = Ticket(order, job, line, job.demand.memory, now)
        self.tickets[job] = ticket
        line.add(ticket)
        for partition in partitions:
            self._by_partition.setdefault(partition, _Queue()).add(ticket)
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
