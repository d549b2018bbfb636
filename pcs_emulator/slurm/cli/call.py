"""One of Slurm's commands as a call, which the log lists and an injected error can fail."""

import importlib
from contextlib import suppress
from typing import Protocol, cast

from pcs_emulator.calls.call import Call
from pcs_emulator.calls.faults import InjectedError
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.scope import Caller
from pcs_emulator.pcs.access import CONTROLLER_IS_UP
from pcs_emulator.pcs.lifecycle import identifiers
from pcs_emulator.pcs.store.records import Cluster
from pcs_emulator.slurm.cli import offline
from pcs_emulator.slurm.cli.invocation import Invocation, Quit
from pcs_emulator.slurm.model.errors import Code, SlurmError


class SlurmProgram(Protocol):
    """The module or package of a command's name."""

    def run(self, invocation: Invocation) -> None: ...

    def report(self, invocation: Invocation, error: SlurmError) -> None:
        """Prints what the command says when its request fails so. It may quit with another code than 1."""


class CommandCall(Call[None]):
    """What it prints is left in the invocation. One that exits with an error is refused, as the log sees it."""

    def __init__(self, cluster: Cluster, invocation: Invocation) -> None:
        caller = Caller(cluster.region.scope, slurm_user=invocation.user.name[:200])
        super().__init__("slurm", invocation.program, caller)
        self.resource = cluster.name
        self._cluster = cluster
        self._invocation = invocation
        self._program = cast(SlurmProgram, importlib.import_module(f"{__package__}.{invocation.program}"))

    def read(self) -> None:
        """A command that ends before its first request ends here, whatever the state of the cluster."""
        invocation = self._invocation
        with suppress(offline.ControllerNeeded), offline.cut_off(invocation):
            self._run_program()
            if not invocation.step:  # The controller would be asked for that.
                raise Refusal("OK", "")  # Nothing else ends a call here. The log takes the code for its outcome.
        invocation.stdout.clear()
        invocation.stderr.clear()
        invocation.exit_code = 0
        invocation.step = None

    def subjects(self) -> set[str]:
        return identifiers(self._cluster)

    def run(self) -> None:
        if self._cluster.status not in CONTROLLER_IS_UP:
            raise self._failed(SlurmError(Code.CONTROLLER))
        self._run_program()

    def _run_program(self) -> None:
        invocation = self._invocation
        try:
            with suppress(Quit):
                self._program.run(invocation)
        except SlurmError as error:
            raise self._failed(error) from None
        if invocation.exit_code:
            raise Refusal(f"exit {invocation.exit_code}", "".join(invocation.stderr).strip())

    def injected(self, error: InjectedError) -> Refusal:
        """If the command has taken effect first, its reply is lost."""
        self._invocation.stdout.clear()
        self._invocation.awaited = None
        self._invocation.step = None
        code = next(code for code in Code if str(code.number) == error.error)
        return self._failed(SlurmError(code, error.message))

    def _failed(self, error: SlurmError) -> Refusal:
        self._invocation.exit_code = 1
        with suppress(Quit):
            self._program.report(self._invocation, error)
        return Refusal(str(error.code.number), str(error))
