"""srun: a step in the job that calls it, or else a job of its own. Whoever calls this runs the tasks."""

import posixpath
import shlex
from collections.abc import Sequence
from dataclasses import replace

from pcs_emulator.slurm.cli import job_options, submitting
from pcs_emulator.slurm.cli.invocation import Invocation, StepOrder
from pcs_emulator.slurm.cli.job_options import without_effect
from pcs_emulator.slurm.cli.job_values import BAD_OPTION
from pcs_emulator.slurm.cli.options import CommandLine, OptionTable, flag, lacking, optionally_valued, valued
from pcs_emulator.slurm.model.errors import SlurmError
from pcs_emulator.slurm.model.spec import JobSpec

_OF_JOBS = [
    *job_options.SHARED,
    *without_effect(
        flag("disable-status", "X"),
        flag("quit-on-interrupt"),
        flag("preserve-env", "E"),
        flag("pty"),
        optionally_valued("immediate", "I"),
        valued("accel-bind"),
        valued("cpu-bind"),
        valued("msg-timeout"),
        valued("mpi"),
        valued("slurmd-debug"),
        valued("wait", "W"),
    ),
]
_OPTIONS = OptionTable(
    [
        *(row.option for row in _OF_JOBS),
        *job_options.OTHER_SHARED,
        flag("exact"),
        flag("label", "l"),
        flag("overlap"),
        flag("unbuffered", "u"),  # Nothing here is buffered.
        optionally_valued("kill-on-bad-exit", "K"),
        valued("cpu_bind", same_as="cpu-bind"),
        *lacking("bcast bcast-exclude compress epilog help/h het-group jobid multi-prog no-allocate/Z prolog"),
        *lacking("relative/r send-libs task-epilog task-prolog threads/T x11"),
    ],
    usage_exit_code=BAD_OPTION,
    stops_at_operand=True,
)
_VARIABLES = job_options.variables(
    "SLURM_",
    """bcast chdir/REMOTE_CWD clusters cpu-bind distribution epilog error/STDERRMODE exact exclusive export/EXPORT_ENV
    hint input/STDINMODE kill-on-bad-exit/KILL_BAD_EXIT label/LABELIO mpi/MPI_TYPE ntasks open-mode
    output/STDOUTMODE overcommit overlap prolog task-epilog task-prolog""",
) | job_options.variables("SRUN_", "cpus-per-task export/EXPORT_ENV")
# In a job, these would only repeat what it has.
_VARIABLES_OUTSIDE_A_JOB = job_options.variables(
    "SLURM_",
    """account constraint dependency gpus gpus-per-node gpus-per-task gres job-name jobid/JOB_ID mem-per-cpu
    mem/MEM_PER_NODE nodes/JOB_NUM_NODES ntasks-per-node partition qos reservation signal time/TIMELIMIT wckey""",
)
_APPLIED_IN_A_STEP = frozenset(
    """chdir clusters cpus-per-task error exact exclude exclusive export input job-name kill-on-bad-exit label nodelist
    nodes ntasks ntasks-per-node open-mode output overcommit overlap quiet time unbuffered""".split()  # noqa: SIM905
)


def command_of(arguments: Sequence[str | None]) -> tuple[str | None, ...]:
    """None stands for a word that is not known yet. Unless a value is due there, it ends the options."""
    line = _OPTIONS.skim(["" if word is None else word for word in arguments])
    return tuple(arguments[len(arguments) - len(line.operands) :]) if line else ()


def run(invocation: Invocation) -> None:
    typed = _OPTIONS.read(invocation)
    if not typed.operands:
        invocation.fatal("No command given to execute.")
    if typed.operands[0] == ":":
        invocation.refuse_lacking("heterogeneous jobs")
    line = CommandLine([*_from_variables(invocation, typed), *typed.given], typed.operands)
    spec = job_options.read_spec(invocation, _OF_JOBS, line.given)
    spec = replace(spec, name=spec.name or posixpath.basename(line.operands[0]), command=tuple(line.operands))
    if line.has("exact") and invocation.allocation:
        spec = replace(spec, cpus_per_task=spec.cpus_per_task or invocation.allocation.demand.cpus_per_task)
    spec = submitting.completed(invocation, line, spec, is_batch=False)
    if line.has("test-only"):
        submitting.rehearse(invocation, _as_job(spec))
        return
    if invocation.allocation:
        _list_unapplied(invocation, line)
    else:
        invocation.awaited = submitting.submit(invocation, _as_job(spec))
        spec = replace(spec, required_nodes=None, excluded_nodes=None)  # Those have chosen the job's nodes.
    kills = line.last("kill-on-bad-exit") not in (None, "0")
    invocation.step = StepOrder(spec, labels=line.has("label"), kills_on_bad_exit=kills, overlaps=line.has("overlap"))


def _from_variables(invocation: Invocation, typed: CommandLine) -> list[tuple[str, str]]:
    names = _VARIABLES if invocation.allocation else _VARIABLES | _VARIABLES_OUTSIDE_A_JOB
    given = job_options.from_variables(invocation, _OPTIONS, names)
    return [(name, text) for name, text in given if not (name == "ntasks" and typed.has("ntasks-per-node"))]


def _as_job(spec: JobSpec) -> JobSpec:
    """The script is never run. It is there for the estimate that a `job_outcome` starts from."""
    return replace(spec, script=f"#!/bin/sh\n{shlex.join(spec.command or ())}", requeue=False)


def _list_unapplied(invocation: Invocation, line: CommandLine) -> None:
    for name, _ in line.given:
        if name not in _APPLIED_IN_A_STEP:
            invocation.note_unchecked(f"--{name}", "It has no effect on a step.")


def report(invocation: Invocation, error: SlurmError) -> None:
    invocation.log_error(f"Unable to allocate resources: {error.code.text}")
