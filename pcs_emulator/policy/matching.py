"""Whether one statement applies to a request: surely, perhaps or not."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from pcs_emulator.policy import conditions
from pcs_emulator.policy.documents import Policy, Statement, texts
from pcs_emulator.policy.needs import Need
from pcs_emulator.policy.patterns import Context, arn_like, like, resolved, variables


class Match(NamedTuple):
    statement: Statement
    doubts: list[str]  # The elements and condition keys of it that cannot be judged. Without any it surely applies.


class Question(NamedTuple):
    need: Need
    context: Context
    known_keys: tuple[str, ...]

    def matches(self, policies: Iterable[Policy]) -> list[Match]:
        found = (self._match(statement) for policy in policies for statement in policy)
        return [match for match in found if match]

    def _match(self, statement: Statement) -> Match | None:
        is_listed = _lists(statement.actions, self.need.action, self.need.is_named)
        if is_listed == ("NotAction" in statement.given):
            return None
        verdicts = [("Action", is_listed if is_listed is None else True), ("Resource", self._covers(statement))]
        for operator, tests in statement.given.get("Condition", {}).items():
            verdicts += [(key, self._holds(statement, operator, key.lower(), texts(tests[key]))) for key in tests]
        if any(verdict is False for _, verdict in verdicts):
            return None
        return Match(statement, [part for part, verdict in verdicts if verdict is None])

    def _covers(self, statement: Statement) -> bool | None:
        given = statement.given
        is_negated = "NotResource" in given
        patterns = texts(given.get("Resource", given.get("NotResource", "*")))  # A trust policy has neither.
        if "*" in patterns:
            return not is_negated
        if self.need.resource is None:
            return None
        spellings = [self.need.resource, self.need.other_spelling or self.need.resource]
        filled = [resolved(pattern, self.context) if statement.has_variables else pattern for pattern in patterns]
        if any(pattern is not None and arn_like(pattern, arn) for pattern in filled for arn in spellings):
            return not is_negated
        return is_negated if self._knows_variables(statement, patterns) else None

    def _holds(self, statement: Statement, operator: str, key: str, values: list[str]) -> bool | None:
        if not (self._knows(key) and self._knows_variables(statement, values)):
            return None
        return conditions.holds(operator, key, values, self.context, statement.has_variables)

    def _knows(self, key: str) -> bool:
        return key in self.context or any(like(pattern, key) for pattern in self.known_keys)

    def _knows_variables(self, statement: Statement, patterns: list[str]) -> bool:
        return not statement.has_variables or all(self._knows(key) for text in patterns for key in variables(text))


@functools.lru_cache(maxsize=4096)
def _lists(patterns: tuple[str, ...], action: str, is_named: bool) -> bool | None:
    """An action that we cannot name may be any of its service's."""
    if any(like(pattern.lower(), action.lower()) for pattern in patterns):
        return True
    service = action.partition(":")[0]
    if not is_named and any(like(pattern.lower().partition(":")[0], service) for pattern in patterns):
        return None
    return False
