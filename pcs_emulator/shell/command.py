"""A command for the shell, and what has come of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from pcs_emulator.pcs.store.records import Cluster
from pcs_emulator.slurm.model import signals

LOGIN_HOST = "login-1"
KILLED = signals.KILLED_BY + signals.KILL


@dataclass(frozen=True, kw_only=True)
class ShellCommand:
    script: str
    cluster: Cluster | None  # It gives the files, the users and Slurm's commands.
    host: str = LOGIN_HOST
    machine: str = ""  # Whose files it has, if there is no cluster.
    slurm_doubt: str | None = None  # Listed as unchecked if it runs one of Slurm's commands.
    user: str = "root"
    directory: str | None = None  # None is the user's home. It is made if it does not exist.
    environment: Mapping[str, str] = field(default_factory=dict)
    stdin: str = ""
    seconds_allowed: float | None = None
    has_local_files: bool = False  # It was typed on the user's own machine, which has sent sbatch's script.
    local_script: str | None = None


class CommandRun:
    def __init__(self, stop: Callable[[], None]) -> None:
        self.exit_code: int | None = None  # None while it waits.
        self.has_timed_out = False
        self._stop: Callable[[], None] | None = stop
        self._stdout: list[str] = []
        self._stderr: list[str] = []

    @property
    def stdout(self) -> str:
        return "".join(self._stdout)

    @property
    def stderr(self) -> str:
        return "".join(self._stderr)

    def write(self, stdout: str, stderr: str) -> None:
        self._stdout.append(stdout)
        self._stderr.append(stderr)

    def stop(self, exit_code: int = KILLED) -> None:
        if stop := self._stop:
            self._stop = None
            self.exit_code = exit_code
            stop()
