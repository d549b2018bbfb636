"""The parameters that say what a request is about. They are its query, or its body if it has one."""

import re
from typing import Any

from pcs_emulator.slurm.model import hostlist, times
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.references import JobReference
from pcs_emulator.slurm.model.states import JobState, read_state
from pcs_emulator.slurm.rest.reader import is_true, unwrap_number
from pcs_emulator.slurm.rest.request import RestRequest, reference_in, rejected

MAX_INDEXES = 200_000  # Of tasks, in all of a request's references.
MAX_TEXT = 1_000_000


class Filters:
    """Each parameter is taken once. What is left at the end is refused or warned of."""

    def __init__(self, request: RestRequest, source: str, what: str = "query parameters") -> None:
        """`source` and `what` go into the message that rejects the request."""
        self._request = request
        self._reader = request.reader
        self._source = source
        self._what = what
        self._destroys = request.method == "DELETE"
        self._empty: list[str] = []  # Those that were given, and name nothing.
        self._left: dict[str, Any] = {name: _one_or_all(values) for name, values in request.query.items()}
        # Clients fill a body with empty values for what is not set. A deletion would grow by losing one.
        unset: list[Any] = [None] if self._destroys else [None, "", []]
        body = {name: value for name, value in self._reader.fields(request.body, "#/").items() if value not in unset}
        if body and self._left and self._destroys:
            raise self._reject(Code.PATH, "Slurm would drop the query, since there is a body", next(iter(self._left)))
        if body:
            request.leave_unapplied(self._left, "a query beside a body")
            self._left = body

    def _reject(self, code: Code, description: str, name: str) -> SlurmError:
        self._reader.report(code, description, f"#/{name:.200}/")
        return rejected(self._what, self._source)

    def texts(self, name: str) -> list[str]:
        """As they were given, commas and all."""
        if name not in self._left:
            return []
        value = self._left.pop(name)
        items = self._reader.items(value, f"#/{name}/") if isinstance(value, list) else [value]
        if any(isinstance(item, dict | list) for item in items):
            raise self._reject(Code.CONVERSION, "Expected text or numbers", name)
        texts = [str(item) for item in items if item != ""]
        if sum(map(len, texts)) > MAX_TEXT:
            raise self._reject(Code.CONVERSION, f"The emulator takes {MAX_TEXT} characters here", name)
        if not "".join(texts).strip(",[]"):
            self._empty.append(name)
        return texts

    def options(self, name: str) -> list[str]:
        """They choose no record, so they may be empty."""
        if self._left.get(name) in ("", []):
            del self._left[name]
        return sorted(self.names(name))

    def names_or_none(self, name: str) -> frozenset[str]:
        """In a deletion, an empty one stands for the records that have none."""
        if self._destroys and self._left.get(name) == "":
            return frozenset([self._left.pop(name)])
        return self.names(name)

    def names(self, name: str) -> frozenset[str]:
        return frozenset(part for text in self.texts(name) for part in text.split(",") if part)

    def lower_names(self, name: str) -> frozenset[str]:
        return frozenset(part.lower() for part in self.names(name))

    def nodes(self, name: str) -> frozenset[str]:
        return frozenset(hostlist.expand(",".join(self.texts(name))))

    def states(self, name: str) -> frozenset[JobState]:
        states = set()
        for text in sorted(self.names(name)):
            if not (state := read_state(text)):
                raise self._reject(Code.FLAG, f'Unknown flag "{text:.200}"', name)
            states.add(state)
        return frozenset(states)

    def references(self, name: str, takes_commas: bool = True, takes_steps: bool = False) -> tuple[JobReference, ...]:
        texts = self.texts(name)
        if takes_commas:
            texts = [part for text in texts for part in _split_outside_brackets(text) if part]
        references = []
        index_count = 0
        for text in texts:
            job, _, step = text.partition(".") if takes_steps else (text, "", "")
            references.append(reference_in(job, self._what, self._source)._replace(step=step))
            index_count += len(references[-1].indexes or ())
            if index_count > MAX_INDEXES:
                raise self._reject(Code.CONVERSION, f"The emulator takes {MAX_INDEXES} tasks here", name)
        return tuple(references)

    def time(self, name: str) -> int | None:
        value = unwrap_number(self._left.pop(name, None))
        if value in (None, ""):
            return None
        text = str(value)
        if re.fullmatch("[0-9]{1,11}", text):
            return int(text)
        if (time := times.point(text[:100], self._request.controller.now)) is None:
            raise self._reject(Code.CONVERSION, f"Parsing of {text:.100} for timestamp failed", name)
        return time

    def flag(self, *names: str) -> bool:
        """One that has had several names."""
        given = [self._left.pop(name, False) for name in names]
        return any(is_true(value) or value == "" for value in given)

    def switch(self, name: str) -> bool:
        """Unlike a flag, it draws a warning when it comes as text, as it must in a query."""
        return name in self._left and self._reader.switch(self._left.pop(name), f"#/{name}/")

    def pass_over(self, *names: str) -> None:
        """Those that change nothing here on Slurm either."""
        for name in names:
            self._left.pop(name, None)

    def leave_unapplied(self, *names: str) -> None:
        """Those that choose no record, and ask for more than is kept of them."""
        given = [name for name in names if _says_something(self._left.pop(name, None))]
        self._request.leave_unapplied(given, "a filter")

    def warn_of_the_rest(self, parser: str) -> None:
        for name, value in self._left.items():
            self._reader.unknown(name, value, parser, "#/")

    def refuse_the_rest(self) -> None:
        """To drop a filter would show, cancel or delete what was to be left out."""
        if self._destroys and self._empty:
            raise self._reject(Code.PATH, f'The filter "{self._empty[0]}" names nothing', self._empty[0])
        for name, value in self._left.items():
            if self._destroys or _says_something(value):
                raise self._reject(Code.PATH, f'The emulator does not know the filter "{name:.200}"', name)


def _one_or_all(values: list[str]) -> str | list[str]:
    return values[0] if len(values) == 1 else values


def _says_something(value: Any) -> bool:
    return not (value is False or value in (None, "", "false", [], {}))


def _split_outside_brackets(text: str) -> list[str]:
    return re.findall(r"(?:[^,[]|\[[^][]*\]|\[)+", text)
