"""Runs a job's script on its first node, and tells the scheduler how it ends."""

import re

from pcs_emulator.kernel.timeline import iso8601
from pcs_emulator.shell import limits
from pcs_emulator.shell.clock import Appointment
from pcs_emulator.shell.files import absolute
from pcs_emulator.shell.machines import Machine
from pcs_emulator.shell.needs import shebang_of
from pcs_emulator.shell.process import Process
from pcs_emulator.shell.programs import signals as trapping
from pcs_emulator.shell.programs.signals import Reaction
from pcs_emulator.shell.programs.table import NodePrograms
from pcs_emulator.shell.start import Start
from pcs_emulator.shell.work import Allocation, as_error_line
from pcs_emulator.slurm.model import signals, streams
from pcs_emulator.slurm.model.execution import CANNOT_OPEN_FILES, MAX_PAYLOAD, Payload, Reach
from pcs_emulator.slurm.model.job import Job
from pcs_emulator.slurm.model.script import DEFAULT_SECONDS
from pcs_emulator.slurm.model.signals import Exit
from pcs_emulator.slurm.model.states import JobState

_EARLIEST_WARNING = 30  # Slurm looks at time limits about so often.
_MOST_NAMED = 10
_KILLS_ITSELF = re.compile(r"(?:^|[;&|{(]|\b(?:do|else|then))[ \t]*kill [^\n;]*\$\$", re.MULTILINE)
_CAUSES_OF_A_KILL = {
    JobState.REQUEUED: "DUE TO JOB REQUEUE",
    JobState.TIMEOUT: "DUE TO TIME LIMIT",
    JobState.CANCELLED: "DUE to SIGNAL Terminated",
}


def launch(machine: Machine, job: Job) -> "JobWork | None":
    if not job.is_batch:
        work = JobWork(machine, job)
        machine.turns.add(work.call_srun, work.break_off)
        return work
    if not job.payload:
        _list_as_estimated(machine, job, f"With its environment, it is over the limit of {MAX_PAYLOAD} characters.")
        return None
    work = JobWork(machine, job)
    start = work.start_of(job.payload)
    if obstacle := _obstacle(machine, job, start):
        _list_as_estimated(machine, job, obstacle)
        return None
    work.begin(start)
    return work


def _obstacle(machine: Machine, job: Job, start: Start) -> str | None:
    shebang = shebang_of(start.script)
    if not start.script.startswith("#!"):
        return "It does not start with #!."
    if job.run.restarts > limits.MAX_GENERATIONS:
        return f"The job has restarted more often than the limit of {limits.MAX_GENERATIONS} times."
    lacking = NodePrograms(machine).lacking_in(start) if shebang.is_shell else [shebang.program]
    return _lacks(lacking) if lacking else None


def _lacks(programs: list[str]) -> str:
    return f"The node lacks {', '.join(programs[:_MOST_NAMED])}: see answer_command."


def _list_as_estimated(machine: Machine, job: Job, cause: str, how_far: str = "It did not run.") -> None:
    _list(machine, job, f"{how_far} {cause} Its end is guessed: see job_outcome.")


def _list(machine: Machine, job: Job, detail: str) -> None:
    subject = f"job {job.name or 'without a name'} of the cluster {machine.controller.config.cluster_name}"
    machine.state.unchecked.add("script", subject, detail)


