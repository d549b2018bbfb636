"""A cluster's scheduler: first in, first out, though a later job that fits may pass."""

import heapq

from pcs_emulator.pcs.fleet import shortages
from pcs_emulator.pcs.store.records import Cluster, Group, Node
from pcs_emulator.pcs.store.state import State
from pcs_emulator.slurm.accounting.books import Books
from pcs_emulator.slurm.model.accounts import AdminLevel
from pcs_emulator.slurm.model.demand import Demand
from pcs_emulator.slurm.model.job import Job
from pcs_emulator.slurm.model.shares import Share
from pcs_emulator.slurm.model.users import User
from pcs_emulator.slurm.runner import JobRunner
from pcs_emulator.slurm.scheduling.lines import Line, Ticket
from pcs_emulator.slurm.scheduling.running import Running
from pcs_emulator.slurm.scheduling.site import Site
from pcs_emulator.slurm.scheduling.waiting import Waiting


def of(state: State, runner: JobRunner, cluster: Cluster) -> "Scheduler":
    if not isinstance(cluster.workload, Scheduler):
        cluster.workload = Scheduler(state, runner, cluster)
    return cluster.workload


class Scheduler:
    """It makes the passes, and is the `Workload` that the fleet reports to."""

    def __init__(self, state: State, runner: JobRunner, cluster: Cluster) -> None:
        self.site = Site(state, cluster)
        self.books = Books()
        self.waiting = Waiting(self.site, self._run_pass)
        self.running = Running(self.site, self.waiting, runner)
        self.usage_as_listed: dict[Node, Share] = {}

    # Rights

    def is_administrator(self, user: User) -> bool:
        return self.books.admin_level(user, self.site.config) is AdminLevel.ADMINISTRATOR

    def is_operator(self, user: User) -> bool:
        """An administrator is one too."""
        return self.books.admin_level(user, self.site.config) is not AdminLevel.NONE

    def may_act_on(self, user: User, job: Job) -> bool:
        return user.uid == job.user.uid or self.is_operator(user)

    # Passes

    def _run_pass(self, at_once: bool) -> None:
        for job in self.waiting.doomed:
            self.running.cancel(job, user=None)
        placement = self.site.placement
        if not placement.has_room:
            return
        turns = [(ticket.order, ticket) for line in self.waiting.lines.awake if (ticket := line.first)]
        heapq.heapify(turns)
        while turns and placement.has_room:
            _, ticket = heapq.heappop(turns)
            if following := self._take_turn(ticket, at_once):
                heapq.heappush(turns, (following.order, following))

    def _take_turn(self, ticket: Ticket, at_once: bool) -> Ticket | None:
        """Gives the line's next ticket that is worth a try."""
        line = ticket.line
        array = ticket.job.array
        if not ticket.is_valid:
            return line.first
        if array and array.is_at_its_limit:
            self.waiting.review(ticket.job)
            return line.first
        if self._try_to_start(ticket, at_once):
            return line.first
        following = line.first_that_fits(ticket.memory, lambda demand: self._fits(demand, line))
        if not following:
            self.waiting.lines.put_to_sleep(line, self._required_node_without_room(line))
        return following

    def _try_to_start(self, ticket: Ticket, at_once: bool) -> bool:
        job = ticket.job
        for name in ticket.line.shape.partitions:
            if shares := self.site.placement.choose(job.demand, self.site.config.partitions[name]):
                is_backfill = self.waiting.lines.first_in(name) is not ticket
                job.was_sized = True
                if job.array and job.waiting_indexes:
                    job = self.waiting.split_off(job.array, next(iter(job.waiting_indexes)))
                self.running.start(job, name, shares, is_backfill, at_once)
                return True
        return False

    def _fits(self, demand: Demand, line: Line) -> bool:
        partitions = self.site.config.partitions
        return any(self.site.placement.fits(demand, partitions[name]) for name in line.shape.partitions)

    def _required_node_without_room(self, line: Line) -> str | None:
        nodes = self.site.config.nodes
        for name in sorted(line.shape.demand.required):
            if name not in nodes or not self.site.placement.has_room_on(nodes[name], line.smallest_demand):
                return name
        return None

    # What the fleet reports

    def node_changed(self, node: Node) -> None:
        self.site.note_change()
        if self.site.placement.file(node):
            self.waiting.lines.wake_for(node.name)
            self.waiting.ask_for_pass()
        if node.is_up:
            self.running.note_node_up(node)

    def node_fell_silent(self, node: Node) -> None:
        self.running.cut_off(node)

    def node_lost(self, node: Node, has_timed_out: bool) -> None:
        self.running.lose_node(node, has_timed_out)

    def group_can_launch(self, group: Group) -> None:
        self.waiting.lines.wake_for(None)
        self.waiting.ask_for_pass(at_once=True)

    def cluster_changed(self) -> None:
        self.site.reconfigure()
        for job in list(self.site.table.known.values()):
            if job.is_finished:
                continue
            if self.site.partitions_of(job):
                self.waiting.review(job)
            else:
                self.running.lose_partition(job)
        self.waiting.ask_for_pass(at_once=True)

    @property
    def has_unfinished_jobs(self) -> bool:
        return self.site.table.unfinished_count > 0

    def can_get_further(self) -> bool:
        if self.site.alarms.are_set or self.running.waits_for_boots:
            return True
        partitions = [self.site.config.partitions[name] for name in self.waiting.lines.partitions]
        groups = {group for partition in partitions for group in partition.hardware}
        return any(group.nodes_in_a_phase or shortages.may_end(self.site.state, group) for group in groups)

    def settling_ended(self) -> None:
        self.waiting.take_back_those_given_up()
