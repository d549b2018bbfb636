"""Taking commands to their instances, step by step, within their limits of concurrency, errors and time."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from pcs_emulator.account.exchange import Exchange
from pcs_emulator.account.services.ssm import output
from pcs_emulator.account.services.ssm.records import InstanceInvocation, SentCommand, book_of
from pcs_emulator.shell.door import CommandRun, ShellCommand

_HEARTBEAT_SECONDS = 5  # Nothing tells us when PCS, a stack or a fleet ends an instance, so we look.
_SKIPPED = "Step execution skipped due to unsatisfied preconditions."


class _AgentReport(NamedTuple):
    """How a step ended, with its whole output."""

    outcome: str
    stdout: str
    stderr: str
    exit_code: int


def _exited(stdout: str, stderr: str, exit_code: int) -> _AgentReport:
    outcome = "Failed" if exit_code else "Success"
    return _AgentReport(outcome, stdout, output.with_exit_status(stderr, exit_code), exit_code)


def _interrupted(run: CommandRun, outcome: str) -> _AgentReport:
    return _AgentReport(outcome, run.stdout, run.stderr, run.exit_code or 0)


class Dispatcher:
    """It outlives the call that made it, and goes on in steps of the timeline. All that it knows is in the book."""

    def __init__(self, exchange: Exchange) -> None:
        self.book = book_of(exchange)
        self._timeline = exchange.state.timeline
        self._shells = exchange.shells
        self._uploader = output.Uploader(exchange.state, exchange.space, exchange.scope)

    def send(self, command: SentCommand) -> None:
        self.book.open(command)
        self._advance(command)
        if command.unsent:
            expire = partial(self._expire, command)
            command.delivery_timer = self._timeline.after(command.request["TimeoutSeconds"], expire, in_background=True)
        self._keep_watch()

    def cancel(self, command: SentCommand, invocations: Iterable[InstanceInvocation]) -> None:
        for invocation in invocations:
            self._end(command, invocation, "Cancelled")
        self._advance(command)

    def review(self) -> None:
        """End what runs on instances that have gone."""
        for command in list(self.book.unfinished):
            if lost := [invocation for invocation in command.running if _is_lost(invocation)]:
                for invocation in lost:
                    self._end(command, invocation, "Undeliverable")
                self._advance(command)

    def _keep_watch(self) -> None:
        if self.book.unfinished and not self.book.heartbeat:
            self.book.heartbeat = self._timeline.after(_HEARTBEAT_SECONDS, self._beat, in_background=True)

    def _beat(self) -> None:
        self.book.heartbeat = None
        self.review()
        self._keep_watch()

    def _expire(self, command: SentCommand) -> None:
        self._drop_unsent(command, "DeliveryTimedOut")
        self._advance(command)

    def _advance(self, command: SentCommand) -> None:
        if command not in self.book.unfinished:
            return
        while command.ready or self._admit(command):
            self._take_step(command, command.ready.popleft())
        if not command.unfinished_count:
            self._close(command)

    def _admit(self, command: SentCommand) -> bool:
        """All that have room are sent before any runs, so that they count as simultaneous for MaxErrors."""
        if command.has_too_many_errors:
            self._drop_unsent(command, "Terminated")
        while command.unsent and command.has_room:
            invocation = command.unsent.popleft()
            if not invocation.has_ended:
                command.move(invocation, "InProgress")
                command.running[invocation] = None
                command.ready.append(invocation)
        return bool(command.ready)

    def _drop_unsent(self, command: SentCommand, outcome: str) -> None:
        while command.unsent:
            self._end(command, command.unsent.popleft(), outcome)

    def _close(self, command: SentCommand) -> None:
        self._timeline.cancel(command.delivery_timer)
        self.book.close(command)
        if not self.book.unfinished:
            self._timeline.cancel(self.book.heartbeat)
            self.book.heartbeat = None

    def _take_step(self, command: SentCommand, invocation: InstanceInvocation) -> None:
        machine = invocation.machine
        result = invocation.current
        if not (machine and result):
            self._end(command, invocation, invocation.outcome_of_steps)
            return
        if not machine.is_running:
            self._end(command, invocation, "Undeliverable")
            return
        step = result.step
        if step.script is not None and machine.platform != "Linux":
            self._end(command, invocation, "InvalidPlatform")
            return
        result.outcome = "InProgress"
        result.started_at = self._timeline.now
        if step.script is None:
            self._finish_step(command, invocation, _exited(_SKIPPED if step.is_skipped else "", "", 0))
        elif answer := self._shells.answer_for_whole(step.script):
            self._finish_step(command, invocation, _exited(answer.stdout, answer.stderr, answer.exit_code))
        else:
            wanted = ShellCommand(
                script=step.script,
                cluster=machine.cluster,
                host=machine.host,
                machine=machine.id,
                slurm_doubt=machine.slurm_doubt,
                user="root",
                directory=step.directory,
                seconds_allowed=step.seconds,
            )
            invocation.run = self._shells.start(wanted, partial(self._run_ended, command, invocation))

    def _run_ended(self, command: SentCommand, invocation: InstanceInvocation, run: CommandRun) -> None:
        invocation.run = None
        if _is_lost(invocation):
            self._end(command, invocation, "Undeliverable")
        elif run.has_timed_out:
            self._finish_step(command, invocation, _interrupted(run, "ExecutionTimedOut"))
        else:
            self._finish_step(command, invocation, _exited(run.stdout, run.stderr, run.exit_code or 0))
        self._advance(command)

    def _finish_step(self, command: SentCommand, invocation: InstanceInvocation, report: _AgentReport) -> None:
        if not (result := invocation.current):
            return
        result.outcome = report.outcome
        result.exit_code = report.exit_code
        result.ended_at = self._timeline.now
        result.stdout = output.cut(report.stdout, output.MOST_STDOUT)
        result.stderr = output.cut(report.stderr, output.MOST_STDERR)
        self._uploader.upload(command, invocation, result.step, "stdout", report.stdout)
        self._uploader.upload(command, invocation, result.step, "stderr", report.stderr)
        command.ready.append(invocation)

    def _end(self, command: SentCommand, invocation: InstanceInvocation, outcome: str) -> None:
        if invocation.has_ended:
            return
        if run := invocation.run:
            run.stop()
            if outcome == "Cancelled":  # An instance that has gone reports nothing.
                self._finish_step(command, invocation, _interrupted(run, outcome))
        while result := invocation.current:
            result.outcome = outcome
            if result.started_at is not None:
                result.ended_at = self._timeline.now
        invocation.run = None
        invocation.machine = None
        command.running.pop(invocation, None)
        command.move(invocation, outcome)


def _is_lost(invocation: InstanceInvocation) -> bool:
    return bool(invocation.machine and not invocation.machine.is_running)
