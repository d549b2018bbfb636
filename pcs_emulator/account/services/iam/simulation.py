"""IAM's policy simulator."""

from pcs_emulator.account import principals
from pcs_emulator.account.exchange import Exchange, Members
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply
from pcs_emulator.policy.documents import Policy, read
from pcs_emulator.policy.evaluation import Principal, decide
from pcs_emulator.policy.needs import EVERY_KEY, Need

MAX_DECISIONS = 10_000


def _read(given: Members, member: str) -> list[Policy]:
    try:
        return [read(f"{member}.{number}", text) for number, text in enumerate(given.get(member, []), 1)]
    except ValueError as error:
        raise Refusal("InvalidInput", str(error)) from None


def _source(exchange: Exchange) -> Principal:
    if not (arn := exchange.members.get("PolicySourceArn")):
        return Principal([])
    iam = exchange.backend("iam")
    for owner in (*iam.users.values(), *iam.roles.values(), *iam.groups.values()):
        if owner.arn == arn:
            return principals.of(iam, owner)
    raise Refusal("NoSuchEntity", f"{arn} cannot be found.", 404)


def simulate(exchange: Exchange) -> Reply:
    given = exchange.members
    principal = _source(exchange)
    if unapplied := [name for name in ("ResourcePolicy", "ResourceHandlingOption") if given.get(name)]:
        raise Refusal("NotImplemented", f"The simulator's {unapplied[0]} is not implemented.")
    resources = given.get("ResourceArns") or ["*"]
    if len(resources) * len(given["ActionNames"]) > MAX_DECISIONS:
        raise Refusal("InvalidInput", f"The emulator makes at most {MAX_DECISIONS} decisions in one simulation.")
    boundary = next(iter(_read(given, "PermissionsBoundaryPolicyInputList")), principal.boundary)
    principal = principal._replace(policies=[*principal.policies, *_read(given, "PolicyInputList")], boundary=boundary)
    entries = given.get("ContextEntries", [])
    context = {entry.get("ContextKeyName", "").lower(): entry.get("ContextKeyValues", []) for entry in entries}
    needs = [Need(action, resource, context, EVERY_KEY) for action in given["ActionNames"] for resource in resources]
    page = exchange.page(needs, given.get("Marker"), given.get("MaxItems"))
    results = [_result(principal, need) for need in page.items]
    return exchange.reply(EvaluationResults=results, Marker=page.token, IsTruncated=bool(page.token))


def _result(principal: Principal, need: Need) -> Members:
    decision = decide(principal, need)
    return {
        "EvalActionName": need.action,
        "EvalResourceName": need.resource,
        "EvalDecision": decision.outcome,
        "MissingContextValues": [],
        "MatchedStatements": [{"SourcePolicyId": statement.policy} for statement in decision.statements],
    }
