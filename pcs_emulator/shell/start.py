"""What a process is started with."""

from collections.abc import Mapping
from typing import NamedTuple

from pcs_emulator.slurm.model.users import User


class Start(NamedTuple):
    script: str
    user: User
    host: str
    directory: str
    environment: Mapping[str, str]
    stdin: str = ""
    arguments: tuple[str, ...] = ()
    setting: str = ""  # A command that sets the shell's flags first.
    takes_signals: bool = False
    is_of_job: bool = False  # It ends without waiting for its background jobs, and may be one of thousands.
    own_path: str = ""  # Its $0, by which it may call itself.
    passed_over: str = ""  # A program that is to be bashkit's own here, though we have one of that name.
    real_seconds: float | None = None  # For a program of bashkit's that nothing else can stop.

    def encodable(self) -> "Start":
        """JSON can carry half of a surrogate pair, which bashkit cannot."""
        texts = [
            self.script,
            self.directory,
            self.stdin,
            *self.arguments,
            *self.environment,
            *self.environment.values(),
        ]
        if all(map(str.isascii, texts)):
            return self
        return self._replace(
            script=_encodable(self.script),
            directory=_encodable(self.directory),
            environment={_encodable(name): _encodable(value) for name, value in self.environment.items()},
            stdin=_encodable(self.stdin),
            arguments=tuple(map(_encodable, self.arguments)),
        )


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
