"""What instances are launched with, and Lambda functions."""

import io
import zipfile
from typing import Any

from pcs_emulator.cloudformation.providers.base import Order
from pcs_emulator.cloudformation.providers.declarative import ApiProvider, Ec2Provider, Tagging, unless_gone


class LaunchTemplate(Ec2Provider):
    type = "AWS::EC2::LaunchTemplate"
    create_call, delete_call, id_member = "CreateLaunchTemplate", "DeleteLaunchTemplate", "LaunchTemplateId"
    id_path = "LaunchTemplate.LaunchTemplateId"
    name_property, name_limit = "LaunchTemplateName", 128
    attributes = {id_member: id_path, "LatestVersionNumber": "'1'", "DefaultVersionNumber": "'1'"}
    volatile_attributes = "LatestVersionNumber"
    tagging = None
    configured = ("LaunchTemplateData", "VersionDescription")

    def members(self, order: Order) -> dict[str, Any]:
        return dict(order.properties)

    def configure(self, order: Order) -> None:
        if order.old and order.changed.intersection(self.configured):
            members = {name: order.properties.get(name) for name in self.configured}
            version = self.call_on(order, "CreateLaunchTemplateVersion", **members)["LaunchTemplateVersion"]
            order.attributes["LatestVersionNumber"] = str(version["VersionNumber"])


class PlacementGroup(Ec2Provider):
    type = "AWS::EC2::PlacementGroup"
    create_call, delete_call, id_member = "CreatePlacementGroup", "DeletePlacementGroup", "GroupName"
    name_property, name_limit = "GroupName", 255
    attributes = {"GroupName": "PlacementGroup.GroupName", "GroupId": "PlacementGroup.GroupId"}
    renames = {"Tags": "TagSpecifications"}
    tagging = None  # Its tags are create-only.

    def members(self, order: Order) -> dict[str, Any]:
        tags = [{"ResourceType": "placement-group", "Tags": order.tags(order.desired)}]
        return super().members(order) | {"TagSpecifications": tags}


class KeyPair(Ec2Provider):
    type = "AWS::EC2::KeyPair"
    create_call, delete_call, id_member, name_property = "CreateKeyPair", "DeleteKeyPair", "KeyName", "KeyName"
    attributes = {"KeyPairId": "KeyPairId", "KeyFingerprint": "KeyFingerprint"}
    tagging = Tagging("CreateTags", "DeleteTags", "Resources", "KeyPairId")
    configured = ("PublicKeyMaterial",)

    def call(self, order: Order, operation: str, /, **members: Any) -> dict[str, Any]:
        if operation == self.create_call and (public_key := order.properties.get("PublicKeyMaterial")):
            return super().call(order, "ImportKeyPair", **members, PublicKeyMaterial=public_key)
        return super().call(order, operation, **members)

    def created(self, order: Order, reply: dict[str, Any]) -> None:
        if private_key := reply.get("KeyMaterial"):
            order.client.call(
                "ssm", "PutParameter", _key_parameter(order) | {"Type": "SecureString", "Value": private_key}
            )

    async def delete(self, order: Order) -> None:
        with unless_gone():
            order.client.call("ssm", "DeleteParameter", _key_parameter(order))
        await super().delete(order)


def _key_parameter(order: Order) -> dict[str, str]:
    return {"Name": f"/ec2/keypair/{order.attributes['KeyPairId']}"}


class Function(ApiProvider):
    type = "AWS::Lambda::Function"
    service, id_member, name_property = "lambda", "FunctionName", "FunctionName"
    create_call, update_call, delete_call = "CreateFunction", "UpdateFunctionConfiguration", "DeleteFunction"
    attributes = {"Arn": "FunctionArn"}
    tagging = Tagging("TagResource", "UntagResource", "Resource", "Arn")
    configured = ("Code", "Layers")
    defaults = {
        "Description": "",
        "Environment": {"Variables": {}},
        "EphemeralStorage": {"Size": 512},
        "MemorySize": 128,
        "Timeout": 3,
        "TracingConfig": {"Mode": "PassThrough"},
        "VpcConfig": {"SubnetIds": [], "SecurityGroupIds": []},
    }

    def needs_replacement(self, name: str, old: dict[str, Any], new: dict[str, Any]) -> bool:
        return (old.get(name) is None) != (new.get(name) is None)

    def members(self, order: Order) -> dict[str, Any]:
        return super().members(order) | ({} if order.old else {"Code": self._code(order)})

    def configure(self, order: Order) -> None:
        if order.old and "Code" in order.changed and "Code" in order.properties:
            self.call_on(order, "UpdateFunctionCode", **self._code(order))
        if order.properties.get("Layers"):
            order.notes.append("The emulator does not apply Layers.")
        if "Code" in order.properties and _is_missing(order, order.properties["Code"]):
            order.notes.append("Its code is a placeholder: the emulated account has no such bucket or image.")

    def _code(self, order: Order) -> dict[str, Any]:
        code: dict[str, Any] = order.properties["Code"]
        if "ZipFile" not in code and not _is_missing(order, code):
            return code
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as files:
            suffix = "js" if order.properties.get("Runtime", "").startswith("node") else "py"
            source = code.get("ZipFile", "raise RuntimeError('The code of this function is not in the emulated S3.')")
            files.writestr(zipfile.ZipInfo(f"index.{suffix}"), source)
        return {"ZipFile": archive.getvalue()}


def _is_missing(order: Order, code: dict[str, Any]) -> bool:
    return "ZipFile" not in code and not order.client.account.has_bucket(order.client.scope, code.get("S3Bucket", ""))


class Permission(ApiProvider):
    type = "AWS::Lambda::Permission"
    service, create_call, delete_call = "lambda", "AddPermission", "RemovePermission"
    name_property, name_limit = "StatementId", 100

    def created(self, order: Order, reply: dict[str, Any]) -> None:
        order.attributes["Id"] = order.id

    def identity(self, order: Order) -> dict[str, Any]:
        return {"FunctionName": order.properties["FunctionName"], "StatementId": order.id}


class CapacityReservation(ApiProvider):
    type = "AWS::EC2::CapacityReservation"
    service, id_member, id_path = "ec2", "CapacityReservationId", "CapacityReservation.CapacityReservationId"
    create_call, delete_call = "CreateCapacityReservation", "CancelCapacityReservation"
    attributes = {"Id": id_path} | {
        name: f"CapacityReservation.{name}"
        for name in (
            "AvailabilityZone",
            "AvailableInstanceCount",
            "CapacityReservationArn",
            "InstanceType",
            "State",
            "Tenancy",
            "TotalInstanceCount",
        )
    }
    volatile_attributes = ".*Count"

    async def update(self, order: Order) -> None:
        self.call_on(order, "ModifyCapacityReservation", **{name: order.properties.get(name) for name in order.changed})
        order.attributes["TotalInstanceCount"] = order.properties["InstanceCount"]
