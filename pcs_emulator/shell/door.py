"""The door to the shell. The interpreter is imported when the first script runs."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from pcs_emulator.calls.chain import Chain
from pcs_emulator.pcs.store.records import Cluster
from pcs_emulator.pcs.store.state import State
from pcs_emulator.shell.command import CommandRun, ShellCommand
from pcs_emulator.slurm.answers import Answers, CommandAnswer

if TYPE_CHECKING:
    from pcs_emulator.shell.machines import Machines
    from pcs_emulator.slurm.model.execution import Execution
    from pcs_emulator.slurm.model.job import Job

__all__ = ["CommandRun", "ShellCommand", "Shells"]

_BETWEEN_COMMANDS = re.compile(r"[\n;|]|&&")


class Shells:
    """Every method but `close` needs the world's lock. It is also the scheduler's `JobRunner`."""

    def __init__(self, state: State, chain: Chain, answers: Answers) -> None:
        self.state = state
        self.chain = chain
        self.answers = answers
        self._machines: Machines | None = None

    def start(self, command: ShellCommand, on_end: Callable[[CommandRun], None]) -> CommandRun:
        """It runs as the clock's next step. `on_end` is called when it ends by itself or times out."""
        from pcs_emulator.shell.commands import CommandWork

        return CommandWork(self._loaded().for_command(command), command, on_end).run

    def launch(self, cluster: Cluster, job: "Job") -> "Execution | None":
        from pcs_emulator.shell import jobs

        return jobs.launch(self._loaded().of_cluster(cluster), job)

    def peek(self, cluster: Cluster, path: str) -> bytes | None:
        """One of the files that the cluster's nodes share. It changes nothing."""
        return self._machines.peek(cluster, path) if self._machines else None

    def answer_for_whole(self, text: str) -> CommandAnswer | None:
        answer = self.answers.for_whole_command(text)
        if answer and _BETWEEN_COMMANDS.search(text.strip()) and not _BETWEEN_COMMANDS.search(answer.pattern):
            detail = "Its * matched a whole SSM command of several programs, so none of them ran."
            self.state.unchecked.add("script", f"the answer for {answer.pattern}", detail)
        return answer

    def close(self) -> None:
        """Ends every script that waits."""
        if self._machines:
            self._machines.close()

    def _loaded(self) -> "Machines":
        from pcs_emulator.shell.machines import Machines

        self._machines = self._machines or Machines(self.state, self.chain, self)
        return self._machines
