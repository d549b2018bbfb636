"""Finds the records of jobs, by the rules that sacct and the REST API share."""

import sys

from pcs_emulator.slurm.model import times
from pcs_emulator.slurm.model.history import HistoryFilter, Record, TimeWindow
from pcs_emulator.slurm.model.job import Job, Run
from pcs_emulator.slurm.model.references import admits
from pcs_emulator.slurm.model.states import JobState
from pcs_emulator.slurm.scheduling.site import Site

_ALL_STEPS = {""}


def find(site: Site, wanted: HistoryFilter) -> list[Record]:
    """In the order of their submission."""
    config = site.config
    if "nojobs" in config.enforced or not admits(wanted.clusters, config.cluster_name):
        return []
    oldest = site.now - config.purge_days * times.DAY if config.purge_days > 0 else 0
    window = wanted.window(site.now)
    has_steps = wanted.with_steps and "nosteps" not in config.enforced
    records = []
    for job, step_names in _candidates(site, wanted).items():
        found = []
        for run in job.runs:
            is_kept = run.ended_at is None or run.ended_at >= oldest
            steps = [step for step in run.steps if has_steps and step_names & {"", step.id}]
            record = Record(run.job_as_it_was or job, run, steps)
            if is_kept and _is_in_window(run, wanted, window) and _is_wanted(record, wanted):
                found.append(record)
        records += found if wanted.with_earlier_runs else found[-1:]
    return sorted(records, key=lambda record: (int(record.run.submitted_at), record.job.id))


def _candidates(site: Site, wanted: HistoryFilter) -> dict[Job, set[str]]:
    """With the names of the steps that are asked for. An empty one stands for all."""
    table = site.table
    if not wanted.references:
        return dict.fromkeys([*table.kept.values(), *table.refused.values()], _ALL_STEPS)
    jobs: dict[Job, set[str]] = {}
    for reference in dict.fromkeys(wanted.references):
        refused = table.refused.get(reference.job_id)
        for job in [refused] if refused else table.named(reference, table.kept):
            jobs.setdefault(job, set()).add(reference.step)
    return jobs


def _is_in_window(run: Run, wanted: HistoryFilter, window: TimeWindow) -> bool:
    if wanted.is_by_submission:
        return window.start <= int(run.submitted_at) <= window.end and admits(wanted.states, run.state)
    if wanted.states:
        return any(_was_in(state, run, window) for state in wanted.states)
    return window.meets(run.submitted_at if wanted.references else run.eligible_at, run.ended_at)


def _was_in(state: JobState, run: Run, window: TimeWindow) -> bool:
    if state is JobState.PENDING:
        return window.meets(run.eligible_at, run.ended_at if run.started_at is None else run.started_at)
    if state is JobState.RUNNING:
        return window.meets(run.started_at, run.ended_at)
    return run.state is state and window.meets(run.ended_at, run.ended_at)


def _is_wanted_job(job: Job, wanted: HistoryFilter) -> bool:
    user = job.user
    return (
        admits(wanted.accounts, job.billing.account)
        and admits(wanted.association_ids, str(job.billing.association_id))
        and admits(wanted.constraints, job.spec.constraints or "")
        and admits(wanted.groups, user.name, str(user.gid))
        and admits(wanted.names, job.name)
        and admits(wanted.partitions, *job.partitions)
        and admits(wanted.qos, job.billing.qos)
        and admits(wanted.reservations)
        and admits(wanted.users, user.name, str(user.uid))
        and admits(wanted.wckeys, job.billing.wckey, job.billing.wckey.removeprefix("*"))
    )


def _is_wanted(record: Record, wanted: HistoryFilter) -> bool:
    if not (_is_wanted_job(record.job, wanted) and admits(wanted.exit_codes, str(record.exit.code))):
        return False
    run = record.run
    return (
        (wanted.cpu_counts is None or run.cpus in wanted.cpu_counts)
        and (wanted.node_counts is None or len(run.shares) in wanted.node_counts)
        and (wanted.time_limits is None or (record.job.time_limit or sys.maxsize) in wanted.time_limits)
        and (not wanted.nodes or any(node.name in wanted.nodes for node in run.shares))
    )
