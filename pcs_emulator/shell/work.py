"""A command or a job, with all the processes that it starts."""

from collections.abc import Callable

from pcs_emulator.shell.clock import ScriptClock
from pcs_emulator.shell.limits import MAX_OUTPUT
from pcs_emulator.shell.machines import Machine
from pcs_emulator.slurm.model import environment
from pcs_emulator.slurm.model.job import Job, Step
from pcs_emulator.slurm.model.signals import Exit


class ShellWork:
    allocation: "Allocation | None" = None  # In which srun makes steps.
    has_local_files = False  # Its command was typed on the user's own machine, which has sent sbatch's script.
    local_script: str | None = None
    slurm_doubt: str | None = None  # About its host.

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.clock = ScriptClock(machine.state, machine.alarms, is_scaled=self.allocation is not None)
        self.is_over = False
        self.wait_count = 0
        self.busy_seconds = 0.0  # Since it last waited.

    @property
    def now(self) -> float:
        """A job's script sees each of its sleeps pass in full."""
        return self.machine.state.timeline.now + (self.clock.spared_seconds if self.allocation else 0)

    def note_wait(self) -> None:
        self.busy_seconds = 0
        self.wait_count += 1

    def admits_output(self, size: int) -> bool:
        """If not, it has ended."""
        if size > MAX_OUTPUT:
            self.break_off(f"The output is over the limit of {MAX_OUTPUT} characters.")
        return size <= MAX_OUTPUT

    def meet_lacking(self, program: str) -> None:
        """It has reached a program that the node lacks."""
        raise NotImplementedError

    def break_off(self, message: str) -> None:
        """It has met a limit."""
        raise NotImplementedError

    def give_up(self, cause: str) -> None:
        """It can go no further here, through no fault of its own."""
        self.break_off(cause)


class Allocation(ShellWork):
    """A job's work."""

    def __init__(self, machine: Machine, job: Job) -> None:
        super().__init__(machine)
        self.job = job
        self.run = job.run
        self.steps: dict[Step, Callable[[int], None]] = {}  # What signals each of those that run.
        self.exclusive_steps: set[Step] = set()  # Of those. No other gets their CPUs.
        # Each tries to begin, and tells whether that is settled.
        self.waiting_steps: list[Callable[[], bool]] = []
        self.caller: ShellWork | None = None  # Whose srun has made the job.

    @property
    def allocation(self) -> "Allocation":  # type: ignore[override]
        return self

    @property
    def generation(self) -> int:
        return self.job.spec.submitter.generation if self.job.spec.submitter else 0

    @property
    def variables(self) -> dict[str, str]:
        return environment.of_job(self.machine.controller.config, self.job)

    def begin_waiting_steps(self) -> None:
        while self.waiting_steps and self.waiting_steps[0]():
            self.waiting_steps.pop(0)

    def end(self, final_exit: Exit) -> None:
        raise NotImplementedError


def lacking_message(program: str) -> str:
    return f"The node lacks the program {program:.200}. Give it one with answer_command, which takes a shell pattern."


def as_error_line(message: str) -> str:
    return f"pcs-emulator: {message}\n"
