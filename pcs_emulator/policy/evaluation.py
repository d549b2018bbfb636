"""Whether a principal's policies allow a request, and which statement says so."""

import functools
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from pcs_emulator.kernel.values import as_list
from pcs_emulator.policy import conditions
from pcs_emulator.policy.patterns import Context, arn_like, like, resolved

# Of these keys we know the value, or that there is none, also in a request that we otherwise know little of.
_ALWAYS_KNOWN = ("aws:principal", "aws:requestedregion", "aws:username", "aws:currenttime", "aws:epochtime")


class Need(NamedTuple):
    """One permission. What is not known of it counts in the caller's favour."""

    action: str
    resource: str | None = None  # None if it is unknown, and "*" if the request names none.
    context: Context = {}
    knows_all_keys: bool = False


class Statement(NamedTuple):
    policy: str
    position: int
    given: dict[str, Any]
    has_variables: bool
    actions: tuple[str, ...]

    @property
    def denies(self) -> bool:
        return bool(self.given.get("Effect") == "Deny")


Policy = tuple[Statement, ...]


class Principal(NamedTuple):
    policies: Sequence[Policy]
    boundary: Policy | None = None
    session: Sequence[Policy] = ()
    context: Context = {}


class Decision(NamedTuple):
    outcome: str  # In the simulator's words: allowed, explicitDeny or implicitDeny.
    kind: str  # Of the policy that decided.
    statements: list[Statement]

    def denial(self, caller_arn: str, need: Need) -> str:
        start = f"User: {caller_arn} is not authorized to perform: {need.action} on resource: {need.resource or '*'}"
        if self.outcome == "explicitDeny":
            article = "an" if self.kind.startswith("identity") else "a"
            return f"{start} with an explicit deny in {article} {self.kind}"
        return f"{start} because no {self.kind} allows the {need.action} action"


def condition_keys(prefix: str, tags: Mapping[str, str]) -> dict[str, list[str]]:

    return {f"{prefix}/{key.lower()}": [value] for key, value in tags.items()}


def texts(value: Any) -> list[str]:
    return [item if isinstance(item, str) else json.dumps(item) for item in as_list(value)]


@functools.lru_cache(maxsize=512)
def read(name: str, document: str) -> Policy:
    """Raises ValueError for what is no policy."""
    statements = []
    try:
        parsed = json.loads(document)
        has_variables = parsed.get("Version") == "2012-10-17"
        for position, given in enumerate(as_list(parsed["Statement"])):
            has_sound_conditions = all(isinstance(tests, dict) for tests in given.get("Condition", {}).values())
            if given["Effect"] not in ("Allow", "Deny") or not has_sound_conditions:
                raise ValueError
            actions = texts(given.get("Action", given.get("NotAction", [])))
            statements.append(Statement(name, position, given, has_variables, tuple(actions)))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ValueError(f"{name} is not a policy document.") from None
    return tuple(statements)


def _is_known(need: Need, key: str) -> bool:
    return need.knows_all_keys or key in need.context or key.startswith(_ALWAYS_KNOWN)


@functools.lru_cache(maxsize=4096)
def _lists(patterns: tuple[str, ...], action: str) -> bool:
    return any(like(pattern.lower(), action.lower()) for pattern in patterns)


def applies(statement: Statement, need: Need, context: Context) -> bool:
    """An Allow applies if it could, and a Deny if it surely does."""
    if _lists(statement.actions, need.action) == ("NotAction" in statement.given):
        return False
    if not _covers(statement, need.resource, context):
        return False
    for name, tests in statement.given.get("Condition", {}).items():
        for key, values in tests.items():
            if _is_known(need, key.lower()):
                holds = conditions.holds(name, key.lower(), texts(values), context, statement.has_variables)
            else:
                holds = not statement.denies
            if not holds:
                return False
    return True


def _covers(statement: Statement, resource: str | None, context: Context) -> bool:
    given = statement.given
    is_negated = "NotResource" in given
    patterns = texts(given.get("Resource", given.get("NotResource", "*")))  # A trust policy has neither.
    if "*" in patterns:
        return not is_negated
    if resource is None:
        return not statement.denies
    filled = (resolved(pattern, context) if statement.has_variables else pattern for pattern in patterns)
    return any(pattern is not None and arn_like(pattern, resource) for pattern in filled) != is_negated


def decide(principal: Principal, need: Need) -> Decision:
    context = {**principal.context, **need.context}

    def matching(policies: Iterable[Policy]) -> list[Statement]:
        return [statement for policy in policies for statement in policy if applies(statement, need, context)]

    layers = {"identity-based policy": matching(principal.policies)}
    if principal.boundary is not None:
        layers["permissions boundary"] = matching([principal.boundary])
    if principal.session:
        layers["session policy"] = matching(principal.session)
    for kind, statements in layers.items():
        if denying := [statement for statement in statements if statement.denies]:
            return Decision("explicitDeny", kind, denying)
    if lacking := next((kind for kind, statements in layers.items() if not statements), None):
        return Decision("implicitDeny", lacking, [])
    return Decision("allowed", "identity-based policy", layers["identity-based policy"])
