"""KMS's keys and their aliases."""

from typing import Any

from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.providers.base import Order
from pcs_emulator.cloudformation.providers.common import Members
from pcs_emulator.cloudformation.providers.declarative import ApiProvider, Setter, Tagging

# AWS fails an update of these, where another type would be replaced: a new key could not read the old one's data.
_FIXED = {"KeySpec": "SYMMETRIC_DEFAULT", "KeyUsage": "ENCRYPT_DECRYPT", "MultiRegion": False, "Origin": "AWS_KMS"}


class KeyProvider(ApiProvider):
    type = "AWS::KMS::Key"
    id_path = "KeyMetadata.KeyId"
    attributes = {"Arn": "KeyMetadata.Arn"}
    renames = {"KeyPolicy": "Policy"}
    setters = {"Description": Setter("UpdateKeyDescription", "Description", default="")}
    configured = ("BypassPolicyLockoutSafetyCheck", "Enabled", "EnableKeyRotation", "KeyPolicy", "PendingWindowInDays")
    dropped = ("RotationPeriodInDays",)
    tagging = Tagging("KeyId", system_tags=False)

    def tags_at_creation(self, tags: dict[str, str]) -> Members:
        return {"Tags": self.tags_as_members(tags)}

    def tags_as_members(self, tags: dict[str, str]) -> Any:
        return [{"TagKey": key, "TagValue": value} for key, value in tags.items()]

    async def update(self, order: Order) -> None:
        for name, default in _FIXED.items():
            if order.old.get(name, default) != order.properties.get(name, default):
                raise ResourceError(f"The {name} of a key cannot be changed.")
        if "KeyPolicy" in order.changed and "KeyPolicy" in order.properties:  # One that is left out stays.
            self.call_on(order, "PutKeyPolicy", PolicyName="default", Policy=order.properties["KeyPolicy"])
        await super().update(order)

    def configure(self, order: Order) -> None:
        self._switch(order, "EnableKeyRotation", "KeyRotation", default=False)
        self._switch(order, "Enabled", "Key", default=True)

    def _switch(self, order: Order, name: str, noun: str, default: bool) -> None:
        is_on = order.properties.get(name, default)
        if is_on != order.old.get(name, default):
            self.call_on(order, f"Enable{noun}" if is_on else f"Disable{noun}")

    async def delete(self, order: Order) -> None:
        days = order.properties.get("PendingWindowInDays", 30)
        self.call_on(order, "ScheduleKeyDeletion", PendingWindowInDays=days)


class AliasProvider(ApiProvider):
    type = "AWS::KMS::Alias"
    update_call = "UpdateAlias"
    name_property = "AliasName"
