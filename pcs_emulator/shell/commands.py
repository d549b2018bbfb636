"""Runs a command that came through SSM or from a test."""

import shlex
from collections.abc import Callable

from pcs_emulator.shell.command import KILLED, CommandRun, ShellCommand
from pcs_emulator.shell.machines import Machine, home_of
from pcs_emulator.shell.needs import shebang_of
from pcs_emulator.shell.process import Process
from pcs_emulator.shell.programs.table import NodePrograms
from pcs_emulator.shell.start import Start
from pcs_emulator.shell.work import ShellWork, as_error_line, lacking_message

NOT_FOUND = 127


class CommandWork(ShellWork):
    def __init__(self, machine: Machine, command: ShellCommand, on_end: Callable[[CommandRun], None]) -> None:
        super().__init__(machine)
        self.run = CommandRun(self._stop)
        self._on_end = on_end
        self.has_local_files = command.has_local_files
        self.local_script = command.local_script
        self.slurm_doubt = command.slurm_doubt
        user = machine.users.use(command.user)
        directory = command.directory or home_of(user)
        machine.make_folder(home_of(user))
        machine.make_folder(directory)
        environment = machine.login_environment(user) | dict(command.environment)
        start = Start(command.script, user, command.host, directory, environment, stdin=command.stdin)
        self._process = Process(self, NodePrograms(machine), _by_its_first_line(start), self.run.write, self._end)
        if command.seconds_allowed is not None:
            self.clock.deadline(command.seconds_allowed, self._time_out)

    def meet_lacking(self, program: str) -> None:
        self._fail(lacking_message(program), NOT_FOUND)

    def break_off(self, message: str) -> None:
        self._fail(message, 1)

    def _fail(self, message: str, exit_code: int) -> None:
        if not self.is_over:
            self.run.write("", as_error_line(message))
            self._end(exit_code)

    def _time_out(self) -> None:
        self.run.has_timed_out = True
        self._end(KILLED)

    def _end(self, exit_code: int) -> None:
        if not self.is_over:
            self.run.stop(exit_code)
            self._on_end(self.run)

    def _stop(self) -> None:
        self.is_over = True
        self._process.stop()
        self.clock.stop()


def _by_its_first_line(start: Start) -> Start:
    """SSM's agent runs a command as a file, so a #! counts."""
    shebang = shebang_of(start.script)
    if shebang.is_shell:
        return start._replace(setting=shebang.setting)
    return start._replace(script=shlex.join([shebang.program, *shebang.flags, "_script.sh"]))
