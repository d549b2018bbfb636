"""A script that is called by its path, or found on the PATH."""

import re
import shlex
from collections.abc import Mapping

from pcs_emulator.shell.files import absolute
from pcs_emulator.shell.machines import Machine
from pcs_emulator.shell.needs import shebang_of
from pcs_emulator.shell.program_call import ProgramCall

_CANNOT_EXECUTE = 126
_NAMES_ITSELF = re.compile(r"\$\{?0|BASH_SOURCE")


def find_on_path(machine: Machine, name: str, environment: Mapping[str, str], directory: str = "/") -> str | None:
    """bashkit's own folders are left out, since they show the programs that we withhold."""
    for folder in environment.get("PATH", "").split(":"):
        path = absolute(directory, f"{folder or '.'}/{name}")
        content = machine.files.disk.read(path)
        if content is not None and b"# bashkit builtin" not in content[:40]:
            return path
    return None


def run(call: ProgramCall) -> None:
    """bashkit would run it too, but whatever its first line says, and without telling us what it lacks."""
    disk = call.machine.files.disk
    path = call.name if "/" in call.name else find_on_path(call.machine, call.name, call.environment, call.directory)
    content = disk.read(absolute(call.directory, path)) if path else None
    if not path or content is None:
        call.work.meet_lacking(call.name)
        return
    script = content.decode(errors="replace")
    shebang = shebang_of(script)
    if re.match(r"#![^\n]*\r\n", script):
        call.finish(_CANNOT_EXECUTE, stderr=f"bash: {path}: bad interpreter: its first line ends in DOS's \\r\\n\n")
    elif not shebang.is_shell:
        call.run_child(call.child(shlex.join([shebang.program, *shebang.flags, path, *call.arguments])))
    elif _NAMES_ITSELF.search(script):  # Only bashkit's `bash` can set $0, but there `exec >file` has no effect.
        flags = shebang.setting.split()[1:]
        call.run_child(call.child(shlex.join(["bash", *flags, path, *call.arguments]))._replace(own_path=path))
    else:
        call.run_child(call.child(script)._replace(arguments=tuple(call.arguments), setting=shebang.setting))
