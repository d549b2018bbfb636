"""What instances are launched with, Lambda functions, and repositories of images."""

import io
import zipfile

from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.base import Order
from pcs_emulator.cloudformation.providers.common import Members, unless_gone
from pcs_emulator.cloudformation.providers.declarative import ApiProvider, Ec2Provider, Setter, Tagging


class LaunchTemplateProvider(ApiProvider):
    type = "AWS::EC2::LaunchTemplate"
    id_member = "LaunchTemplateId"
    id_path = "LaunchTemplate.LaunchTemplateId"
    name_property = "LaunchTemplateName"
    name_limit = 128
    attributes = {"LatestVersionNumber": "'1'", "DefaultVersionNumber": "'1'"}
    volatile_attributes = "LatestVersionNumber"
    configured = ("LaunchTemplateData", "VersionDescription")

    def configure(self, order: Order) -> None:
        if order.old and order.changed.intersection(self.configured):
            members = {name: order.properties.get(name) for name in self.configured}
            version = self.call_on(order, "CreateLaunchTemplateVersion", **members)["LaunchTemplateVersion"]
            order.attributes["LatestVersionNumber"] = str(version["VersionNumber"])


class PlacementGroupProvider(ApiProvider):
    type = "AWS::EC2::PlacementGroup"
    name_property = "GroupName"
    name_limit = 255
    attributes = {"GroupId": "PlacementGroup.GroupId"}
    renames = {"Tags": "TagSpecifications"}  # They are create-only.

    def members(self, order: Order) -> Members:
        tags = [{"ResourceType": "placement-group", "Tags": order.tags(order.desired)}]
        return super().members(order) | {"TagSpecifications": tags}


class KeyPairProvider(Ec2Provider):
    type = "AWS::EC2::KeyPair"
    name_property = "KeyName"
    attributes = {"KeyPairId": "KeyPairId", "KeyFingerprint": "KeyFingerprint"}
    tagging = Tagging("Resources", "KeyPairId", "CreateTags", "DeleteTags")
    configured = ("PublicKeyMaterial",)

    def creation(self, order: Order) -> str:
        return "ImportKeyPair" if order.properties.get("PublicKeyMaterial") else self.create_call

    def created(self, order: Order, reply: Members) -> None:
        if private_key := reply.get("KeyMaterial"):
            parameter = {"Name": _key_parameter(order), "Type": "SecureString", "Value": private_key}
            order.client.call("ssm", "PutParameter", parameter)

    async def delete(self, order: Order) -> None:
        with unless_gone():
            order.client.call("ssm", "DeleteParameter", {"Name": _key_parameter(order)})
        await super().delete(order)


def _key_parameter(order: Order) -> str:
    return f"/ec2/keypair/{order.attributes['KeyPairId']}"


class FunctionProvider(ApiProvider):
    type = "AWS::Lambda::Function"
    update_call = "UpdateFunctionConfiguration"
    name_property = "FunctionName"
    attributes = {"Arn": "FunctionArn"}
    tagging = Tagging("Resource", "Arn")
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

    def needs_replacement(self, name: str, old: Properties, new: Properties) -> bool:
        return (old.get(name) is None) != (new.get(name) is None)

    def members(self, order: Order) -> Members:
        return super().members(order) | {"Code": None if order.old else self._code(order), "Layers": None}

    def configure(self, order: Order) -> None:
        if order.old and "Code" in order.changed and "Code" in order.properties:
            self.call_on(order, "UpdateFunctionCode", **self._code(order))
        if order.properties.get("Layers"):
            order.note_unapplied(["Layers"])
        if "Code" in order.properties and _is_missing(order, order.properties["Code"]):
            order.note_unchecked(
                "placeholder", "Its code is a placeholder: the emulated account has no such bucket or image."
            )

    def _code(self, order: Order) -> Members:
        code: Properties = order.properties["Code"]
        if "ZipFile" not in code and not _is_missing(order, code):
            return code
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as files:
            suffix = "js" if order.properties.get("Runtime", "").startswith("node") else "py"
            source = code.get("ZipFile", "raise RuntimeError('The code of this function is not in the emulated S3.')")
            files.writestr(zipfile.ZipInfo(f"index.{suffix}"), source)
        return {"ZipFile": archive.getvalue()}


def _is_missing(order: Order, code: Properties) -> bool:
    return "ZipFile" not in code and not order.client.account.has_bucket(order.client.scope, code.get("S3Bucket", ""))


class PermissionProvider(ApiProvider):
    type = "AWS::Lambda::Permission"
    create_call = "AddPermission"
    delete_call = "RemovePermission"
    name_property = "StatementId"
    name_limit = 100

    def identity(self, order: Order) -> Members:
        return {"FunctionName": order.properties["FunctionName"], "StatementId": order.id}


class CapacityReservationProvider(ApiProvider):
    type = "AWS::EC2::CapacityReservation"
    delete_call = "CancelCapacityReservation"
    id_path = "CapacityReservation.CapacityReservationId"
    attributes = {
        "AvailabilityZone": "CapacityReservation.AvailabilityZone",
        "AvailableInstanceCount": "CapacityReservation.AvailableInstanceCount",
        "CapacityReservationArn": "CapacityReservation.CapacityReservationArn",
        "InstanceType": "CapacityReservation.InstanceType",
        "State": "CapacityReservation.State",
        "Tenancy": "CapacityReservation.Tenancy",
        "TotalInstanceCount": "CapacityReservation.TotalInstanceCount",
    }
    volatile_attributes = ".*Count"

    async def update(self, order: Order) -> None:
        self.call_on(order, "ModifyCapacityReservation", **{name: order.properties.get(name) for name in order.changed})
        order.attributes["TotalInstanceCount"] = order.properties["InstanceCount"]


class RepositoryProvider(ApiProvider):
    type = "AWS::ECR::Repository"
    name_property = "RepositoryName"
    attributes = {"Arn": "repository.repositoryArn", "RepositoryUri": "repository.repositoryUri"}
    setters = {
        "ImageScanningConfiguration": Setter(
            "PutImageScanningConfiguration", "imageScanningConfiguration", default={"scanOnPush": False}
        ),
        "ImageTagMutability": Setter("PutImageTagMutability", "imageTagMutability", default="MUTABLE"),
        "RepositoryPolicyText": Setter("SetRepositoryPolicy", "policyText", "DeleteRepositoryPolicy"),
    }
    configured = ("EmptyOnDelete",)
    tagging = Tagging("resourceArn", "Arn", system_tags=False)

    def new_name(self, order: Order) -> str:
        return super().new_name(order).lower()

    async def delete(self, order: Order) -> None:
        self.call_on(order, self.delete_call, force=order.properties.get("EmptyOnDelete"))
