"""Which programs a script names, also through wrappers and in the scripts that it calls."""

import functools
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from string import Template
from typing import NamedTuple

from pcs_emulator.shell.files import SharedFiles, absolute
from pcs_emulator.shell.interpreter import NamedCommand, outline
from pcs_emulator.shell.prelude import BACKGROUND_JOB
from pcs_emulator.slurm.cli import srun

SHELLS = ("bash", "dash", "ksh", "sh", "zsh")

_Words = tuple[str | None, ...]
_HERE_DOCUMENT = re.compile(r"<<-?[ \t]*['\"]?(\w+)['\"]?[^\n]*\n(.*?)\n\t*\1$", re.MULTILINE | re.DOTALL)
_PIPE = re.compile(r"(?<!\|)\|(?!\|)|[<>]\(")
# A file may have changed by the time that it is read.
_RUNS_UNSEEN_TEXT = frozenset(
    [*SHELLS, ".", "alias", "busybox", "eval", "find", "make", "parallel", "source", "trap", "xargs"]
)
_ASSIGNMENT = re.compile(r"""\b(\w{1,100})=["']?([\w./${}+-]{1,200})""")
_WORD = re.compile(r"[\w./${}+-]{1,200}")
_MOST_GUESSES = 500
_LONGEST_GUESS = 1000
_MOST_SCRIPTS = 100
_LONGEST_CACHED = 20_000
_cached_outline = functools.lru_cache(maxsize=256)(outline)


class _Wrapper(NamedTuple):
    """A program that runs its operands as a command."""

    valued_letters: str = ""
    own_operands: int = 0


_WRAPPERS = {
    "command": _Wrapper(),
    "env": _Wrapper("uC"),
    "exec": _Wrapper("a"),
    "flock": _Wrapper("Ew", own_operands=1),
    "nice": _Wrapper("n"),
    "nohup": _Wrapper(),
    "runuser": _Wrapper("gGu"),
    "sudo": _Wrapper("gu"),
    "timeout": _Wrapper("ks", own_operands=1),
    "xargs": _Wrapper("adEILnPs"),
}


class Shebang(NamedTuple):
    program: str
    flags: tuple[str, ...]

    @property
    def is_shell(self) -> bool:
        return self.program in SHELLS

    @property
    def setting(self) -> str:
        """Flags of `set`'s, without those that only say how the shell starts."""
        letters = "".join(re.sub("[^aefuvx]", "", flag) for flag in self.flags if re.fullmatch(r"-\w+", flag))
        flags = [f"-{letters}"] if letters else []
        if "pipefail" in self.flags:
            flags.append("-o pipefail")
        return f"set {' '.join(flags)}" if flags else ""


def shebang_of(script: str) -> Shebang:
    if not script.startswith("#!"):
        return Shebang("sh", ())
    words = script[2:256].partition("\n")[0].split() or ["sh"]
    if posixpath.basename(words[0]) == "env":
        words = [word for word in words[1:] if word != "-S"] or words
    return Shebang(posixpath.basename(words[0]), tuple(words[1:]))


@dataclass
class NamedPrograms:
    commands: list[NamedCommand] = field(default_factory=list)
    has_background_jobs: bool = False
    has_pipes: bool = False
    runs_unseen_text: bool = False
    functions: set[str] = field(default_factory=set)
    computes_names: bool = False
    probes: bool = False  # It asks which programs the node has.
    probed_elsewhere: set[str | None] = field(default_factory=set)  # By the scripts that it starts or writes.
    missing_files: list[str] = field(
        default_factory=list
    )  # Those that it would run or read, and that are no shell scripts here.


