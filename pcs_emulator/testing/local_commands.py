"""Writes Slurm's commands into a folder of the user's."""

import getpass
import os
import shlex
import sys
from pathlib import Path
from urllib.parse import urlsplit

from pcs_emulator.controls.shell import slurm_command
from pcs_emulator.kernel.errors import ControlError
from pcs_emulator.slurm.cli.names import SLURM_PROGRAMS
from pcs_emulator.slurm.model.users import is_user_name
from pcs_emulator.testing import local_program

_MARK = b"`pcs-emulator slurm-commands` wrote it."
_LONGEST_SHEBANG = 127


def write(folder: str | os.PathLike[str], url: str, cluster: str, user: str | None) -> None:
    user = _own_name() if user is None else user
    if not is_user_name(user):
        raise ControlError(f"user: {user!r:.100} cannot be the name of a user.")
    address = urlsplit(url)
    if address.scheme != "http":
        raise ControlError(f"Slurm's commands reach an emulator only over http, not at {url}.")
    target = (address.hostname, address.port or 80, address.path + slurm_command.path, cluster, user)
    source = Path(local_program.__file__).read_text(encoding="utf-8")
    try:
        paths = [Path(folder, name) for name in SLURM_PROGRAMS]
        for path in paths:
            _check_is_ours(path)
        Path(folder).mkdir(parents=True, exist_ok=True)
        for path in paths:
            path.write_text(
                f"{_first_lines()}{source}\n\nsys.exit(main(*{(path.name, *target)!r}))\n", encoding="utf-8"
            )
            path.chmod(0o755)
    except OSError as error:
        raise ControlError(f"Slurm's commands cannot be written: {error}") from None


def _own_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's uid may have none.
        raise ControlError("This process's user has no name. Give one as user.") from None


def _check_is_ours(path: Path) -> None:
    if path.is_symlink() or (path.exists() and _MARK not in path.read_bytes()):
        raise ControlError(f"{path} exists and is not the emulator's, so nothing was written.")


def _first_lines() -> str:
    """-IS leaves the user's packages and settings out, which also makes Python start sooner."""
    shebang = f"#!{sys.executable} -IS\n"
    if " " not in sys.executable and len(shebang) <= _LONGEST_SHEBANG:
        return shebang
    return f"#!/bin/sh\n''':'\nexec {shlex.quote(sys.executable)} -IS \"$0\" \"$@\"\n'''\n"
