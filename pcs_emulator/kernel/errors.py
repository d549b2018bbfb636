"""The two ways to say no: to a request, and to a setting or a control."""

from collections.abc import Iterable
from typing import Self


class Refusal(Exception):
    """A request that is turned away. `message` goes on the wire, in AWS's words where they are known.

    `hint` is ours, for the log, the page and the controls.
    """

    delay = 0.0  # Real seconds to hold the reply back. Only an injected error has any.

    def __init__(self, code: str, message: str, status: int = 400, hint: str = "") -> None:
        super().__init__(explained(message, hint))
        self.code = code
        self.message = message
        self.status = status
        self.hint = hint

    def with_hint(self, hint: str) -> Self:
        self.hint = hint
        self.args = (explained(self.message, hint),)
        return self


def explained(message: str, hint: str) -> str:
    if not hint.strip():
        return message
    lacks_full_stop = message[-1:].isalnum() and hint.strip()[0].isalpha()
    return f"{message.rstrip()}{'.' if lacks_full_stop else ''} {hint.strip()}"


class ControlError(ValueError):
    """A wrong setting or control call. Nothing was changed."""


def unknown_choice(what: str, given: object, choices: Iterable[str]) -> ControlError:
    return ControlError(f"Unknown {what} {given!r:.100}. Choose from: {', '.join(choices) or '(there is none)'}.")
