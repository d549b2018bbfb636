"""Whether a principal's policies allow a request, and which statement says so."""

import functools
import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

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
            return f"{start} with an explicit deny in {'an' if self.kind[0] == 'i' else 'a'} {self.kind}"
        return f"{start} because no {self.kind} allows the {need.action} action"


def texts(value: Any) -> list[str]:
    return [
        each if isinstance(each, str) else json.dumps(each) for each in (value if isinstance(value, list) else [value])
    ]


@functools.lru_cache(maxsize=512)
def read(name: str, document: str) -> Policy:
    """Raises ValueError for what is no policy."""
    try:
        parsed = json.loads(document)
        statements = parsed["Statement"] if isinstance(parsed["Statement"], list) else [parsed["Statement"]]
        for each in statements:
            if each["Effect"] not in ("Allow", "Deny") or not all(
                tests.keys() for tests in each.get("Condition", {}).values() if tests != {}
            ):
                raise ValueError
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ValueError(f"{name} is not a policy document.") from None
    return tuple(
        Statement(
            name,
            place,
            each,
            parsed.get("Version") == "2012-10-17",
            tuple(texts(each.get("Action", each.get("NotAction", [])))),
        )
        for place, each in enumerate(statements)
    )


def _is_known(need: Need, key: str) -> bool:
    return need.knows_all_keys or key in need.context or key.startswith(_ALWAYS_KNOWN)


@functools.lru_cache(maxsize=4096)
def _lists(patterns: tuple[str, ...], action: str) -> bool:
    return any(like(each.lower(), action.lower()) for each in patterns)


def applies(statement: Statement, need: Need, context: Context) -> bool:
    """An Allow applies if it could, and a Deny if it surely does."""
    given, in_doubt = statement.given, not statement.denies
    if _lists(statement.actions, need.action) == ("NotAction" in given):
        return False
    patterns = texts(given.get("Resource", given.get("NotResource", "*")))  # A trust policy has neither.
    if need.resource is None:
        is_covered = ("NotResource" not in given) if "*" in patterns else in_doubt
    elif "*" in patterns:
        is_covered = "NotResource" not in given
    else:
        filled = (resolved(each, context) if statement.has_variables else each for each in patterns)
        is_covered = any(each is not None and arn_like(each, need.resource) for each in filled) != (
            "NotResource" in given
        )
    return is_covered and all(
        conditions.holds(name, key.lower(), texts(values), context, statement.has_variables)
        if _is_known(need, key.lower())
        else in_doubt
        for name, tests in given.get("Condition", {}).items()
        for key, values in tests.items()
    )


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
