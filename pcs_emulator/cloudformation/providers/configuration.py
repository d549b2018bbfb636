"""SSM's parameters and documents, and secrets."""

import json

from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.base import Order
from pcs_emulator.cloudformation.providers.common import Members
from pcs_emulator.cloudformation.providers.declarative import ApiProvider, Tagging


class _SsmProvider(ApiProvider):
    name_property = "Name"
    name_limit = 128
    tagging = Tagging("ResourceId", add="AddTagsToResource", remove="RemoveTagsFromResource")

    def tag_target(self, order: Order, tagging: Tagging) -> Members:
        return super().tag_target(order, tagging) | {"ResourceType": self.noun}


class ParameterProvider(_SsmProvider):
    type = "AWS::SSM::Parameter"
    create_call = "PutParameter"
    update_call = create_call
    volatile_attributes = "Type|Value"
    defaults = {"Description": "", "AllowedPattern": ""}
    creates_with_tags = True

    def members(self, order: Order) -> Members:
        return super().members(order) | {"Overwrite": bool(order.old)}

    def created(self, order: Order, reply: Members) -> None:
        order.attributes["Arn"] = order.arn("ssm", f"parameter/{order.id.removeprefix('/')}")


class DocumentProvider(_SsmProvider):
    type = "AWS::SSM::Document"
    update_call = "UpdateDocument"
    presets = {"DocumentType": "Command", "DocumentFormat": "JSON", "DocumentVersion": "$LATEST"}
    configured = ("UpdateMethod",)

    def needs_replacement(self, name: str, old: Properties, new: Properties) -> bool:
        return new.get("UpdateMethod") != "NewVersion"

    def configure(self, order: Order) -> None:
        if order.old and "Content" in order.changed:
            latest = self.call_on(order, "DescribeDocument")["Document"]["LatestVersion"]
            self.call_on(order, "UpdateDocumentDefaultVersion", DocumentVersion=latest)


class SecretProvider(ApiProvider):
    type = "AWS::SecretsManager::Secret"
    update_call = "UpdateSecret"
    id_member = "SecretId"
    id_path = "ARN"
    name_property = "Name"
    defaults = {"Description": ""}
    renames = {"GenerateSecretString": "SecretString"}
    tagging = Tagging("SecretId")

    def members(self, order: Order) -> Members:
        members = super().members(order)
        if recipe := order.properties.get("GenerateSecretString"):
            is_new = "GenerateSecretString" in order.changed
            members["SecretString"] = self._generated(order, recipe) if is_new else None
        return members

    def _generated(self, order: Order, recipe: Properties) -> str:
        password = str(self.call(order, "GetRandomPassword", **recipe)["RandomPassword"])
        if "GenerateStringKey" not in recipe:
            return password
        try:
            return json.dumps(json.loads(recipe["SecretStringTemplate"]) | {recipe["GenerateStringKey"]: password})
        except (KeyError, TypeError, ValueError):
            raise ResourceError("GenerateStringKey needs a SecretStringTemplate that is a JSON object.") from None

    async def delete(self, order: Order) -> None:
        self.call_on(order, "DeleteSecret", ForceDeleteWithoutRecovery=True)
