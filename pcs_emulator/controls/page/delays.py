"""The node that holds a job up, and what is wrong with that node."""

from pcs_emulator.controls.page import nodes
from pcs_emulator.controls.page.paging import Json
from pcs_emulator.core.world import World
from pcs_emulator.pcs.store.records import Cluster, Node
from pcs_emulator.slurm.controller import Controller
from pcs_emulator.slurm.model.job import Job
from pcs_emulator.slurm.model.states import Reason

_FOR_LACK_OF_NODES = (Reason.NODE_NOT_AVAILABLE, Reason.PRIORITY, Reason.RESOURCES)


class Delays:
    """For one look at one cluster."""

    def __init__(self, world: World, cluster: Cluster, controller: Controller) -> None:
        self._timeline = world.state.timeline
        self._cluster = cluster
        self._controller = controller
        self._troubled: dict[str, Node | None] = {}  # The first of each queue.

    def of(self, job: Job) -> Json | None:
        """`seconds_left` is until the node joins, or is given up."""
        if job.is_pending:
            return _after_lost_node(job) or self._in_its_queues(job)
        if job.is_finished:
            return None
        troubled = (node for node in job.run.shares if nodes.will_not_join(node) or nodes.has_vanished(node))
        if node := next(troubled, None):
            return self._waiting_for(node, nodes.trouble(node))
        if node := next((node for node in job.run.shares if node in job.run.booting), None):
            return self._waiting_for(node, None)
        return None

    def _waiting_for(self, node: Node, trouble: str | None) -> Json:
        boot = node.instance and node.instance.boot
        seconds_left = self._timeline.seconds_left(boot) if boot else None
        return {"node": node.name, "trouble": trouble, "seconds_left": seconds_left}

    def _in_its_queues(self, job: Job) -> Json | None:
        if self._controller.reason(job) not in _FOR_LACK_OF_NODES:
            return None
        node = next(filter(None, map(self._troubled_in, job.partitions)), None)
        return {"node": node.name, "trouble": nodes.trouble(node), "seconds_left": None} if node else None

    def _troubled_in(self, queue_name: str) -> Node | None:
        if queue_name not in self._troubled:
            queue = self._cluster.queues.get(queue_name)
            groups = [group for group in self._cluster.groups if queue and queue.uses(group.id)]
            troubled = (node for group in groups for node in group.nodes if nodes.trouble(node))
            self._troubled[queue_name] = next(troubled, None)
        return self._troubled[queue_name]


def _after_lost_node(job: Job) -> Json | None:
    if not job.earlier_runs:
        return None
    last_run = job.earlier_runs[-1]
    for node in last_run.shares:
        if node.name == last_run.failed_node:
            return {"node": node.name, "trouble": nodes.trouble(node), "seconds_left": None, "was_lost": True}
    return None
