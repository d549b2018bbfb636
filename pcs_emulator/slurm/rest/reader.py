"""Reads JSON values as slurmrestd does, with its conversions, warnings and errors."""

import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from pcs_emulator.kernel.values import divide_up
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.rest.versions import Members

INFINITE = -1
MAX_ITEMS = 50_000  # Of a list or an object.
MAX_NOTES = 100  # Of warnings, and of errors.
_INTEGER = re.compile(r"\s*-?[0-9]{1,18}\s*")
_SIZE = re.compile(r"([0-9]{1,12})([KMGT])B?")


class _TypeNames(NamedTuple):
    open_api: str
    slurm: str


_TYPES = {
    bool: _TypeNames("boolean", "boolean"),
    dict: _TypeNames("object", "dictionary"),
    float: _TypeNames("number", "floating point number"),
    int: _TypeNames("integer", "64 bit integer"),
    list: _TypeNames("array", "list"),
    str: _TypeNames("string", "string"),
    type(None): _TypeNames("null", "null"),
}


class Note(NamedTuple):
    description: str
    source: str


class Dropped(Exception):
    """A plain field had a type that cannot be converted. Slurm then warns, does nothing, and answers 200."""


class Reader:
    """Each method takes a value, and its path for the messages."""

    def __init__(self) -> None:
        self.warnings: list[Note] = []
        self.errors: list[SlurmError] = []  # Those that do not stop the request.

    def warn(self, description: str, source: str = "") -> None:
        if len(self.warnings) < MAX_NOTES:
            self.warnings.append(Note(description, source))

    def report(self, code: Code, description: str, source: str) -> None:
        if len(self.errors) < MAX_NOTES:
            self.errors.append(SlurmError(code, description, source))

    def unknown(self, name: str, value: Any, parser: str, path: str) -> None:
        """Of an object, Slurm names what is in it."""
        if len(self.warnings) >= MAX_NOTES:
            return
        if isinstance(value, dict) and value:
            for inner_name, inner in value.items():
                self.unknown(inner_name, inner, parser, f"{path}{name:.200}/"[:1000])
            return
        text = f'Ignoring unknown field "{name:.200}" of type {_TYPES[type(value)].slurm} in DATA_PARSER_{parser}'
        self.warn(text, f"{path}{name:.200}/")

    def _mismatch(self, expected: type, value: Any, path: str) -> None:
        if len(self.warnings) >= MAX_NOTES:
            return
        wanted = _TYPES[expected]
        got = _TYPES[type(value)]
        layout = " format=int32" if expected is int else ""
        shown = json.dumps(value, separators=(",", ":"))[:500].replace("/", "\\/")
        self.warn(
            f"Expected OpenAPI type={wanted.open_api}{layout} (Slurm type={wanted.slurm}) "
            f"but got OpenAPI type={got.open_api} (Slurm type={got.slurm}): {shown}",
            path,
        )

    def fields(self, value: Any, path: str) -> Members:
        if not isinstance(value, dict):
            raise SlurmError(
                Code.NOT_AN_OBJECT, f"Rejecting {_TYPES[type(value)].slurm} when dictionary expected", path
            )
        _check_length(value, path)
        return value

    def items(self, value: Any, path: str) -> list[Any]:
        if not isinstance(value, list):
            raise SlurmError(Code.NOT_A_LIST, f"Expected List but found a {_TYPES[type(value)].slurm}", path)
        _check_length(value, path)
        return value

    def text(self, value: Any, path: str) -> str:
        if isinstance(value, str):
            return value
        self._mismatch(str, value, path)
        if isinstance(value, dict | list):
            raise Dropped
        return str(value).lower()

    def integer(self, value: Any, path: str) -> int:
        if type(value) is not int:
            self._mismatch(int, value, path)
        if not _INTEGER.fullmatch(digits := str(value).removesuffix(".0")):
            raise Dropped
        return int(digits)

    def switch(self, value: Any, path: str) -> bool:
        if not isinstance(value, bool):
            self._mismatch(bool, value, path)
        if isinstance(value, dict | list):
            raise Dropped
        return is_true(value)

    def optional_number(self, value: Any, path: str) -> int | None:
        if (plain := unwrap_number(value)) is None:
            return None
        text = str(plain).removesuffix(".0")
        if not _INTEGER.fullmatch(text):
            raise SlurmError(Code.CONVERSION, f'Expected integer but got "{text:.200}"', path)
        return max(INFINITE, int(text))

    def optional_fraction(self, value: Any, path: str) -> float | None:
        plain = unwrap_number(value)
        if isinstance(plain, float) and 0 <= plain < 2**32:
            return plain
        return self.optional_number(plain, path)

    def megabytes(self, value: Any, path: str) -> int | None:
        if isinstance(value, str) and (size := _SIZE.fullmatch(value.upper())):
            kilobytes = int(size[1]) << 10 * "KMGT".index(size[2])
            return divide_up(kilobytes, 1024)
        return self.optional_number(value, path)

    def texts(self, value: Any, path: str) -> list[str]:
        if isinstance(value, list):
            return [self.text(item, path) for item in self.items(value, path)]
        self._mismatch(list, value, path)
        if not isinstance(value, dict):
            raise SlurmError(Code.NOT_A_LIST, f'expected a list of strings but got "{value!s:.200}"', path)
        return [f"{name}={part}" for name, part in self.fields(value, path).items()]

    def comma_separated(self, value: Any, path: str) -> str:
        return value if isinstance(value, str) else ",".join(self.texts(value, path))

    def flags(self, value: Any, path: str, choices: Iterable[str]) -> list[str]:
        known = {choice.lower(): choice for choice in choices}
        chosen = []
        for index, flag in enumerate(self.items(value, path) if isinstance(value, list) else [value]):
            if str(flag).lower() in known:
                chosen.append(known[str(flag).lower()])
            else:
                self.report(Code.FLAG, f'Unknown flag "{flag!s:.200}"', f"{path[:-1]}[{index}]/")
        return list(dict.fromkeys(chosen))


def is_true(value: Any) -> bool:
    return str(value).lower() in ("true", "yes", "1")


def unwrap_number(value: Any) -> Any:
    """Of `{set, infinite, number}`. None if it is not set."""
    if not isinstance(value, dict):
        is_infinite = isinstance(value, str) and value.lower() in ("infinite", "unlimited")
        return INFINITE if is_infinite else value
    if value.get("infinite"):
        return INFINITE
    return value.get("number", 0) if value.get("set") else None


def _check_length(value: list[Any] | Members, path: str) -> None:
    if len(value) > MAX_ITEMS:
        raise SlurmError(Code.CONVERSION, f"The emulator takes {MAX_ITEMS} items here", path)
