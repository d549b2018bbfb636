"""Reads a command line against a table of options, as glibc's getopt_long does for Slurm.

Python's own getopt has neither optional values nor glibc's messages, which callers show and match.
"""

from collections import deque
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from pcs_emulator.slurm.cli.invocation import Invocation


class Takes(Enum):
    NOTHING = auto()
    VALUE = auto()
    JOINED_VALUE = auto()  # Optional, and only as --name=value or -xvalue.


class Option(NamedTuple):
    name: str
    letter: str = ""
    takes: Takes = Takes.NOTHING
    is_lacking: bool = False  # Slurm has it. It counts for abbreviations, and is refused by name.
    same_as: str = ""  # It is another name for that option.

    @property
    def key(self) -> str:
        return self.same_as or self.name


def flag(name: str, letter: str = "", same_as: str = "") -> Option:
    return Option(name, letter, same_as=same_as)


def valued(name: str, letter: str = "", same_as: str = "") -> Option:
    return Option(name, letter, Takes.VALUE, same_as=same_as)


def optionally_valued(name: str, letter: str = "", same_as: str = "") -> Option:
    return Option(name, letter, Takes.JOINED_VALUE, same_as=same_as)


def lacking(names: str) -> list[Option]:
    """Of names such as `federation iterate/i`, with a letter after the slash."""
    split = (name.partition("/") for name in names.split())
    return [Option(name, letter, Takes.JOINED_VALUE, is_lacking=True) for name, _, letter in split]


class CommandLine(NamedTuple):
    given: list[tuple[str, str]]  # Each option's name and value, in order. A flag's value is empty.
    operands: list[str]

    def has(self, name: str) -> bool:
        return any(own == name for own, _ in self.given)

    def values(self, name: str) -> list[str]:
        return [value for own, value in self.given if own == name]

    def last(self, name: str) -> str | None:
        values = self.values(name)
        return values[-1] if values else None


class _BadUsage(Exception):
    pass


class _LackingOption(Exception):
    pass


class OptionTable:
    """Every command has --version, and lacks --help and --usage."""

    def __init__(
        self,
        options: Iterable[Option],
        usage_exit_code: int = 1,
        stops_at_operand: bool = False,
        points_to_help: bool = True,
    ) -> None:
        self._points_to_help = points_to_help
        every = [flag("version", "V"), *lacking("help usage"), *options]
        self._by_name = {option.name: option for option in sorted(every, key=lambda option: option.name)}
        self._by_letter = {option.letter: option for option in every if option.letter}
        self._usage_exit_code = usage_exit_code
        self._stops_at_operand = stops_at_operand

    def read(self, invocation: Invocation, words: Iterable[str] | None = None) -> CommandLine:
        """The invocation's own arguments, unless other words are given."""
        program = invocation.program
        try:
            line = self._parse(invocation.arguments if words is None else words)
        except _BadUsage as error:
            invocation.print_error(f"{program}: {error}")
            if self._points_to_help:
                invocation.print_error(f'Try "{program} --help" for more information')
            invocation.quit(self._usage_exit_code)
        except _LackingOption as error:
            invocation.refuse_lacking(f"the option --{error}")
        if line.has("version"):
            invocation.print(f"slurm {invocation.config.release.full_name}")
            invocation.quit()
        return line

    def named(self, name: str) -> Option:
        return self._by_name[name]

    def skim(self, words: Iterable[str]) -> CommandLine | None:
        """None if the command would refuse them."""
        try:
            return self._parse(words)
        except (_BadUsage, _LackingOption):
            return None

    def _parse(self, words: Iterable[str]) -> CommandLine:
        line = CommandLine([], [])
        unread = deque(words)
        while unread:
            word = unread.popleft()
            if word == "--":
                break
            if word.startswith("--"):
                line.given.append(self._read_long(word, unread))
            elif word.startswith("-") and word != "-":
                line.given.extend(self._read_letters(word, unread))
            else:
                line.operands.append(word)
                if self._stops_at_operand:
                    break
        line.operands.extend(unread)
        return line

    def _read_long(self, word: str, unread: deque[str]) -> tuple[str, str]:
        name, equals, value = word[2:].partition("=")
        option = self._by_name.get(name) or self._abbreviated(word, name)
        _check_known(option)
        if option.takes is Takes.NOTHING and equals:
            raise _BadUsage(f"option '--{option.name}' doesn't allow an argument")
        if option.takes is Takes.VALUE and not equals:
            if not unread:
                raise _BadUsage(f"option '--{option.name}' requires an argument")
            value = unread.popleft()
        return option.key, value

    def _abbreviated(self, word: str, start: str) -> Option:
        fitting = [option for name, option in self._by_name.items() if name.startswith(start)]
        if not fitting:
            raise _BadUsage(f"unrecognized option '{word}'")
        if len({option.key for option in fitting}) > 1:
            possibilities = " ".join(f"'--{option.name}'" for option in fitting)
            raise _BadUsage(f"option '{word}' is ambiguous; possibilities: {possibilities}")
        return fitting[0]

    def _read_letters(self, word: str, unread: deque[str]) -> list[tuple[str, str]]:
        given = []
        for place, letter in enumerate(word[1:], 2):
            if not (option := self._by_letter.get(letter)):
                raise _BadUsage(f"invalid option -- '{letter}'")
            _check_known(option)
            if option.takes is Takes.NOTHING:
                given.append((option.key, ""))
                continue
            value = word[place:]
            if option.takes is Takes.VALUE and not value:
                if not unread:
                    raise _BadUsage(f"option requires an argument -- '{letter}'")
                value = unread.popleft()
            return [*given, (option.key, value)]
        return given


def _check_known(option: Option) -> None:
    if option.is_lacking:
        raise _LackingOption(option.name)
