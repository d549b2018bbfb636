"""Making and deleting service-linked roles."""

from pcs_emulator.account.exchange import Exchange
from pcs_emulator.account.moto import linked_roles
from pcs_emulator.account.moto.objects import find_role
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply
from pcs_emulator.pcs.account import SERVICE_ROLE


def create(exchange: Exchange) -> Reply:
    given = exchange.members
    service = given["AWSServiceName"]
    iam = exchange.backend("iam")
    if not (linked := linked_roles.BY_SERVICE.get(service)):
        return _create_by_moto(exchange, service)
    if given.get("CustomSuffix"):
        raise Refusal("InvalidInput", f"Custom suffix is not allowed for {service}")
    if find_role(iam, linked.name):
        raise _taken(linked.name)
    role = linked_roles.add(iam, service, given.get("Description", ""))
    shown = {
        "RoleName": role.name,
        "RoleId": role.id,
        "Arn": role.arn,
        "Path": role.path,
        "CreateDate": role.create_date,
    }
    return exchange.reply(Role={**shown, "AssumeRolePolicyDocument": role.assume_role_policy_document})


def _create_by_moto(exchange: Exchange, service: str) -> Reply:
    reply = exchange.proceed()
    if reply.status == 409:
        _, message = exchange.codec.read_error(reply)
        raise _taken(message.removeprefix("Role with name ").removesuffix(" already exists."))
    if reply.status == 200:
        detail = "Its name is moto's guess, and it has no policy."
        exchange.state.unchecked.add("placeholder", f"service-linked role of {service}", detail)
    return reply


def _taken(name: str) -> Refusal:
    message = f"Service role name {name} has been taken in this account, please try a different suffix."
    return Refusal("InvalidInput", message)


def release(exchange: Exchange) -> None:
    """Before its deletion."""
    name = exchange.form.get("RoleName", "")
    own = (exchange.scope.account, exchange.scope.partition)
    regions = [region for scope, region in exchange.state.regions.items() if (scope.account, scope.partition) == own]
    if name == SERVICE_ROLE and any(region.clusters for region in regions):
        raise Refusal("DeleteConflict", f"{SERVICE_ROLE} can't be deleted while the account has a PCS cluster.", 409)
    role = find_role(exchange.backend("iam"), name)
    if role and role.path.startswith("/aws-service-role/"):
        role.managed_policies.clear()
