"""One request to any service, as the chain sees it."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from pcs_emulator.calls.faults import InjectedError
from pcs_emulator.calls.log import Entry
from pcs_emulator.calls.permissions import Denial
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.scope import Caller
from pcs_emulator.policy.needs import Need

T = TypeVar("T")

_SERVER_ERRORS = {
    "InternalError": 500,
    "InternalFailure": 500,
    "InternalServerError": 500,
    "ServiceUnavailable": 503,
    "SlowDown": 503,
}


class Call(Generic[T]):
    """Each front end has a subclass, which gives a `T` or raises a Refusal in that front end's own words."""

    resource: str | None = None  # As the log shows it.
    parameters = b""  # The request as JSON, if the log may keep it.

    def __init__(self, service: str, action: str, caller: Caller) -> None:
        self.service = service  # By the name that requests are signed for.
        self.action = action
        self.caller = caller

    def read(self) -> None:
        """Refuse a request that cannot be understood. It is not judged, and uses up no injected error."""

    def needs(self) -> Sequence[Need]:
        return ()

    def is_enforced(self, need: Need) -> bool:
        """A need that is not still counts for the least policy."""
        return True

    def subjects(self) -> set[str]:
        """The names, ids and ARNs that the call is about."""
        return set()

    def run(self) -> T:
        raise NotImplementedError

    def recorded(self, entry: Entry, reply: T | None) -> None:
        """The log has the call now. There is no reply if it was refused."""

    def denied(self, denial: Denial) -> Refusal:
        return Refusal("AccessDenied", denial.message, 403)

    def bad_key(self) -> Refusal:
        """The caller's key has been deleted, is inactive or has expired."""
        if self.caller.key_fault == "expired":
            return Refusal("ExpiredTokenException", "The security token included in the request is expired")
        return Refusal("UnrecognizedClientException", "The security token included in the request is invalid.")

    def injected(self, error: InjectedError) -> Refusal:
        return Refusal(error.error, error.message, _SERVER_ERRORS.get(error.error, 400))

    @staticmethod
    def broken(message: str) -> Refusal:
        """For a fault of the emulator's own."""
        return Refusal("InternalFailure", message, 500)
