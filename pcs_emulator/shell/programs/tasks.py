"""The tasks of one of srun's steps, each in a shell of its own."""

import re
import shlex
from collections.abc import Callable
from functools import partial
from itertools import groupby

from pcs_emulator.pcs.store.records import Node
from pcs_emulator.shell import limits
from pcs_emulator.shell.files import absolute
from pcs_emulator.shell.process import Process
from pcs_emulator.shell.program_call import Output, ProgramCall
from pcs_emulator.shell.start import Start
from pcs_emulator.shell.work import Allocation
from pcs_emulator.slurm.cli.invocation import StepOrder
from pcs_emulator.slurm.model import environment, hostlist, signals, streams
from pcs_emulator.slurm.model.errors import SlurmError
from pcs_emulator.slurm.model.job import Step
from pcs_emulator.slurm.model.signals import Exit
from pcs_emulator.slurm.model.spec import UNLIMITED

_SECONDS_A_TASK = 0.01  # Of the processor, which a wide step gets on top of the limit.


class StepTasks:
    def __init__(
        self, call: ProgramCall, allocation: Allocation, order: StepOrder, on_end: Callable[[Exit], None]
    ) -> None:
        self._call = call
        self._allocation = allocation
        self._order = order
        self._on_end = on_end
        self._running: dict[int, Process] = {}  # By rank.
        self._exits: dict[int, Exit] = {}
        self._nodes: list[Node] = []
        self._is_over = False
        self._step: Step
        call.clean_ups.append(self._abandon)
        self._has_begun = False
        if not self._try_to_begin():
            busy = "step creation temporarily disabled, retrying (Requested nodes are busy)"
            call.write("", f"srun: Job {allocation.job.id} {busy}\n")
            allocation.waiting_steps.append(self._try_to_begin)

    def _try_to_begin(self) -> bool:
        """False if it must wait."""
        allocation = self._allocation
        if self._is_over or allocation.is_over:
            return True
        job = allocation.job
        others = () if self._order.overlaps else allocation.exclusive_steps
        try:
            step = self._call.machine.controller.begin_step(job, self._order.spec, others)
        except SlurmError as error:
            self._call.write("", f"srun: error: Unable to create step for job {job.id}: {error.code.text}\n")
            self._end(Exit(1))
            return True
        if step:
            self._begin(step)
        return step is not None

    def _begin(self, step: Step) -> None:
        allocation = self._allocation
        self._step = step
        self._has_begun = True
        allocation.steps[step] = self.signal
        if not self._order.overlaps:
            allocation.exclusive_steps.add(step)
        if step.tasks > limits.MAX_TASKS:
            allocation.give_up(f"A step has more tasks than the limit of {limits.MAX_TASKS}.")
            return
        allocation.busy_seconds -= _SECONDS_A_TASK * (step.tasks - 1)
        try:
            self._start_tasks()
        except OSError as error:
            self._call.write("", f"srun: error: Could not open the step's files: {error}\n")
            self._end(Exit(1))

    def _start_tasks(self) -> None:
        call = self._call
        spec = self._order.spec
        allocation = self._allocation
        shared = {
            **call.machine.login_environment(allocation.job.user),
            **allocation.variables,
            **(spec.environment or {}),
        }
        script = shlex.join(spec.command or ())
        directory = spec.directory or call.directory
        stdin = self._input(directory)
        for rank, (node, own) in enumerate(environment.of_tasks(self._step)):
            start = Start(script, allocation.job.user, node.name, directory, shared | own, stdin, is_of_job=True)
            output = self._output(rank, node, directory)
            self._nodes.append(node)
            self._running[rank] = call.process.child(allocation, start, output, partial(self._note_end, rank))
        if call.work is allocation and spec.time_limit not in (None, 0, UNLIMITED):
            clock = allocation.clock
            limit = clock.deadline(clock.elapsed + 60 * (spec.time_limit or 0), partial(self.signal, signals.TERMINATE))
            call.clean_ups.append(partial(clock.cancel, limit))

    def _input(self, directory: str) -> str:
        path = self._order.spec.standard_input
        if path in (None, "all"):
            return self._call.stdin
        content = b"" if path == "none" else self._call.machine.files.disk.read(absolute(directory, str(path)))
        if content is None:
            raise OSError(f"{path} cannot be read")
        return content.decode(errors="replace")

    def _output(self, rank: int, node: Node, directory: str) -> Output:
        spec = self._order.spec
        output_path = self._open(spec.standard_output, rank, node, directory)
        error_path = self._open(spec.standard_error, rank, node, directory) or output_path
        files = self._call.machine.files
        onward = self._call.onward()
        label = f"{rank:{len(str(self._step.tasks - 1))}}: " if self._order.labels else ""

        def write(stdout: str, stderr: str) -> None:
            texts = [re.sub(r"(?m)^(?=.|\n)", label, text) if label else text for text in (stdout, stderr)]
            for place, path in enumerate((output_path, error_path)):
                if path:
                    files.append_output(path, texts[place])
                    texts[place] = ""
            onward(*texts)

        return write

    def _open(self, pattern: str | None, rank: int, node: Node, directory: str) -> str | None:
        if pattern in (None, "all"):
            return None
        place = streams.TaskPlace(self._step.id, rank, node.name, list(self._step.shares).index(node))
        name = "/dev/null" if pattern == "none" else streams.expanded(str(pattern), self._allocation.job, place)
        path = absolute(directory, name)
        appends = self._order.spec.appends
        self._call.machine.files.open_output(
            path, bool(self._allocation.job.spec.appends if appends is None else appends)
        )
        return path

    def signal(self, number: int) -> None:
        """No task traps one."""
        if signals.is_fatal(number):
            self._kill(number)
            self._report()

    def _kill(self, number: int) -> None:
        for rank, process in self._running.items():
            process.stop()
            self._exits[rank] = Exit(signal=number)
        self._running.clear()

    def _note_end(self, rank: int, exit_code: int) -> None:
        del self._running[rank]
        self._exits[rank] = Exit(exit_code)
        if exit_code and self._order.kills_on_bad_exit:
            self._kill(signals.TERMINATE)
        if not self._running:
            self._report()

    def _report(self) -> None:
        alike = groupby(sorted(self._exits), lambda rank: (self._nodes[rank], self._exits[rank]))
        for (node, task_exit), same in alike:
            ranks = list(same)
            if task_exit != Exit():
                tasks = f"task {ranks[0]}" if len(ranks) == 1 else f"tasks {hostlist.ranges(ranks)}"
                how = signals.words(task_exit.signal) if task_exit.signal else f"Exited with exit code {task_exit.code}"
                self._call.write("", f"srun: error: {node.name}: {tasks}: {how}\n")
        self._end(max(self._exits.values()))

    def _end(self, step_exit: Exit) -> None:
        if not self._is_over:
            self._close(step_exit)
            self._on_end(step_exit)

    def _abandon(self) -> None:
        if not self._is_over:
            self._close(Exit(signal=signals.TERMINATE))

    def _close(self, step_exit: Exit) -> None:
        self._is_over = True
        if not self._has_begun:
            return
        allocation = self._allocation
        self._kill(signals.TERMINATE)
        del allocation.steps[self._step]
        allocation.exclusive_steps.discard(self._step)
        self._call.machine.controller.end_step(self._step, step_exit)
        if allocation.waiting_steps:
            allocation.machine.turns.add(allocation.begin_waiting_steps, allocation.break_off)
