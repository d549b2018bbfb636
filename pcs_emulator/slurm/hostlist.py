"""Node names in Slurm's short form, such as compute-[1-2,4]."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from pcs_emulator.pcs.store.records import Node
from pcs_emulator.slurm.errors import Code, SlurmError

_MAX_NAMES = 2048


def ranges(numbers: Iterable[int]) -> str:
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def compress(nodes: Iterable[Node]) -> str:
    numbers: dict[str, list[int]] = {}
    for node in nodes:
        numbers.setdefault(node.group.name, []).append(node.number)
    return ",".join(
        f"{name}-[{ranges(sorted(each))}]" if each[1:] else f"{name}-{each[0]}" for name, each in numbers.items()
    )


def expand(text: str) -> list[str]:
    names: list[str] = []
    for name in _names(text):
        names.append(name)
        if len(names) > _MAX_NAMES:
            raise SlurmError(Code.NODE_NAME)
    return names


def _names(text: str) -> Iterator[str]:
    for stem, listed in re.findall(r"([^,\[]+)(?:\[([^\[\]]*)\])?", text):
        for part in listed.split(","):
            bounds = re.fullmatch(r"([0-9]{1,9})-([0-9]{1,9})", part)
            yield from (
                f"{stem}{number}" for number in (range(int(bounds[1]), int(bounds[2]) + 1) if bounds else [part])
            )
