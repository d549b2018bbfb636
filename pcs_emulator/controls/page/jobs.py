"""A cluster's jobs: the unfinished ones first, and the latest of each kind first."""

from collections import Counter
from functools import partial

from pcs_emulator.controls.jobs import controller_of
from pcs_emulator.controls.page import job_output, nodes
from pcs_emulator.controls.page.paging import Json, ListPager
from pcs_emulator.controls.page.view import JobListing
from pcs_emulator.core.world import World
from pcs_emulator.kernel.timeline import iso8601
from pcs_emulator.pcs.store.records import Cluster, Node
from pcs_emulator.slurm.controller import Controller
from pcs_emulator.slurm.model.job import Job
from pcs_emulator.slurm.model.states import JobState, Reason

PAGE_SIZE = 10
WAITING_FOR_NODE = "WAITING FOR NODE"  # Slurm calls it RUNNING, with the flag CONFIGURING.
_MOST_CHARACTERS = 80


def count_unfinished(world: World, cluster: Cluster) -> dict[str, int]:
    """From the scheduler's own counts, so a folded cluster costs the same with any number of jobs."""
    if not cluster.workload:
        return {}
    statistics = controller_of(world, cluster).statistics()
    counts = {
        JobState.RUNNING.value: statistics.running - statistics.configuring,
        WAITING_FOR_NODE: statistics.configuring,
        JobState.PENDING.value: statistics.pending,
    }
    return {state: count for state, count in counts.items() if count}


def page(world: World, cluster: Cluster, listing: JobListing) -> Json | None:
    if not cluster.workload:
        return None
    controller = controller_of(world, cluster)

    def describe(job: Job) -> Json:
        output = job_output.of_job(world, cluster, job) if _key(job) in listing.open else None
        return _describe(controller, job) | {"delay": _delay(world, job), "output": output}

    latest_first = reversed(controller.kept_jobs.values())
    jobs = sorted(latest_first, key=lambda job: job.is_finished)
    counts: Counter[str] = Counter()
    in_state = []
    for job in jobs:
        state = _state(job)
        counts[state] += job.weight
        if listing.state in ("", state):
            in_state.append(job)
    pager = ListPager(PAGE_SIZE, key=_key, text=partial(_text, controller))
    return pager.page(jobs, pager.matching(in_state, listing), listing, describe) | {"counts": counts}


def _key(job: Job) -> str:
    return str(job.id)


def _state(job: Job) -> str:
    return WAITING_FOR_NODE if job.is_configuring else job.state


def _reason(controller: Controller, job: Job) -> str:
    reason = controller.reason(job)
    return "" if reason is Reason.NONE else reason


def _text(controller: Controller, job: Job) -> str:
    node_names = [node.name for node in job.run.shares]
    facts = [_label(job), job.name, job.user.name, _state(job), _reason(controller, job)]
    return " ".join([*facts, *job.partitions, *node_names])


def _label(job: Job) -> str:
    """Its id as squeue writes it."""
    if not job.array:
        return str(job.id)
    if job.index is None:
        return f"{job.array.id}_[{_cut(job.array.waiting_text)}]"
    return f"{job.array.id}_{job.index}"


def _cut(text: str) -> str:
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}…"


def _time(timestamp: float | None) -> str | None:
    return None if timestamp is None else iso8601(timestamp)


def _describe(controller: Controller, job: Job) -> Json:
    run = job.run
    return {
        "label": _label(job),
        "name": _cut(job.name),
        "user": job.user.name,
        "queue": ",".join(job.partitions),
        "state": _state(job),
        "reason": _reason(controller, job),
        "exit": run.exit._asdict() if job.is_finished else None,
        "nodes": _cut(run.node_list),
        "submit_time": _time(job.first_submitted_at),
        "start_time": None if job.is_configuring else _time(run.started_at),
        "end_time": _time(run.ended_at),
    }


def _delay(world: World, job: Job) -> Json | None:
    """The node that holds it up, if one does. `seconds_left` is until that joins, or is given up."""
    if job.is_pending:
        return _after_lost_node(job)
    if job.is_finished:
        return None
    troubled = (node for node in job.run.shares if nodes.will_not_join(node) or nodes.has_vanished(node))
    if node := next(troubled, None):
        return _waiting_for(world, node, nodes.trouble(node))
    if node := next((node for node in job.run.shares if node in job.run.booting), None):
        return _waiting_for(world, node, None)
    return None


def _waiting_for(world: World, node: Node, trouble: str | None) -> Json:
    boot = node.instance and node.instance.boot
    seconds_left = world.state.timeline.seconds_left(boot) if boot else None
    return {"node": node.name, "trouble": trouble, "seconds_left": seconds_left}


def _after_lost_node(job: Job) -> Json | None:
    if not job.earlier_runs:
        return None
    last_run = job.earlier_runs[-1]
    for node in last_run.shares:
        if node.name == last_run.failed_node:
            return {"node": node.name, "trouble": nodes.trouble(node), "seconds_left": None}
    return None
