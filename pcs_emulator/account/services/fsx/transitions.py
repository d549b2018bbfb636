"""FSx's resources take time on the emulator's clock, and fail if a test has asked for that."""

from collections.abc import Callable
from dataclasses import dataclass

from pcs_emulator.account.exchange import Exchange, Members
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.timeline import Timer

# Under the realistic timings, by the operation that starts it. All are assumed.
SECONDS = {
    "CancelDataRepositoryTask": 30,
    "CreateDataRepositoryAssociation": 300,
    "CreateDataRepositoryTask": 60,
    "CreateFileSystem": 420,
    "DeleteDataRepositoryAssociation": 300,
    "DeleteFileSystem": 300,
}
_TOKEN = "ClientRequestToken"


@dataclass
class Life:
    status: str = "AVAILABLE"  # Of what was made past the emulator, in a borrowed account.
    failure: str | None = None
    request: Members | None = None  # That made it.
    created: float | None = None
    ended: float | None = None  # When its last transition did.
    timer: Timer | None = None

    @property
    def members(self) -> Members:
        failure = {"FailureDetails": {"Message": self.failure}} if self.failure else {}
        created = {"CreationTime": self.created} if self.created else {}
        return {"Lifecycle": self.status, **created, **failure}

    def is_repeated_by(self, exchange: Exchange) -> bool:
        """Whether the request is the one that made it. Its token may serve no other."""
        token = exchange.members.get(_TOKEN)
        if not (token and self.request and self.request.get(_TOKEN) == token):
            return False
        if self.request != exchange.members:
            raise Refusal("IncompatibleParameterError", f"The token {token} was used with other parameters.")
        return True

    def start(self, exchange: Exchange, subjects: set[str], during: str, after: str) -> None:
        self.request = exchange.members
        self.created = exchange.now
        self.move(exchange, subjects, during, after)

    def move(
        self, exchange: Exchange, subjects: set[str], during: str, after: str, then: Callable[[], None] = lambda: None
    ) -> None:
        """In place of any transition under way. `subjects` are what `fail_next` may know the resource by."""
        state = exchange.state
        asked = state.failures.first("fsx", exchange.action, exchange.scope, lambda: subjects)
        if asked:
            state.failures.spend(asked)

        def end() -> None:
            exchange.space.unfinished.discard(end)
            self.ended = state.timeline.now
            if asked:
                self.status = "FAILED"
                self.failure = asked.message
                return
            self.status = after
            with exchange.space:
                then()

        if self.timer and self.timer.action in exchange.space.unfinished:
            exchange.space.unfinished.remove(self.timer.action)
            state.timeline.cancel(self.timer)
        exchange.space.unfinished.add(end)
        self.status = during
        self.failure = None
        self.timer = state.timeline.after(state.duration(SECONDS[exchange.action]), end)
