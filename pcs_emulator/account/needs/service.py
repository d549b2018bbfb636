"""A call's own action, on its resource where we can tell that, and whatever else it needs."""

from collections.abc import Iterator

from pcs_emulator.account import resource_policies
from pcs_emulator.account.exchange import Exchange
from pcs_emulator.account.needs import incidental, roles, s3
from pcs_emulator.calls import names
from pcs_emulator.policy import actions
from pcs_emulator.policy.needs import UNKNOWN_OPERATION, Need

_NEED_NO_PERMISSION = ("AssumeRoleWithSAML", "AssumeRoleWithWebIdentity", "GetCallerIdentity", "GetSessionToken")
_IN_TRANSACTIONS = {
    "ConditionCheck": "ConditionCheckItem",
    "Delete": "DeleteItem",
    "Put": "PutItem",
    "Update": "UpdateItem",
}


def of(exchange: Exchange) -> list[Need]:
    if exchange.service == "sts" and exchange.action in _NEED_NO_PERMISSION:
        return []
    action = names.iam_action(exchange.service, exchange.action)
    return [*_own(exchange, action), *roles.to_pass(exchange, action), *incidental.of(exchange, action)]


def _own(exchange: Exchange, action: str) -> Iterator[Need]:
    if exchange.service == "s3":
        yield from s3.of(exchange, action)
    elif not exchange.action:
        yield Need(action.partition(":")[0] + UNKNOWN_OPERATION, is_named=False)
    elif exchange.service == "apigateway" and not actions.is_known(action):
        yield Need(f"apigateway:{exchange.request.method}")
    elif action == "sts:AssumeRole":
        yield from roles.to_assume(exchange)
    elif action == "dynamodb:TransactWriteItems":
        kinds = {kind for item in exchange.readable_members.get("TransactItems", []) for kind in item}
        yield from (Need(f"dynamodb:{name}") for kind, name in _IN_TRANSACTIONS.items() if kind in kinds)
    elif action == "kms:ReEncrypt":
        yield _on_its_resource(exchange, Need("kms:ReEncryptFrom"), exchange.readable_members.get("CiphertextBlob"))
        yield _on_its_resource(exchange, Need("kms:ReEncryptTo"), exchange.readable_members.get("DestinationKeyId"))
    elif action == "secretsmanager:BatchGetSecretValue":
        yield Need(action)
        for name in exchange.readable_members.get("SecretIdList") or [None]:
            yield _on_its_resource(exchange, Need("secretsmanager:GetSecretValue"), name)
    else:
        yield _on_its_resource(exchange, Need(action, is_named=actions.is_known(action)))


def _on_its_resource(exchange: Exchange, need: Need, name: str | bytes | None = None) -> Need:
    """Without a name, on the one that the request has in the service's usual member."""
    finder = resource_policies.FINDERS.get(exchange.service)
    if not (finder and exchange.is_judged):
        return need
    given = exchange.readable_members
    name = name or next((given[member] for member in finder.members if member in given), None)
    with exchange.space as space:
        backend = space.existing(exchange.service, exchange.scope)
        found = finder.find(backend, name) if backend and name else None
    return need.on(found.arn, found.policy) if found else need
