"""The two ways to fail: a request that is refused, and a resource that fails inside an operation."""

from pcs_emulator.wire import Refusal


class ValidationError(Refusal):
    def __init__(self, message: str) -> None:
        super().__init__("ValidationError", message)


class NoUpdates(ValidationError):
    def __init__(self) -> None:
        super().__init__("No updates are to be performed.")


def format_error(message: str) -> ValidationError:
    return ValidationError(f"Template format error: {message}")


class ResourceError(Exception):
    """`code` is one of the registry's handler error codes. `cause` is the service's own, if a service refused."""

    def __init__(self, message: str, code: str = "InvalidRequest", cause: str | None = None) -> None:
        super().__init__(message)
        self.message, self.code, self.cause = message, code, cause
