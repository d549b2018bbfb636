"""What is kept of commands. An outcome is one of SSM's `StatusDetails`, from which the `Status` follows."""

import itertools
from collections import Counter, deque
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

from pcs_emulator.account.exchange import Exchange, Members
from pcs_emulator.account.moto.objects import kept
from pcs_emulator.account.services.ssm.machines import ManagedInstance
from pcs_emulator.kernel.timeline import Timer
from pcs_emulator.kernel.unchecked import Kind
from pcs_emulator.pcs.store.state import State
from pcs_emulator.shell.door import CommandRun

DEFAULT_SECONDS = 3600  # For a command to start, and for a step to end.
MAX_FINISHED = 10_000
MAX_CHARACTERS = 64_000_000  # Of finished commands' scripts and output.
_CHARACTERS_A_RECORD = 1000
_UNFINISHED = ("Pending", "InProgress")
_ERRORS = ("Failed", "ExecutionTimedOut")
_STATUSES = {
    "DeliveryTimedOut": "TimedOut",
    "ExecutionTimedOut": "TimedOut",
    "Incomplete": "Success",
    "InvalidPlatform": "Failed",
    "NoInstancesInTag": "Success",
    "Terminated": "Cancelled",
    "Undeliverable": "Failed",
}


def status_of(outcome: str) -> str:
    return _STATUSES.get(outcome, outcome)


class DocumentStep(NamedTuple):
    name: str
    folder: str = ""  # Of its output in S3.
    script: str | None = None  # None if nothing runs.
    directory: str = "/"
    seconds: int = DEFAULT_SECONDS
    is_skipped: bool = False
    doubts: tuple[tuple[Kind, str, str], ...] = ()  # For `unchecked()`, once the command is accepted.


@dataclass(eq=False, slots=True)
class PluginResult:
    """One step on one instance."""

    step: DocumentStep
    outcome: str = "Pending"
    exit_code: int = -1
    stdout: str = ""  # These two are cut.
    stderr: str = ""
    started_at: float | None = None
    ended_at: float | None = None


@dataclass(eq=False, slots=True)
class InstanceInvocation:
    """One command on one instance."""

    instance_id: str
    instance_name: str
    results: list[PluginResult]
    machine: ManagedInstance | None  # None once it has ended, so that its record keeps no cluster alive.
    position: int  # In listings.
    outcome: str = "Pending"
    run: CommandRun | None = None

    @property
    def has_ended(self) -> bool:
        return self.outcome not in _UNFINISHED

    @property
    def current(self) -> PluginResult | None:
        return next((result for result in self.results if result.outcome in _UNFINISHED), None)

    @property
    def outcome_of_steps(self) -> str:
        return next((result.outcome for result in self.results if result.outcome != "Success"), "Success")


@dataclass(eq=False)
class SentCommand:
    id: str
    document_name: str
    request: Members  # With the defaults that replies show.
    steps: list[DocumentStep]
    invocations: dict[str, InstanceInvocation]
    requested_at: float
    position: int
    tally: Counter[str] = field(init=False)  # Of its invocations' outcomes.
    unsent: deque[InstanceInvocation] = field(init=False)
    ready: deque[InstanceInvocation] = field(default_factory=deque)  # For their next step.
    running: dict[InstanceInvocation, None] = field(default_factory=dict)
    delivery_timer: Timer | None = None

    def __post_init__(self) -> None:
        self.tally = Counter(Pending=len(self.invocations))
        self.unsent = deque(self.invocations.values())

    def move(self, invocation: InstanceInvocation, outcome: str) -> None:
        self.tally[invocation.outcome] -= 1
        self.tally[outcome] += 1
        invocation.outcome = outcome

    @property
    def unfinished_count(self) -> int:
        return sum(self.tally[outcome] for outcome in _UNFINISHED)

    @property
    def error_count(self) -> int:
        return sum(self.tally[outcome] for outcome in _ERRORS)

    @property
    def has_room(self) -> bool:
        return len(self.running) < max(1, self._share(self.request["MaxConcurrency"]))

    @property
    def has_too_many_errors(self) -> bool:
        return self.error_count > self._share(self.request["MaxErrors"])

    @property
    def outcome(self) -> str:
        tally = self.tally
        total = len(self.invocations)
        if not total:
            return "NoInstancesInTag"
        if self.unfinished_count:
            return "Pending" if tally["Pending"] == total else "InProgress"
        if tally["Cancelled"]:
            return "Cancelled"
        if self.has_too_many_errors:
            return "Failed" if tally["Failed"] else "ExecutionTimedOut"
        if tally["Undeliverable"] + tally["InvalidPlatform"] == total:
            return "Failed"
        return "Incomplete" if self.error_count or tally["DeliveryTimedOut"] else "Success"

    def _share(self, limit: str) -> int:
        """A limit is a number, or a percentage of the targets."""
        if limit.endswith("%"):
            return len(self.invocations) * int(limit[:-1]) // 100
        return int(limit)

    def count_characters(self) -> int:
        results = [result for invocation in self.invocations.values() for result in invocation.results]
        output = sum(len(result.stdout) + len(result.stderr) + _CHARACTERS_A_RECORD for result in results)
        return output + len(str(self.request)) + sum(len(step.script or "") for step in self.steps)


class CommandBook:
    """A region's commands. The oldest of those that have finished make way for new ones."""

    def __init__(self) -> None:
        self.commands: dict[str, SentCommand] = {}
        self.unfinished: dict[SentCommand, None] = {}
        self.heartbeat: Timer | None = None
        self.positions = itertools.count(2**39, -1)  # Listings start with the newest.
        self._finished: deque[tuple[str, int]] = deque()  # Each id, with its characters.
        self._characters = 0

    def open(self, command: SentCommand) -> None:
        self.commands[command.id] = command
        self.unfinished[command] = None

    def close(self, command: SentCommand) -> None:
        del self.unfinished[command]
        size = command.count_characters()
        while self._finished and (len(self._finished) >= MAX_FINISHED or self._characters + size > MAX_CHARACTERS):
            oldest_id, oldest_size = self._finished.popleft()
            del self.commands[oldest_id]
            self._characters -= oldest_size
        self._finished.append((command.id, size))
        self._characters += size


class _BooksByWorld(WeakKeyDictionary[State, CommandBook]):
    """Several worlds may borrow one `mock_aws`, and a command lives on its own world's clock and lock."""


def book_of(exchange: Exchange) -> CommandBook:
    books = kept(exchange.backend("ssm"), _BooksByWorld)
    if exchange.state not in books:
        books[exchange.state] = CommandBook()
    return books[exchange.state]
