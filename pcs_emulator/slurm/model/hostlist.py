"""Node names in Slurm's short form, such as compute-[1-2,4]."""

import re
import string
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from pcs_emulator.pcs.store.records import Node
from pcs_emulator.slurm.model.errors import Code, SlurmError

_MAX_NAMES = 2048
_LONGEST_NAME = 255
_TOO_MANY = "The list has more names than the emulator takes"
_BRACKETS = re.compile(r"\[([^][]*)\]")
_ENTRY = re.compile(r"(?:[^][,\s]++|\[[^][]*\])++")
_BOUNDS = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")


class _HostName(NamedTuple):
    stem: str
    digits: str  # Those at its end, with any leading zeros.


def ranges(numbers: Iterable[int]) -> str:
    runs: list[list[int]] = []  # The first and the last of each.
    for number in numbers:
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)


def compress(nodes: Iterable[Node]) -> str:
    by_group: dict[str, list[int]] = {}
    for node in nodes:
        by_group.setdefault(node.group.name, []).append(node.number)
    return ",".join(_compress_group(name, numbers) for name, numbers in by_group.items())


def _compress_group(name: str, numbers: list[int]) -> str:
    return f"{name}-{numbers[0]}" if len(numbers) == 1 else f"{name}-[{ranges(sorted(numbers))}]"


def compress_names(names: Iterable[str]) -> str:
    """Of any names. Their order and their repeats stay, so only neighbours share brackets."""
    pieces = []
    for (stem, is_numbered), neighbours in groupby(map(_split, names), lambda name: (name.stem, bool(name.digits))):
        numbers = [name.digits for name in neighbours]
        if is_numbered and len(numbers) > 1:
            pieces.append(f"{stem}[{_padded_ranges(numbers)}]")
        else:
            pieces += [stem + digits for digits in numbers]
    return ",".join(pieces)


def in_order(names: Iterable[str]) -> list[str]:
    def place(name: str) -> tuple[str, int, int]:
        stem, digits = _split(name)
        return stem, len(digits), int(digits or 0)

    return sorted(names, key=place)


def _split(name: str) -> _HostName:
    stem = name.rstrip(string.digits)
    return _HostName(stem, name[len(stem) :])


def _padded_ranges(numbers: list[str]) -> str:
    runs: list[list[str]] = []  # The first and the last of each. The first gives the width.
    for digits in numbers:
        if runs and digits == str(int(runs[-1][1]) + 1).zfill(len(runs[-1][0])):
            runs[-1][1] = digits
        else:
            runs.append([digits, digits])
    return ",".join(first if first == last else f"{first}-{last}" for first, last in runs)


def expand(text: str, most: int = _MAX_NAMES) -> list[str]:
    """Of a list such as `a,n[08-10] rack[1-2]-n[1,3]`."""
    if re.search(r"[][]", _BRACKETS.sub("", text)):
        raise SlurmError(Code.NODE_NAME)
    names: list[str] = []
    for entry in _ENTRY.finditer(text):
        names += _names(entry[0], most - len(names))
    return names


def _names(entry: str, room: int) -> list[str]:
    """Everything is counted before it is made."""
    stem, *rest = _BRACKETS.split(entry)
    names = [stem]
    for listed, suffix in zip(rest[::2], rest[1::2], strict=True):
        _check_length(names[0] + suffix)
        numbers = _numbers(listed, room // len(names))
        names = [name + digits + suffix for name in names for digits in numbers]
    if len(names) > room:
        raise SlurmError(Code.NODE_NAME, _TOO_MANY)
    _check_length(max(names, key=len))
    return names


def _check_length(name: str) -> None:
    if len(name) > _LONGEST_NAME:
        raise SlurmError(Code.NODE_NAME)


def _numbers(listed: str, room: int) -> list[str]:
    numbers: list[str] = []
    for part in listed.split(","):
        bounds = _BOUNDS.fullmatch(part.strip())
        if not bounds or not (span := range(int(bounds[1]), int(bounds[2] or bounds[1]) + 1)):
            raise SlurmError(Code.NODE_NAME)
        if len(numbers) + len(span) > room:
            raise SlurmError(Code.NODE_NAME, _TOO_MANY)
        numbers += [str(number).zfill(len(bounds[1])) for number in span]
    return numbers
