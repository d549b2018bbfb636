"""The ways to fail: a request that is refused, an operation that cannot start, and a resource that fails."""

import re
from typing import Any

from pcs_emulator.kernel import patterns
from pcs_emulator.kernel.errors import Refusal, explained
from pcs_emulator.kernel.limits import broken_limits

# Services spell these errors in many ways. Each pattern is for a whole error code.
_CODES_BY_CAUSE = {
    r"[\w.]*(NotFound|DoesNotExist|NonExistent\w+)(Exception|Fault)?": "NotFound",
    r"NoSuch\w+|\w+\.(Unknown|NotAttached)|InvalidDocument": "NotFound",
    r"\w*AlreadyExists(Exception|Fault)?": "AlreadyExists",
    r"BucketAlreadyOwnedByYou|ResourceExistsException|[\w.]+\.Duplicate": "AlreadyExists",
    r"AccessDenied(Exception)?|UnauthorizedOperation": "AccessDenied",
    r"Throttling(Exception)?|RequestLimitExceeded": "Throttling",
    r"(Invalid|Validation|Malformed|Missing|BadRequest)[\w.]*": "InvalidRequest",
}


class ValidationError(Refusal):
    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__("ValidationError", message, hint=hint)

    def at(self, place: str) -> "ValidationError":
        return type(self)(self.message, f"{self.hint} [/{place}]")


class FailsLater(ValidationError):
    """AWS accepts the request, and then fails its operation before any resource is begun."""


class NoUpdates(ValidationError):
    def __init__(self) -> None:
        super().__init__("No updates are to be performed.")


def format_error(message: str, hint: str = "") -> ValidationError:
    return ValidationError(f"Template format error: {message}", hint)


def violation(value: object, path: str, constraint: str) -> ValidationError:
    """A member that breaks a constraint of the API's model."""
    text = str(value)
    if len(text) > 1024:
        text = f"{text[:100]}...<{len(text)} chars total>"
    shown = "null" if value is None else f"'{text}'"
    problem = f"Value {shown} at '{path}' failed to satisfy constraint: Member must {constraint}"
    return ValidationError(f"1 validation error detected: {problem}")


def check_limits(value: Any, limits: dict[str, Any], path: str) -> None:
    if broken := next(broken_limits(value, limits, patterns.matches), None):
        raise violation(value, path, broken)


class ResourceError(Exception):
    """`code` is one of the registry's handler error codes. `cause` is the service's own, if a service refused."""

    def __init__(self, message: str, code: str = "InvalidRequest", cause: str | None = None, hint: str = "") -> None:
        super().__init__(explained(message, hint))
        self.message = message
        self.code = code
        self.cause = cause
        self.hint = hint


Setback = Refusal | ResourceError  # Either can fail an operation that is under way.


def refused(cause: str, message: str | None, hint: str = "") -> ResourceError:
    """What a resource makes of a service's error."""
    codes = (code for pattern, code in _CODES_BY_CAUSE.items() if re.fullmatch(pattern, cause))
    return ResourceError(message or cause, next(codes, "GeneralServiceException"), cause, hint)


def already_exists(type_name: str, identifier: str, hint: str = "") -> ResourceError:
    message = f"Resource of type '{type_name}' with identifier '{identifier}' already exists."
    return ResourceError(message, "AlreadyExists", "AlreadyExists", hint)


def not_found(type_name: str, identifier: str) -> ResourceError:
    message = f"Resource of type '{type_name}' with identifier '{identifier:.300}' was not found."
    return ResourceError(message, "NotFound", "NotFound")
