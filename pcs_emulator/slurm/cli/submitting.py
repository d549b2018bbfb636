"""What sbatch and srun both do with a job that they have read."""

import posixpath
import re
from dataclasses import replace

from pcs_emulator.slurm.cli import clusters, words
from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.options import CommandLine
from pcs_emulator.slurm.model import hostlist
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.job import Job
from pcs_emulator.slurm.model.spec import JobSpec, Submitter

# The variable in which a job or a step finds each of these options, as it was given.
_PASSED_ON = {
    "cpus-per-gpu": "SLURM_CPUS_PER_GPU",
    "cpus-per-task": "SLURM_CPUS_PER_TASK",
    "dependency": "SLURM_JOB_DEPENDENCY",
    "export": "SLURM_EXPORT_ENV",
    "gpus": "SLURM_GPUS",
    "gpus-per-node": "SLURM_GPUS_PER_NODE",
    "gpus-per-socket": "SLURM_GPUS_PER_SOCKET",
    "gpus-per-task": "SLURM_GPUS_PER_TASK",
    "ntasks-per-core": "SLURM_NTASKS_PER_CORE",
    "ntasks-per-gpu": "SLURM_NTASKS_PER_GPU",
    "ntasks-per-socket": "SLURM_NTASKS_PER_SOCKET",
    "threads-per-core": "SLURM_THREADS_PER_CORE",
}


def exported(invocation: Invocation, choice: str | None) -> dict[str, str]:
    """The variables that --export passes on. Slurm's own always go."""
    own = invocation.environment
    if choice is None:
        return dict(own)
    entries = [entry.replace('"', "") for entry in re.findall(r'(?:"[^"]*"|[^,])+', choice)]
    takes_all = any(entry.upper() == "ALL" for entry in entries)
    chosen = {name: value for name, value in own.items() if takes_all or name.startswith("SLURM_") or name in entries}
    chosen.update(entry.partition("=")[::2] for entry in entries if "=" in entry[1:])
    return chosen


def completed(invocation: Invocation, line: CommandLine, spec: JobSpec, is_batch: bool) -> JobSpec:
    """With what follows from where and how the command was called."""
    names = line.last("clusters")
    if names is not None and not clusters.can_reach(invocation, names):
        invocation.quit(1)
    environment = exported(invocation, line.last("export"))
    environment.setdefault("SLURM_SUBMIT_DIR", invocation.directory)  # So that it is never empty.
    environment |= {_PASSED_ON[name]: text for name, text in line.given if name in _PASSED_ON}
    submit_line = " ".join([invocation.program, *invocation.arguments])
    if per_gpu := spec.inert.get("memory_per_tres"):
        environment["SLURM_MEM_PER_GPU"] = per_gpu.rpartition(":")[2]
    parent = invocation.allocation and invocation.allocation.spec.submitter
    generation = parent.generation + 1 if parent else 0
    return replace(
        spec,
        directory=posixpath.normpath(posixpath.join(invocation.directory, spec.directory or ".")),
        environment=environment,
        submitter=Submitter(submit_line, invocation.directory, invocation.host, is_batch, generation),
    )


def submit(invocation: Invocation, spec: JobSpec) -> Job:
    try:
        return invocation.controller.submit(invocation.user, spec)
    except SlurmError as error:
        invocation.log_error(*_causes(invocation, spec, error.code))
        raise


def _causes(invocation: Invocation, spec: JobSpec, code: Code) -> list[str]:
    """What the controller says besides its error."""
    partitions = invocation.config.partitions
    names = (spec.partition or invocation.config.default_partition or "").split(",")
    if code is Code.PARTITION:
        return [f"invalid partition specified: {name}" for name in names if name not in partitions][:1]
    if code is not Code.NODE_CONFIGURATION:
        return []
    kinds = [hardware for name in names for hardware in partitions[name].hardware.values()]
    cpus = max((spec.cpus_per_task or 1) * (spec.tasks_per_node or 1), spec.cpus_per_node or 1)
    memory = spec.memory_per_node or (spec.memory_per_cpu or 0) * cpus
    causes = []
    if kinds and all(cpus > hardware.cpus for hardware in kinds):
        causes.append("CPU count per node can not be satisfied")
    if kinds and all(memory > hardware.memory - hardware.reserved_memory for hardware in kinds):
        causes.append("Memory specification can not be satisfied")
    return causes[:1]


def rehearse(invocation: Invocation, spec: JobSpec) -> None:
    try:
        found = invocation.controller.rehearse(invocation.user, spec)
    except SlurmError as error:
        invocation.print_error(f"allocation failure: {error.code.text}")
        invocation.quit(1)
    if not found.starts_now:
        invocation.note_unchecked("--test-only", "The start that it gives leaves the wait for busy nodes out.")
    start = words.moment(invocation, max(invocation.now, spec.begin_time or 0))
    cpus = sum(share.cpus for share in found.shares.values())
    place = f"on nodes {hostlist.compress(found.shares)} in partition {found.partition}"
    # The stray "a" is Slurm's.
    invocation.print_error(
        f"{invocation.program}: Job {found.job_id} to start at {start} a using {cpus} processors {place}"
    )
