"""Which jobs squeue's options ask for."""

import re

from pcs_emulator.slurm.cli import job_ids
from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.listing import listed, listed_nodes
from pcs_emulator.slurm.cli.options import CommandLine
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.job import Job, Step
from pcs_emulator.slurm.model.references import JobReference, admits
from pcs_emulator.slurm.model.states import JobState, read_state

_VALID_STATES = (
    "pending,running,suspended,completed,cancelled,failed,timeout,node_fail,preempted,boot_fail,deadline,"
    "out_of_memory,completing,configuring,expediting,resizing,resv_del_hold,requeued,requeue_fed,requeue_hold,"
    "revoked,signaling,special_exit,stage_out,stopped"
)
_STATES_NEVER_REACHED = {*_VALID_STATES.split(","), "rd", "rf", "rh", "se", "si", "so", "st"}


class QueueFilter:
    def __init__(self, invocation: Invocation, line: CommandLine) -> None:
        self._invocation = invocation
        self._accounts = frozenset(listed((line.last("accounts") or "").lower()))
        self._licenses = frozenset(listed(line.last("licenses")))
        self._names = frozenset(listed((line.last("name") or "").lower()))
        self._nodes = _nodes(invocation, line.last("nodelist"))
        self._qos = frozenset(listed((line.last("qos") or "").lower()))
        self._has_reservation = line.has("reservation")
        self._uids = _uids(invocation, line)
        self._shunned_uid = invocation.user.uid if line.has("notme") else None
        self.partitions = frozenset(listed(line.last("partitions")))

        states = line.last("states") or ("PD" if line.has("start") else "")
        self._states = _states(invocation, states) if states else None

        ids = job_ids.split(line.last("jobs") or line.last("steps") or "")
        self._references = job_ids.read(invocation, ids, lambda text: invocation.fail(f"Invalid job id: {text}"))
        self._whole_ids = {reference.job_id for reference in self._references if reference.indexes is None}
        self._tasks: dict[int, set[int]] = {}
        self._steps: dict[int, set[str]] = {}
        for reference in self._references:
            self._tasks.setdefault(reference.job_id, set()).update(reference.indexes or ())
            self._steps.setdefault(reference.job_id, set()).add(reference.step)

    def jobs(self) -> list[Job]:
        named = (job for job in self._candidates() if self._is_named(job))
        return [job for job in named if self._has_state(job) and self._has_traits(job)]

    def _candidates(self) -> list[Job]:
        """For a single id, Slurm asks for that job alone, and so learns if there is none."""
        controller = self._invocation.controller
        user = self._invocation.user
        if len(self._references) != 1:
            return controller.jobs(user)
        if not (jobs := controller.named(user, JobReference(self._references[0].job_id))):
            raise SlurmError(Code.JOB_ID)
        return jobs

    def admits_step(self, job: Job, step: Step) -> bool:
        named_steps = self._steps.get(job.id) or self._steps.get(job.submission_id) or {""}
        return (
            not named_steps.isdisjoint(("", step.id))
            and self._is_named(job)
            and self._has_owner(job)
            and admits(self.partitions, *job.partitions)
            and admits(self._nodes, *(node.name for node in step.shares))
        )

    def named_tasks(self, job: Job) -> set[int] | None:
        """None if the ids leave out no task of its array."""
        if not self._references or job.id in self._whole_ids or job.submission_id in self._whole_ids:
            return None
        return self._tasks.get(job.submission_id, set())

    def _is_named(self, job: Job) -> bool:
        tasks = self.named_tasks(job)
        return tasks is None or job.index in tasks or not tasks.isdisjoint(job.waiting_indexes or ())

    def _has_state(self, job: Job) -> bool:
        if self._states is None:
            return not job.is_finished or bool(job.completing)
        # A base state matches only a job without flags: one that is CONFIGURING does not count as RUNNING.
        base, *flags = job.states
        return not self._states.isdisjoint(flags or [base])

    def _has_owner(self, job: Job) -> bool:
        return job.user.uid != self._shunned_uid and (self._uids is None or job.user.uid in self._uids)

    def _has_traits(self, job: Job) -> bool:
        return (
            self._has_owner(job)
            and not self._has_reservation
            and admits(self._accounts, job.billing.account.lower())
            and admits(self._names, job.name.lower())
            and admits(self._qos, job.billing.qos.lower())
            and admits(self.partitions, *job.partitions)
            and admits(self._licenses, *re.findall(r"(?:^|[,|])([^:,|]+)", job.spec.licenses or ""))
            and admits(self._nodes, *(node.name for node in job.latest_allocation.shares))
        )


def _nodes(invocation: Invocation, text: str | None) -> frozenset[str]:
    names = listed_nodes(invocation, text or "", f"'{text}' invalid entry for --nodelist")
    for name in names:
        if name not in invocation.config.nodes:
            invocation.fail(f"Invalid node name {name}")
    return frozenset(names)


def _uids(invocation: Invocation, line: CommandLine) -> set[int] | None:
    given = [(option, value) for option, value in line.given if option in ("me", "users")]
    if not given:
        return None
    option, names = given[-1]
    if option == "me":
        return {invocation.user.uid}
    uids = set()
    for name in listed(names):
        if user := invocation.controller.users.find(name):
            uids.add(user.uid)
        else:
            invocation.log_error(f"Invalid user: {name}\n")
    return uids


def _states(invocation: Invocation, text: str) -> set[JobState]:
    if text.lower() == "all":
        return set(JobState)
    states = set()
    for name in listed(text):
        if state := read_state(name):
            states.add(state)
        elif name.lower() not in _STATES_NEVER_REACHED:
            invocation.fail(f"Invalid job state specified: {name}", f"Valid job states include: {_VALID_STATES}\n")
    return states
