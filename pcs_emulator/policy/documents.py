"""Policy documents, read into statements."""

import functools
import json
from contextlib import suppress
from typing import Any, NamedTuple

from pcs_emulator.kernel.values import as_list


class Statement(NamedTuple):
    policy: str
    position: int
    given: dict[str, Any]
    has_variables: bool
    actions: tuple[str, ...]

    @property
    def denies(self) -> bool:
        return bool(self.given.get("Effect") == "Deny")

    def principals(self, kind: str, element: str = "Principal") -> list[str]:
        """`kind` is "AWS" or "Service"."""
        named = self.given.get(element, {})
        return texts(named.get(kind, []) if isinstance(named, dict) else named)


Policy = tuple[Statement, ...]


def texts(value: Any) -> list[str]:
    return [item if isinstance(item, str) else json.dumps(item) for item in as_list(value)]


@functools.lru_cache(maxsize=512)
def read(name: str, document: str) -> Policy:
    """Raises ValueError for what is no policy."""
    statements = []
    try:
        parsed = json.loads(document)
        allows_variables = parsed.get("Version") == "2012-10-17"
        for position, given in enumerate(as_list(parsed["Statement"])):
            has_sound_conditions = all(isinstance(tests, dict) for tests in given.get("Condition", {}).values())
            if given["Effect"] not in ("Allow", "Deny") or not has_sound_conditions:
                raise ValueError
            actions = texts(given.get("Action", given.get("NotAction", [])))
            has_variables = allows_variables and "${" in json.dumps(given)
            statements.append(Statement(name, position, given, has_variables, tuple(actions)))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ValueError(f"{name} is not a policy document.") from None
    return tuple(statements)


def readable(name: str, document: Any) -> Policy:
    """What moto let through though it is no policy allows nothing."""
    if isinstance(document, dict):  # As moto's stack models keep it.
        document = json.dumps(document)
    with suppress(ValueError):
        return read(name, document.decode(errors="replace") if isinstance(document, bytes) else str(document))
    return ()
