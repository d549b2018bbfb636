"""Slurm's commands as programs of the shell: they read the node's files, and may wait for a job."""

from contextlib import suppress

from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.shell import limits
from pcs_emulator.shell.files import absolute
from pcs_emulator.shell.program_call import ProgramCall
from pcs_emulator.shell.programs.tasks import StepTasks
from pcs_emulator.shell.work import Allocation
from pcs_emulator.slurm.cli import sbatch
from pcs_emulator.slurm.cli.call import CommandCall
from pcs_emulator.slurm.cli.invocation import Invocation, StepOrder
from pcs_emulator.slurm.model.errors import Code
from pcs_emulator.slurm.model.job import Job
from pcs_emulator.slurm.model.references import JobReference, Selection
from pcs_emulator.slurm.model.signals import KILLED_BY, Exit
from pcs_emulator.slurm.model.states import JobState


def run(call: ProgramCall) -> None:
    machine = call.machine
    assert machine.cluster
    allocation = call.work.allocation
    if allocation and allocation.generation >= limits.MAX_GENERATIONS and call.name == "sbatch":
        call.work.break_off(f"Jobs submit each other deeper than the limit of {limits.MAX_GENERATIONS}.")
        return
    if allocation and allocation.run.ended_at is not None and call.name == "srun":
        call.fail(f"error: Unable to create step for job {allocation.job.id}: {Code.COMPLETED.text}")
        return
    if call.work.slurm_doubt:
        machine.state.unchecked.add("id", f"Slurm's commands on {call.process.start.host}", call.work.slurm_doubt)
    invocation = Invocation(
        controller=machine.controller,
        user=call.process.start.user,
        program=call.name,
        arguments=call.arguments,
        environment=call.environment,
        directory=call.directory,
        host=call.process.start.host,
        stdin=call.stdin,
        script=_script(call) if call.name == "sbatch" else None,
        allocation=allocation.job if allocation else None,
    )
    with suppress(Refusal):  # The command has said so in its own words.
        machine.chain.serve(CommandCall(machine.cluster, invocation))
    call.write("".join(invocation.stdout), "".join(invocation.stderr))
    if invocation.step and allocation:
        StepTasks(call, allocation, invocation.step, lambda step_exit: call.finish(_code_of(step_exit)))
    elif invocation.step and invocation.awaited:
        _run_in_own_job(call, invocation.awaited, invocation.step)
    elif invocation.awaited:
        _wait_for(call, invocation.awaited)
    else:
        call.finish(invocation.exit_code)


def _script(call: ProgramCall) -> str | None:
    path = sbatch.file_to_read(call.arguments)
    if call.work.has_local_files:
        return call.work.local_script
    if path == sbatch.STANDARD_INPUT:
        return call.stdin
    content = call.machine.files.disk.read(absolute(call.directory, path)) if path else None
    return None if content is None else content.decode(errors="replace")


def _code_of(final_exit: Exit) -> int:
    return KILLED_BY + final_exit.signal if final_exit.signal else final_exit.code


def _finish_after(call: ProgramCall, jobs: list[Job], exit_code: int) -> None:
    def finish() -> None:
        call.work.note_wait()
        call.finish(exit_code)

    if call.is_open:
        clock = call.work.clock
        appointment = clock.catch_up(max(job.run.spared_seconds for job in jobs), finish)
        call.clean_ups.append(lambda: clock.cancel(appointment))


def _wait_for(call: ProgramCall, job: Job) -> None:
    """The highest exit code of an array's tasks counts, and 1 for a job that had none of its own."""

    def finish() -> None:
        records = job.array.records if job.array else [job]
        codes = [record.run.exit.code or int(record.state is not JobState.COMPLETED) for record in records]
        _finish_after(call, records, max(codes))

    call.machine.controller.watch(job, finish)


def _run_in_own_job(call: ProgramCall, job: Job, order: StepOrder) -> None:
    machine = call.machine

    def run_tasks(allocation: Allocation) -> None:
        allocation.caller = call.work
        StepTasks(call, allocation, order, allocation.end)

    def finish() -> None:
        if job.state in (JobState.COMPLETED, JobState.FAILED):
            _finish_after(call, [job], _code_of(job.run.exit))
        else:
            call.write("", f"srun: error: Job {job.id} ended as {job.state}\n")
            _finish_after(call, [job], _code_of(job.run.exit) or 1)

    def give_up() -> None:
        del machine.allocations[job]
        if not job.is_finished:
            machine.controller.signal(job.user, Selection(references=(JobReference(job.id),)))

    machine.allocations[job] = run_tasks
    machine.controller.watch(job, finish)
    call.clean_ups.append(give_up)
