"""Commands on a cluster's login node, from a test or from a program on the user's own machine."""

import shlex
from typing import Annotated, Literal

from pydantic import Field

from pcs_emulator.controls import results
from pcs_emulator.controls.control import Text, control
from pcs_emulator.controls.naming import check_choice, find
from pcs_emulator.core.lock import Core
from pcs_emulator.pcs.store.records import Cluster
from pcs_emulator.shell.command import ShellCommand
from pcs_emulator.shell.limits import MAX_SCRIPT
from pcs_emulator.slurm.cli.names import SLURM_PROGRAMS
from pcs_emulator.slurm.model.users import USER_NAME

UserName = Annotated[str, Field(pattern=f"^{USER_NAME}$")]
_Script = Annotated[str, Field(max_length=MAX_SCRIPT)]
_NEVER_ENDS = "pcs-emulator: The command waits for something that time alone will never bring, so it was stopped.\n"


@control("POST")
def shell(
    core: Core, cluster: Text, command: _Script, user: UserName = "root", stdin: _Script = ""
) -> results.ShellResult:
    with core as world:
        found = find(world.state, Cluster, cluster)
    return _run_to_its_end(core, ShellCommand(script=command, cluster=found, user=user, stdin=stdin))


@control("POST")
def slurm_command(
    core: Core,
    cluster: Text,
    program: Text,
    arguments: list[_Script],
    user: UserName,
    directory: Annotated[str, Field(pattern="^/", max_length=4096)],
    environment: dict[Text, _Script],
    content: _Script | Literal[False] | None = None,
) -> results.LocalResult:
    """For the programs that `slurm_commands` writes. `content` is of the file that an earlier reply asked for, and
    False if that cannot be read.
    """
    from pcs_emulator.slurm.cli import sbatch

    check_choice("program", program, SLURM_PROGRAMS)
    with core as world:
        found = find(world.state, Cluster, cluster)
    if program == "sbatch" and content is None and (path := sbatch.file_to_read(arguments)):
        return results.LocalResult("", "", 0, wanted_file=path)
    command = ShellCommand(
        script=shlex.join([program, *arguments]),
        cluster=found,
        user=user,
        directory=directory,
        environment=environment,
        stdin=content if content and program != "sbatch" else "",
        has_local_files=True,
        local_script=None if content is False else content,
    )
    result = _run_to_its_end(core, command)
    return results.LocalResult(result.stdout, result.stderr, result.exit_code, wanted_file=None)


def _run_to_its_end(core: Core, command: ShellCommand) -> results.ShellResult:
    with core as world:
        run = world.shells.start(command, on_end=lambda run: None)
        try:
            core.move_clock(world, jobs=True, is_done=lambda: run.exit_code is not None)
        finally:
            if run.exit_code is None:
                run.write("", _NEVER_ENDS)
                run.stop()
        assert run.exit_code is not None
        return results.ShellResult(run.stdout, run.stderr, run.exit_code)
