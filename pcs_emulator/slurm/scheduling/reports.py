"""What the scheduler writes into the journal, for PCS's logs."""

from pcs_emulator.pcs.store.facts import JobChanged
from pcs_emulator.slurm.model.job import Job
from pcs_emulator.slurm.model.signals import Exit
from pcs_emulator.slurm.model.states import JobState
from pcs_emulator.slurm.scheduling.site import Site

_NO_EXIT = Exit()


def report(site: Site, job: Job, event: JobState, final_exit: Exit = _NO_EXIT) -> None:
    run = job.run
    change = JobChanged(
        time=site.now,
        cluster=site.cluster,
        version=site.config.release.name,
        state=event.value,
        job_id=job.id,
        name=job.name,
        user=job.user.name,
        uid=job.user.uid,
        gid=job.user.gid,
        partition=",".join(job.partitions),
        directory=job.spec.directory or "",
        time_limit=job.time_limit,
        submitted_at=run.submitted_at,
        begins_at=run.eligible_at or 0,
        started_at=run.started_at,
        instances=run.instances,
        node_count=len(run.shares),
        cpus=run.cpus,
        exit_code=final_exit.code,
        signal=final_exit.signal,
    )
    site.state.journal.append(change)