class JobWork(Allocation):
    """The scheduler's `Execution`."""

    def __init__(self, machine: Machine, job: Job) -> None:
        super().__init__(machine, job)
        self._process: Process | None = None
        self._files = streams.StandardFiles("", "", "")
        self._deadlines: list[Appointment] = []
        self._was_warned = False
        self._fatal_signal: int | None = None  # It has got it, and only its EXIT trap is left to run.

    def start_of(self, payload: Payload) -> Start:
        job = self.job
        directory = absolute("/", job.spec.directory or "")
        return Start(
            script=payload.script,
            user=job.user,
            host=next(iter(job.run.shares)).name,
            directory=directory,
            environment={**self.machine.login_environment(job.user), **payload.environment, **self.variables},
            arguments=(job.spec.command or ())[1:],
            setting=shebang_of(payload.script).setting,
            is_of_job=True,
        ).encodable()

    def begin(self, start: Start) -> None:
        self.machine.make_folder(start.directory)
        try:
            stdin = self._open_files()
        except OSError:
            self.machine.turns.add(lambda: self.end(CANNOT_OPEN_FILES), self.break_off)
            return
        programs = NodePrograms(self.machine)
        start = start._replace(stdin=stdin, takes_signals=programs.takes_signals(start))
        self._process = Process(self, programs, start, self._write, self._note_end_of_script)

    def _open_files(self) -> str:
        """Gives the script's input."""
        files = self.machine.files
        given = streams.StandardFiles(*(path and absolute("/", path) for path in streams.paths(self.job)))
        for path in filter(None, (given.output, given.error)):
            files.open_output(path, appends=bool(self.job.spec.appends))
        self._files = given._replace(error=given.error or given.output)
        content = files.disk.read(given.input) if given.input else b""
        if content is None:
            raise OSError(given.input)
        return content.decode(errors="replace")

    def call_srun(self) -> None:
        if not self.is_over:
            self.machine.allocations[self.job](self)

    def _write(self, stdout: str, stderr: str) -> None:
        for path, text in ((self._files.output, stdout), (self._files.error, stderr)):
            if path and text:
                self.machine.files.append_output(path, text)

    # Ending

    def _note_end_of_script(self, exit_code: int) -> None:
        assert self._process
        number = exit_code - signals.KILLED_BY
        is_signal = number == self._fatal_signal or (number > 0 and _KILLS_ITSELF.search(self._process.start.script))
        final_exit = Exit(signal=number) if is_signal else Exit(exit_code)
        if self.wait_count or self.run.ended_at is not None:
            self.end(final_exit)
        else:
            self.machine.controller.end_after(self.job, DEFAULT_SECONDS, final_exit)

    def end(self, final_exit: Exit) -> None:
        if not self.is_over:
            self.stop()
            self.machine.controller.end_script(self.job, self.run, final_exit)

    def meet_lacking(self, program: str) -> None:
        if self.caller:
            self.caller.meet_lacking(program)
        else:
            self.give_up(_lacks([program]))

    def give_up(self, cause: str) -> None:
        if self.caller:
            self.caller.break_off(cause)
        elif self.run.ended_at is not None:
            self.stop()
        elif not self.is_over:
            _list_as_estimated(self.machine, self.job, cause, how_far="It ran only in part.")
            estimate = self.job.estimate
            self.machine.controller.end_after(self.job, max(estimate.seconds, self.clock.elapsed), estimate.exit)

    def break_off(self, message: str) -> None:
        if self.caller:
            self.caller.break_off(message)
        elif not self.is_over:
            self._write("", as_error_line(message))
            _list(self.machine, self.job, f"It was made to fail. {message}")
            self.end(Exit(1))

    # What the scheduler asks

    def follow_time_limit(self) -> None:
        for deadline in self._deadlines:
            self.clock.cancel(deadline)
        self._deadlines = []
        if self.job.time_limit is None:
            return
        limit = self.job.time_limit * 60
        self._deadlines.append(self.clock.deadline(limit, lambda: self.machine.controller.time_out(self.job)))
        if (warning := self.job.spec.time_warning) and not self._was_warned:
            self._deadlines.append(self.clock.deadline(max(_EARLIEST_WARNING, limit - warning.seconds), self._warn))

    def _warn(self) -> None:
        warning = self.job.spec.time_warning
        assert warning
        self._was_warned = True
        self.signal(warning.signal, Reach.SCRIPT if warning.reaches_script else Reach.STEPS)

    def signal(self, number: int, reach: Reach) -> None:
        if self._kills_script(number, reach):
            self.end(Exit(signal=number))

    def _kills_script(self, number: int, reach: Reach) -> bool:
        """Sends the signal, and tells whether the script has died of it at once."""
        self.note_wait()
        process = self._process
        reaction = Reaction.NONE
        if process and Reach.SCRIPT in reach:
            reaction = trapping.send(process, number, reaches_children=reach is Reach.ALL)
        if reaction is Reaction.EXIT_TRAP:
            self._fatal_signal = number
        if reaction is Reaction.DEATH_WITHOUT_ITS_TRAP:
            _list(self.machine, self.job, "Its trap did not run, since it waited for another bash or has a DEBUG trap.")
        if reaction in (Reaction.DEATH, Reaction.DEATH_WITHOUT_ITS_TRAP):
            return True
        is_ignored = process and process.traps.get(number) == ""  # Then by the programs that it starts, too.
        if Reach.STEPS in reach and not is_ignored:
            for signal_step in list(self.steps.values()):
                signal_step(number)
        return False

    def terminate(self, state: JobState) -> bool:
        moment = iso8601(self.machine.state.timeline.now, 3).removesuffix("Z")
        what = f"JOB {self.job.id} ON {next(iter(self.run.shares)).name} CANCELLED AT {moment.partition('.')[0]}"
        self._write("", f"[{moment}] error: *** {what} {_CAUSES_OF_A_KILL[state]} ***\n")
        if not self._process or self._kills_script(signals.TERMINATE, Reach.ALL):
            self.stop()
            return False
        for deadline in self._deadlines:
            self.clock.cancel(deadline)
        self.clock.deadline(self.clock.elapsed + self.machine.controller.config.kill_wait, self.stop)
        return True

    def stop(self) -> None:
        if not self.is_over:
            self.is_over = True
            self.run.spared_seconds = self.clock.spared_seconds
            self.clock.stop()
            if self._process:
                self._process.stop()
            for signal_step in list(self.steps.values()):
                signal_step(signals.TERMINATE)
