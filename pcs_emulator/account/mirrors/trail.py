"""PCS's calls, as CloudTrail keeps them."""

from collections import deque

from pcs_emulator.calls.log import MAX_CALLS, CallLog, Entry
from pcs_emulator.kernel.journal import Journal
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.pcs.store.facts import CallCompleted, Fact


class Trail:
    def __init__(self, log: CallLog, journal: Journal[Fact]) -> None:
        self._log = log
        self._changes: deque[Entry] = deque(maxlen=MAX_CALLS)  # Apart, so that polling does not push them out.
        self._cursor = journal.follow(self._note)

    def _note(self, fact: Fact) -> None:
        if isinstance(fact, CallCompleted):
            self._changes.append(fact.entry)

    def newest_first(self, scope: Scope) -> list[Entry]:
        self._cursor.catch_up()
        by_id = {entry.id: entry for entry in (*self._log.to_pcs, *self._changes) if entry.caller.scope == scope}
        return sorted(by_id.values(), reverse=True)
