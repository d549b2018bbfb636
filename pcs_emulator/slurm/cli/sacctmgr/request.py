"""The words that follow sacctmgr's verb and entity, and the question that it asks before a change."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, NoReturn

from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.keywords import name_of, spelled
from pcs_emulator.slurm.cli.options import CommandLine
from pcs_emulator.slurm.database import Database
from pcs_emulator.slurm.model.accounts import MAX_ENTRIES
from pcs_emulator.slurm.rest.entries import MAX_NAME, MAX_TEXT

_ASSIGNMENT = re.compile(r"([^=]*?)([+-]?)=(.*)", re.DOTALL)
_LACKING_SWITCHES = ("OnlyDefaults/4", "WithDeleted/5", "WithRawQOSLevel/5", "WOPInfo/4")


class SignedValue(NamedTuple):
    sign: str  # Of += and -=.
    value: str


class Clause:
    """What stands after `where` or `set`, by keyword."""

    def __init__(self, invocation: Invocation) -> None:
        self.invocation = invocation
        self.terms: dict[str, list[SignedValue]] = {}
        self.switches: set[str] = set()

    def text(self, keyword: str, longest: int = MAX_TEXT) -> str | None:
        terms = self.terms.get(keyword)
        return self._within(terms[-1].value, longest, keyword) if terms else None

    def name(self, keyword: str) -> str:
        return self.text(keyword, MAX_NAME) or ""

    def names(self, keyword: str, most: int = MAX_ENTRIES) -> list[str]:
        return list(dict.fromkeys(name for _, name in self.signed_names(keyword, most)))

    def lower_names(self, keyword: str) -> list[str]:
        return list(dict.fromkeys(name.lower() for name in self.names(keyword)))

    def signed_names(self, keyword: str, most: int) -> list[SignedValue]:
        listed = [
            SignedValue(sign, self._within(name, MAX_NAME, keyword))
            for sign, value in self.terms.get(keyword, [])
            for name in value.split(",")
            if name
        ]
        if len(listed) > most:
            self.invocation.fail(f"pcs-emulator takes at most {most} items for {keyword}.")
        return listed

    def wanted(self, keyword: str) -> frozenset[str]:
        """As a filter. An empty value names what is empty, and never everything."""
        return frozenset(self.names(keyword) or ([""] if keyword in self.terms else []))

    def lower_wanted(self, keyword: str) -> frozenset[str]:
        return frozenset(name.lower() for name in self.wanted(keyword))

    def _within(self, text: str, longest: int, keyword: str) -> str:
        if len(text) > longest:
            self.invocation.fail(f"pcs-emulator takes at most {longest} characters for {keyword}.")
        return text


class ManagerRequest:
    def __init__(self, invocation: Invocation, line: CommandLine) -> None:
        self.invocation = invocation
        self.line = line
        self.user = invocation.user
        self.cluster = invocation.config.cluster_name
        self.database = invocation.controller.database
        self._words = line.operands[2:]
        self._unread_input = invocation.stdin

    def refuse(self, *lines: str) -> NoReturn:
        self.invocation.print_error(*lines)
        self.invocation.quit(1)

    def give_up(self, *lines: str) -> NoReturn:
        """For a request that is sound, and finds nothing to do."""
        self.invocation.print(*lines)
        self.invocation.quit(1)

    # Reading. A word that is neither an assignment nor a switch is a value of the first keyword.

    def conditions(self, keywords: Sequence[str], switches: Sequence[str] = ()) -> Clause:
        return self._read(self._words, keywords, switches, " Unknown condition: {}")

    def additions(self, keywords: Sequence[str]) -> Clause:
        return self._read(self._words, keywords, (), " Unknown option: {}")

    def removals(self, keywords: Sequence[str]) -> Clause:
        where = self.conditions(keywords)
        if not where.terms:
            self.refuse("No conditions given to remove, not executing.")
        return where

    def modifications(self, conditions: Sequence[str], settings: Sequence[str]) -> tuple[Clause, Clause]:
        words: dict[str, list[str]] = {"where": [], "set": []}
        part = "where"
        for word in self._words:
            if word.lower() in words:
                part = word.lower()
            else:
                words[part].append(word)
        complaint = " Unknown option: {}\n Use keyword 'where' to modify condition"
        for word in words["set"]:
            if "=" not in word:
                self.refuse(complaint.format(word))
        where = self._read(words["where"], conditions, (), " Unknown condition: {}\n Use keyword 'set' to modify value")
        changes = self._read(words["set"], settings, (), complaint)
        if not changes.terms:
            self.refuse(" You didn't give me anything to set")
        if not where.terms:
            self.ask_to_continue("You didn't set any conditions with 'WHERE'.")
        return where, changes

    def _read(self, words: list[str], keywords: Sequence[str], switches: Sequence[str], complaint: str) -> Clause:
        clause = Clause(self.invocation)
        for word in words:
            if word.lower() in ("where", "set"):
                continue
            if match := _ASSIGNMENT.fullmatch(word):
                keyword = spelled(match[1], keywords) or self.refuse(complaint.format(word))
                clause.terms.setdefault(keyword, []).append(SignedValue(match[2], _unquoted(match[3])))
            elif switch := spelled(word, switches):
                clause.switches.add(switch)
            elif switch := spelled(word, _LACKING_SWITCHES):
                self.invocation.refuse_lacking(f"the option {switch}")
            else:
                clause.terms.setdefault(name_of(keywords[0]), []).append(SignedValue("", _unquoted(word)))
        return clause

    def refuse_lacking(self, clause: Clause, *keywords: str) -> None:
        for keyword in keywords:
            if keyword in clause.terms:
                self.invocation.refuse_lacking(f"the option {keyword}")

    def note_unapplied(self, keywords: Iterable[str]) -> None:
        for keyword in keywords:
            self.invocation.note_unchecked(keyword, "It is stored and shown, and has no effect on jobs.")

    def check_clusters(self, clause: Clause) -> None:
        for name in clause.lower_names("Clusters"):
            if name != self.cluster.lower():
                self.refuse(
                    f" This cluster '{name}' doesn't exist.", "        Contact your admin to add it to accounting."
                )

    # Changing. Without -i, each question takes a line of the standard input for its answer.

    def target(self) -> Database:
        """What a change is made in. If `conclude` is going to be told no, that is a copy which is thrown away."""
        is_kept = self.line.has("immediate") or self._next_answer() == "y"
        return self.database if is_kept else self.database.copy()

    def conclude(self, lines: list[str]) -> None:
        self.invocation.print(*lines)
        if not self._is_confirmed("Would you like to commit changes?"):
            self.invocation.print(" Changes Discarded")

    def ask_to_continue(self, warning: str) -> None:
        if not self._is_confirmed(f"{warning}\nAre you sure you want to continue?"):
            self.invocation.print("Aborted")
            self.invocation.quit()

    def _is_confirmed(self, question: str) -> bool:
        if self.line.has("immediate"):
            return True
        answer = self._next_answer()
        self._unread_input = self._unread_input.partition("\n")[2]
        self.invocation.print(f"{question} (You have 30 seconds to decide)", "(N/y): " if answer else "(N/y): timeout")
        if not answer:
            self.invocation.note_unchecked("a question", "Nothing answered it, so the command did nothing. Use -i.")
        return answer == "y"

    def _next_answer(self) -> str | None:
        """Slurm skips other characters than y and n. An empty line is a no."""
        first_line = self._unread_input.partition("\n")[0]
        if letter := re.search("[yn]", first_line.lower()):
            return letter[0]
        return "n" if self._unread_input.startswith("\n") else None


def _unquoted(value: str) -> str:
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    return value[1:-1] if is_quoted else value


def section(title: str, entries: Iterable[str]) -> list[str]:
    """Nothing, if it has no entries."""
    lines = [f"  {entry}" for entry in entries]
    return [f" {title}", *lines] if lines else []
