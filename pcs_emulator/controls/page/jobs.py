"""A cluster's jobs: the unfinished ones first, and the latest of each kind first."""

from collections import Counter
from functools import partial

from pcs_emulator.controls.jobs import controller_of
from pcs_emulator.controls.page import job_output
from pcs_emulator.controls.page.delays import Delays
from pcs_emulator.controls.page.paging import Json, ListPager
from pcs_emulator.controls.page.view import JobListing
from pcs_emulator.core.world import World
from pcs_emulator.kernel.timeline import iso8601
from pcs_emulator.pcs.store.records import Cluster
from pcs_emulator.slurm.controller import Controller
from pcs_emulator.slurm.model.job import Job
from pcs_emulator.slurm.model.references import read_reference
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
    delays = Delays(world, cluster, controller)

    def describe(job: Job) -> Json:
        output = job_output.of_job(world, cluster, job) if _key(job) in listing.open else None
        return _describe(controller, job) | {"delay": delays.of(job), "output": output}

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
    matching = pager.matching(in_state, listing)
    if (named := _with_id(controller, listing.filter)) and named in in_state:
        matching = [named, *(job for job in matching if job is not named)]
    return pager.page(jobs, matching, listing, describe) | {"counts": counts}


def _with_id(controller: Controller, text: str) -> Job | None:
    """A short id is part of many rows' texts, and that of a waiting task is in none."""
    reference = read_reference(text.strip())
    if not (reference and (job := controller.kept_jobs.get(reference.job_id))):
        return None
    if not reference.indexes:
        return job
    return job.array.record_of(reference.indexes[0]) if job.array else None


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
