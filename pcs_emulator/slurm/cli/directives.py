"""The options that a batch script gives in its first comments."""

import re
from collections.abc import Iterator

from pcs_emulator.slurm.cli.invocation import Invocation

_WORD = re.compile(r"""\s*((?:\\.?|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^\s"'#\\])*)""")
_QUOTED = re.compile(r"""\\(.?)|"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)'""")
_OF_PBS = {"A": "account", "J": "array", "M": "mail-user", "N": "job-name", "e": "error", "o": "output"}
_OF_PBS |= {"q": "partition", "t": "array"}
_PBS_RESOURCES = {
    "mem": "mem",
    "ncpus": "cpus-per-task",
    "nodes": "nodes",
    "ppn": "ntasks-per-node",
    "walltime": "time",
}


def words_after(invocation: Invocation, marker: str, script: str, path: str) -> list[str]:
    """Of every line that starts with the marker, up to the first command."""
    words: list[str] = []
    for number, line in enumerate(script.split("\n"), 1):
        if line.startswith(marker):
            words += _words(invocation, line.removeprefix(marker), f"{path}: line {number}")
        elif line.strip() and not line.lstrip().startswith("#"):
            break
    return words


def _words(invocation: Invocation, text: str, place: str) -> Iterator[str]:
    start = 0
    while (word := _WORD.match(text, start)) and text[start:].strip():
        following = text[word.end() : word.end() + 1]
        if following in ("'", '"'):
            invocation.fatal(f"{place}: Unmatched `{following}` in [{text[start:]}]")
        if word[1]:
            yield _QUOTED.sub(_unquoted, word[1])
        if following == "#":
            return
        start = word.end()


def _unquoted(part: re.Match[str]) -> str:
    if part[1] is not None:
        return part[1]
    return re.sub(r"\\(.)", r"\1", part[2] or part[3] or "")


def of_other_schedulers(invocation: Invocation, script: str, path: str) -> list[tuple[str, str]]:
    """Slurm obeys PBS's and LSF's too. They count for less than its own."""
    if words_after(invocation, "#BSUB", script, path):
        invocation.note_unchecked("#BSUB lines")
    given = []
    for letter, value in re.findall(
        r"(?:^|\0)-(\w)(?:\0(?!-))?([^\0]*)", "\0".join(words_after(invocation, "#PBS", script, path))
    ):
        if letter in _OF_PBS:
            given.append((_OF_PBS[letter], value))
        elif letter == "l":
            given += _pbs_resources(invocation, value)
        else:
            invocation.note_unchecked(f"#PBS -{letter}")
    return given


def _pbs_resources(invocation: Invocation, listed: str) -> Iterator[tuple[str, str]]:
    for entry in re.split(",|:(?=[a-z])", listed):
        name, _, value = entry.partition("=")
        if name in _PBS_RESOURCES:
            yield _PBS_RESOURCES[name], value
        else:
            invocation.note_unchecked(f"#PBS -l {name}")