class ScriptSurvey:
    def __init__(self, files: SharedFiles, directory: str, with_here_documents: bool) -> None:
        """A here-document may be a script that is about to be written and run."""
        self.named = NamedPrograms()
        self._files = files
        self._directory = directory
        self._with_here_documents = with_here_documents
        self._seen: set[str] = set()
        self._depth = 0

    def add_script(self, script: str) -> None:
        if script in self._seen or len(self._seen) >= _MOST_SCRIPTS:
            self.named.runs_unseen_text = True
            return
        self._seen.add(script)
        self._depth += 1
        found = (_cached_outline if len(script) < _LONGEST_CACHED else outline)(script)
        self.named.has_background_jobs |= bool(BACKGROUND_JOB.search(script)) or "coproc" in script
        self.named.has_pipes |= bool(_PIPE.search(script))
        self.named.runs_unseen_text |= not found
        if found:
            self.named.functions |= found.functions
            for command in found.commands:
                self._add_command(command)
        if self._with_here_documents and script.count("<<") <= _MOST_SCRIPTS:
            for _, body in _HERE_DOCUMENT.findall(script):
                self.add_script(body)
        self._depth -= 1

    def _add_command(self, command: NamedCommand) -> None:
        for _ in range(_MOST_SCRIPTS):
            self.named.runs_unseen_text |= not command.name or posixpath.basename(command.name) in _RUNS_UNSEEN_TEXT
            self.named.computes_names |= not command.name
            if not command.name:
                return
            self.named.commands.append(command)
            if not (inner := self._look_inside(command.name, command.arguments)):
                return
            command = NamedCommand(inner[0], inner[1:])

    def _look_inside(self, path: str, words: _Words) -> _Words:
        """Gives the command that this one wraps, if any."""
        name = posixpath.basename(path)
        if name in ("hash", "type", "which") or (name == "command" and words[:1] in (("-v",), ("-V",))):
            self.named.probes = True
            self.named.probed_elsewhere.update(words if self._depth > 1 else ())
        elif name in ("runuser", "su") and not {"-u", "--user"}.intersection(words):
            self._add_text(_after_c(words))
        elif name in SHELLS:
            self._add_text(_after_c(words))
            if not any(word and re.fullmatch(r"-\w*[cs]\w*", word) for word in words):
                self._add_file(_operands(_Wrapper("o"), words)[:1], is_read=True)
        elif name in (".", "source"):
            self._add_file(words[:1], is_read=True)
        elif name == "eval":
            self._add_text(words)
        elif name == "trap" and len(words) > 1 and not (words[0] or "").startswith("-"):
            self._add_text((words[0] or "",))
        elif name == "cd" and words and words[-1]:
            self._directory = absolute(self._directory, words[-1])
        elif name == "srun":
            return srun.command_of(words)
        elif name in _WRAPPERS:
            return _operands(_WRAPPERS[name], words)
        elif "/" in path:
            self._add_file((path,), is_read=False)
        return ()

    def _add_text(self, words: _Words) -> None:
        """Words that are run as a script."""
        if None in words:
            self.named.computes_names = True
        elif any(words):
            self.add_script(" ".join(map(str, words)))

    def _add_file(self, paths: _Words, is_read: bool) -> None:
        self.named.computes_names |= paths == (None,)
        if not paths or not (path := paths[0]):
            return
        content = self._files.disk.read(absolute(self._directory, path))
        if content is None:
            self.named.missing_files.append(path)
            return
        script = content.decode(errors="replace")
        shebang = shebang_of(script)
        if is_read or shebang.is_shell:
            self.add_script(script)
        else:
            self.named.missing_files.append(path)


def guessed_names(script: str, environment: Mapping[str, str]) -> set[str]:
    """Its words but options, with plain assignments filled in. Most are no programs' names, which does no harm."""
    values = dict(environment)
    for name, value in _ASSIGNMENT.findall(script)[:_MOST_GUESSES]:
        values[name] = Template(value).safe_substitute(values)[:_LONGEST_GUESS]
    words = list(dict.fromkeys(_WORD.findall(script.replace('"', "").replace(":-", " "))))[:_MOST_GUESSES]
    guesses = {Template(word).safe_substitute(values).partition(" ")[0].rstrip("}") for word in words}
    return {guess for guess in guesses if re.fullmatch(r"(?!-)[\w./+-]{1,200}", guess)}


def _after_c(words: _Words) -> _Words:
    for place, word in enumerate(words[:-1]):
        if word and re.fullmatch(r"-[a-z]*c[a-z]*|--command", word):
            return (words[place + 1],)
    return ()


def _operands(wrapper: _Wrapper, words: _Words) -> _Words:
    place = 0
    while place < len(words) and (word := words[place]) and re.match(r"-|\w+=", word):
        letters = re.fullmatch(r"-([a-zA-Z]{1,3})", word)
        takes_next = letters and letters[1][-1] in wrapper.valued_letters
        place += 2 if takes_next or word in ("--user", "--signal", "--kill-after") else 1
    return words[place + wrapper.own_operands :]
