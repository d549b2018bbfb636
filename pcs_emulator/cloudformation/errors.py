"""The ways to fail: a request that is refused, an operation that cannot start, and a resource that fails."""

from pcs_emulator.kernel.errors import Refusal, explained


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
    shown = (
        "null" if value is None else f"'{text[:100]}...<{len(text)} chars total>'" if len(text) > 1024 else f"'{text}'"
    )
    return ValidationError(
        f"1 validation error detected: Value {shown} at '{path}' failed to satisfy constraint: Member must {constraint}"
    )


class ResourceError(Exception):
    """`code` is one of the registry's handler error codes. `cause` is the service's own, if a service refused."""

    def __init__(self, message: str, code: str = "InvalidRequest", cause: str | None = None, hint: str = "") -> None:
        super().__init__(explained(message, hint))
        self.message, self.code, self.cause, self.hint = message, code, cause, hint


def already_exists(type_name: str, identifier: str) -> ResourceError:
    message = f"Resource of type '{type_name}' with identifier '{identifier}' already exists."
    return ResourceError(message, "AlreadyExists", "AlreadyExists")


def not_found(type_name: str, identifier: str) -> ResourceError:
    message = f"Resource of type '{type_name}' with identifier '{identifier:.300}' was not found."
    return ResourceError(message, "NotFound", "NotFound")
