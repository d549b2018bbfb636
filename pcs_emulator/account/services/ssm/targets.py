"""The instances that a command is for."""

from collections.abc import Mapping

from pcs_emulator.account.exchange import Exchange, Members
from pcs_emulator.account.services.ssm.machines import Inventory, ManagedInstance
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.trust import Lack, refuse_or_trust

_KEYS = "InstanceIds, tag:KEY and tag-key"


def of_command(exchange: Exchange) -> list[ManagedInstance]:
    instance_ids = exchange.members.get("InstanceIds", [])
    targets = exchange.members.get("Targets", [])
    if not (instance_ids or targets):
        raise Refusal("ValidationException", "Either InstanceIds or Targets must be given.")
    refuse_duplicates(instance_ids)
    for target in targets:
        _check(target)
    inventory = Inventory(exchange)
    found = {instance_id: _named(exchange, inventory, instance_id) for instance_id in instance_ids}
    if targets:
        for instance_id in inventory.managed_ids():
            if all(_is_met(target, instance_id, inventory.tags(instance_id)) for target in targets):
                found[instance_id] = inventory.managed(instance_id)
    return list(found.values())


def refuse_duplicates(instance_ids: list[str]) -> None:
    if len(set(instance_ids)) < len(instance_ids):
        raise Refusal("DuplicateInstanceId", "InstanceIds names an instance more than once.")


def is_about_tags(key: str) -> bool:
    return key == "tag-key" or key.startswith("tag:")


def has_tag(tags: Mapping[str, str], key: str, values: list[str]) -> bool:
    """`key` and `values` are those of a target or a filter that is about tags."""
    if key == "tag-key":
        return any(name in tags for name in values)
    return tags.get(key.removeprefix("tag:")) in values


def _check(target: Members) -> None:
    key = target.get("Key", "")
    if key.startswith("resource-groups:"):
        raise Refusal("NotImplemented", f"The emulator lacks the target key {key}. It has {_KEYS}.")
    if not (is_about_tags(key) or key.lower() == "instanceids"):
        raise Refusal("ValidationException", f"Unknown target key {key!r}. The keys are {_KEYS}.")
    if not target.get("Values"):
        raise Refusal("ValidationException", f"The target {key} has no values.")


def _is_met(target: Members, instance_id: str, tags: Mapping[str, str]) -> bool:
    if is_about_tags(target["Key"]):
        return has_tag(tags, target["Key"], target["Values"])
    return instance_id in target["Values"] or "*" in target["Values"]


def _named(exchange: Exchange, inventory: Inventory, instance_id: str) -> ManagedInstance:
    refusal = Refusal("InvalidInstanceId", "Instances not in a valid state for account")
    if not inventory.has(instance_id):
        refuse_or_trust(exchange.state, Lack(exchange.scope, "instance", instance_id), refusal)
        return inventory.trusted(instance_id)
    if obstacle := inventory.obstacle(instance_id):
        raise refusal.with_hint(obstacle)
    return inventory.managed(instance_id)
