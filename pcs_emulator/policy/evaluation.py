"""Whether a request is allowed, and which statements say so. An Allow counts if it could apply, a Deny if it must."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from pcs_emulator.kernel.arn import Arn
from pcs_emulator.policy.documents import Policy, Statement
from pcs_emulator.policy.matching import Match, Question
from pcs_emulator.policy.needs import Need
from pcs_emulator.policy.patterns import Context

_IDENTITY = "identity-based policy"
_RESOURCE = "resource-based policy"


class Principal(NamedTuple):
    policies: Sequence[Policy]
    boundary: Policy | None = None
    session: Sequence[Policy] = ()
    context: Context = {}
    known_keys: tuple[str, ...] = ()  # As a need's.
    arn: str = ""  # A user's or a session's.


class Doubt(NamedTuple):
    policy: str
    part: str  # An element or a condition key.


class Decision(NamedTuple):
    outcome: str  # In the simulator's words: allowed, explicitDeny or implicitDeny.
    kind: str  # Of the policy that decided.
    statements: list[Statement]
    doubts: Sequence[Doubt] = ()  # What could turn "allowed" into a denial.

    def denial(self, caller_arn: str, need: Need) -> str:
        start = f"User: {caller_arn} is not authorized to perform: {need.action} on resource: {need.resource or '*'}"
        if self.outcome == "explicitDeny":
            article = "an" if self.kind == _IDENTITY else "a"
            return f"{start} with an explicit deny in {article} {self.kind}"
        return f"{start} because no {self.kind} allows the {need.action} action"


class _Named(IntEnum):
    """How closely a resource's policy names the caller."""

    NOT_AT_ALL = 0
    BY_ACCOUNT = 1  # Which leaves it to the caller's own policies.
    BY_ROLE = 2  # A boundary and a session's policies still count.
    AS_ITSELF = 3


def allows_in_any_context(principal: Principal, need: Need) -> bool:
    """For speed alone. It is true of most requests, and then `decide` would allow with no doubt."""
    if need.resource_policy or principal.boundary is not None or principal.session:
        return False
    if any(statement.has_variables for policy in principal.policies for statement in policy):
        return False
    # With no key known, whatever has a condition matches with a doubt.
    matches = Question(need, {}, ()).matches(principal.policies)
    may_be_denied = any(match.statement.denies for match in matches)
    return not may_be_denied and any(not match.doubts for match in matches)


def decide(principal: Principal, need: Need) -> Decision:
    question = Question(need, {**principal.context, **need.context}, principal.known_keys + need.known_keys)
    layers = {_IDENTITY: question.matches(principal.policies)}
    if principal.boundary is not None:
        layers["permissions boundary"] = question.matches([principal.boundary])
    if principal.session:
        layers["session policy"] = question.matches(principal.session)
    if need.resource_policy:
        about_anybody = question.matches([need.resource_policy.policy])
        layers[_RESOURCE] = [match for match in about_anybody if _named(principal, match.statement)]
    doubtful_denials = []
    for kind, matches in layers.items():
        denials = [match for match in matches if match.statement.denies]
        if sure := [match.statement for match in denials if not match.doubts]:
            return Decision("explicitDeny", kind, sure)
        doubtful_denials += denials
    allowing = {kind: [match for match in matches if not match.statement.denies] for kind, matches in layers.items()}
    usual, *others = _ways_in(principal, need, allowing)
    allowed = [way for way in (usual, *others) if way.outcome == "allowed"]
    if not allowed:
        return usual
    surest = min(allowed, key=lambda way: len(way.doubts))
    return surest._replace(doubts=[*surest.doubts, *_doubts(doubtful_denials)])


def _ways_in(principal: Principal, need: Need, allowing: dict[str, list[Match]]) -> list[Decision]:
    """Any one is enough. The first is the usual one, and explains a denial."""
    own = {kind: matches for kind, matches in allowing.items() if kind != _RESOURCE}
    by_own_policies = _all_of(own)
    guard = need.resource_policy
    if not guard:
        return [by_own_policies]
    by_both = _all_of(allowing)
    if guard.account != Arn.parse(principal.arn).account:
        by_acl = by_own_policies._replace(doubts=[Doubt("of another account's bucket", "ACL")])
        return [by_both, by_acl] if guard.has_acls else [by_both]
    grants = allowing[_RESOURCE]
    to_role = [match for match in grants if _named(principal, match.statement) >= _Named.BY_ROLE]
    to_itself = [match for match in grants if _named(principal, match.statement) is _Named.AS_ITSELF]
    by_grant_within_limits = _all_of(own | {_IDENTITY: to_role})
    by_grant_alone = _all_of({_IDENTITY: to_itself})
    return [by_both if guard.is_required else by_own_policies, by_grant_within_limits, by_grant_alone]


def _all_of(allowing: dict[str, list[Match]]) -> Decision:
    if lacking := next((kind for kind, matches in allowing.items() if not matches), None):
        return Decision("implicitDeny", lacking, [])
    surest = [min(matches, key=lambda match: len(match.doubts)) for matches in allowing.values()]
    return Decision("allowed", _IDENTITY, [match.statement for match in allowing[_IDENTITY]], _doubts(surest))


def _doubts(matches: list[Match]) -> list[Doubt]:
    return [Doubt(match.statement.policy, part) for match in matches for part in match.doubts]


def _named(principal: Principal, statement: Statement) -> _Named:
    arn = Arn.parse(principal.arn)
    ways = {
        _Named.AS_ITSELF: {"*", principal.arn},
        _Named.BY_ROLE: set(principal.context.get("aws:principalarn", ())),
        _Named.BY_ACCOUNT: {arn.account, f"arn:{arn.partition}:iam::{arn.account}:root"},
    }
    if "NotPrincipal" in statement.given:
        spared = statement.principals("AWS", "NotPrincipal")
        is_spared = (ways[_Named.AS_ITSELF] | ways[_Named.BY_ROLE]).intersection(spared)
        return _Named.NOT_AT_ALL if is_spared else _Named.AS_ITSELF
    named = statement.principals("AWS")
    return next((way for way, names in ways.items() if names.intersection(named)), _Named.NOT_AT_ALL)
