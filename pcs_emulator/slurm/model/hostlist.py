"""Node names in Slurm's short form, such as compute-[1-2,4]."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from pcs_emulator.pcs.store.records import Node
from pcs_emulator.slurm.model.errors import Code, SlurmError

_MAX_NAMES = 2048
_LONGEST_NAME = 255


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


def expand(text: str) -> list[str]:
    names = list(islice(_names(text), _MAX_NAMES + 1))
    if len(names) > _MAX_NAMES:
        raise SlurmError(Code.NODE_NAME)
    return names


def _names(text: str) -> Iterator[str]:
    for stem, listed in re.findall(r"([^,\[]+)(?:\[([^\[\]]*)\])?", text):
        for part in listed.split(","):
            bounds = re.fullmatch(r"([0-9]{1,9})-([0-9]{1,9})", part)
            if len(stem) + len(part) > _LONGEST_NAME or (bounds and int(bounds[1]) > int(bounds[2])):
                raise SlurmError(Code.NODE_NAME)
            if bounds:
                yield from (f"{stem}{number}" for number in range(int(bounds[1]), int(bounds[2]) + 1))
            else:
                yield f"{stem}{part}"
