"""squeue's lines for the steps that are running."""

import sys
from typing import NamedTuple

from pcs_emulator.slurm.cli import words
from pcs_emulator.slurm.cli.formats import FieldTable, OutputField, name_order
from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.squeue.filters import QueueFilter
from pcs_emulator.slurm.model import hostlist
from pcs_emulator.slurm.model.job import BATCH_STEP, Job, Step


class QueueStep(NamedTuple):
    invocation: Invocation
    job: Job
    step: Step

    @property
    def id(self) -> str:
        job = self.job
        return f"{job.array.id}_{job.index}.{self.step.id}" if job.array else f"{job.id}.{self.step.id}"

    @property
    def id_order(self) -> tuple[int, int]:
        return self.job.id, sys.maxsize if self.step.id == BATCH_STEP else int(self.step.id)

    @property
    def nodes(self) -> str:
        return hostlist.compress(self.step.shares)

    @property
    def seconds_used(self) -> int:
        return int(self.invocation.now) - int(self.step.started_at)


def find(invocation: Invocation, wanted: QueueFilter) -> list[QueueStep]:
    return [
        QueueStep(invocation, job, step)
        for job in invocation.controller.jobs(invocation.user)
        for step in job.run.steps
        if step.ended_at is None and wanted.admits_step(job, step)
    ]


_Field = OutputField[QueueStep]
STEP_FIELDS = FieldTable(
    "job step",
    [
        _Field("StepID", "i", "STEPID", lambda row: row.id, lambda row: row.id_order),
        _Field("StepName Name", "j", "NAME", lambda row: row.step.name),
        _Field("StepState", "", "STATE", lambda row: row.step.state),
        _Field("JobID", "", "JOBID", lambda row: row.job.id),
        _Field("ArrayJobID", "", "ARRAY_JOB_ID", lambda row: row.job.submission_id),
        _Field("ArrayTaskID", "", "ARRAY_TASK_ID", lambda row: row.job.index if row.job.array else "N/A"),
        _Field("Cluster", "", "CLUSTER", lambda row: row.invocation.config.cluster_name),
        _Field("Partition", "P", "PARTITION", lambda row: row.job.partitions[0]),
        _Field("UserName", "u", "USER", lambda row: row.job.user.name),
        _Field("UserID", "U", "UID", lambda row: row.job.user.uid, lambda row: row.job.user.uid),
        _Field("Nodes", "N", "NODELIST", lambda row: row.nodes, lambda row: name_order(row.nodes), overflows=True),
        _Field("NumCPUs", "", "NUM_CPUS", lambda row: sum(share.cpus for share in row.step.shares.values())),
        _Field("NumTasks", "A", "TASKS", lambda row: row.step.tasks, lambda row: row.step.tasks),
        _Field("StartTime", "S", "START_TIME", lambda row: words.moment(row.invocation, row.step.started_at)),
        _Field("TimeLimit", "l", "TIME_LIMIT", lambda row: "UNLIMITED"),
        _Field(
            "TimeUsed",
            "M",
            "TIME",
            lambda row: words.short_duration(row.seconds_used),
            lambda row: row.seconds_used,
            overflows=True,
        ),
    ],
    lacking="""Container ContainerID CPUFreq cpus-per-tres mem-per-tres Network ResvPort StdErr StdIn StdOut tres-bind
        tres-freq tres-per-node tres-per-socket tres-per-step tres-per-task""",
)
