"""KMS's keys and their aliases."""

from typing import Any

from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.providers.base import Order
from pcs_emulator.cloudformation.providers.declarative import ApiProvider, Setter, Tagging

# AWS fails an update of these, where another type would be replaced: a new key could not read the old one's data.
_FIXED = {"KeySpec": "SYMMETRIC_DEFAULT", "KeyUsage": "ENCRYPT_DECRYPT", "MultiRegion": False, "Origin": "AWS_KMS"}


class KeyProvider(ApiProvider):
    type = "AWS::KMS::Key"
    id_path = "KeyMetadata.KeyId"
    attributes = {"Arn": "KeyMetadata.Arn"}
    renames = {"KeyPolicy": "Policy"}
    setters = {"Description": Setter("UpdateKeyDescription", "Description", default="")}
    configured = (
        *("BypassPolicyLockoutSafetyCheck", "Enabled", "EnableKeyRotation", "KeyPolicy", "PendingWindowInDays"),
        *_FIXED,
    )
    dropped = ("RotationPeriodInDays",)
    tagging = Tagging("KeyId", system_tags=False)
    creates_with_tags = True

    def tags_as_members(self, tags: dict[str, str]) -> Any:
        return [{"TagKey": key, "TagValue": value} for key, value in tags.items()]

    async def update(self, order: Order) -> None:
        for name, default in _FIXED.items():
            if order.old.get(name, default) != order.properties.get(name, default) and not order.is_going_back:
                raise ResourceError(f"The {name} of a key cannot be changed.")
        if "KeyPolicy" in order.changed and "KeyPolicy" in order.properties:  # One that is left out stays.
            self.call_on(order, "PutKeyPolicy", PolicyName="default", Policy=order.properties["KeyPolicy"])
        await super().update(order)

    def configure(self, order: Order) -> None:
        """A key's rotation can change only while it is enabled."""
        was_enabled = order.old.get("Enabled", True)
        is_enabled = order.properties.get("Enabled", True)
        rotates = order.properties.get("EnableKeyRotation", False)
        if is_enabled and not was_enabled:
            self.call_on(order, "EnableKey")
        if rotates != order.old.get("EnableKeyRotation", False) and not self._is_so_already(order, rotates):
            self.call_on(order, "EnableKeyRotation" if rotates else "DisableKeyRotation")
        if was_enabled and not is_enabled:
            self.call_on(order, "DisableKey")

    def _is_so_already(self, order: Order, rotates: bool) -> bool:
        return order.is_going_back and self.call_on(order, "GetKeyRotationStatus")["KeyRotationEnabled"] == rotates

    async def delete(self, order: Order) -> None:
        days = order.properties.get("PendingWindowInDays", 30)
        self.call_on(order, "ScheduleKeyDeletion", PendingWindowInDays=days)


class AliasProvider(ApiProvider):
    type = "AWS::KMS::Alias"
    update_call = "UpdateAlias"
    trusts_ids = True
    name_property = "AliasName"
