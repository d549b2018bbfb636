"""What instances are launched with, and Lambda functions."""

import io
import zipfile
from typing import Any

from pcs_emulator.cloudformation.providers.base import Job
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

    def members(self, job: Job) -> dict[str, Any]:
        return dict(job.properties)

    def configure(self, job: Job) -> None:
        if job.old and job.changed.intersection(self.configured):
            members = {name: job.properties.get(name) for name in self.configured}
            version = self.call_on(job, "CreateLaunchTemplateVersion", **members)["LaunchTemplateVersion"]
            job.attributes["LatestVersionNumber"] = str(version["VersionNumber"])


class PlacementGroup(Ec2Provider):
    type = "AWS::EC2::PlacementGroup"
    create_call, delete_call, id_member = "CreatePlacementGroup", "DeletePlacementGroup", "GroupName"
    name_property, name_limit = "GroupName", 255
    attributes = {"GroupName": "PlacementGroup.GroupName", "GroupId": "PlacementGroup.GroupId"}
    renames = {"Tags": "TagSpecifications"}
    tagging = None  # Its tags are create-only.

    def members(self, job: Job) -> dict[str, Any]:
        tags = [{"ResourceType": "placement-group", "Tags": job.tags(job.desired)}]
        return super().members(job) | {"TagSpecifications": tags}


class KeyPair(Ec2Provider):
    type = "AWS::EC2::KeyPair"
    create_call, delete_call, id_member, name_property = "CreateKeyPair", "DeleteKeyPair", "KeyName", "KeyName"
    attributes = {"KeyPairId": "KeyPairId", "KeyFingerprint": "KeyFingerprint"}
    tagging = Tagging("CreateTags", "DeleteTags", "Resources", "KeyPairId")
    configured = ("PublicKeyMaterial",)

    def call(self, job: Job, operation: str, /, **members: Any) -> dict[str, Any]:
        if operation == self.create_call and (public_key := job.properties.get("PublicKeyMaterial")):
            return super().call(job, "ImportKeyPair", **members, PublicKeyMaterial=public_key)
        return super().call(job, operation, **members)

    def created(self, job: Job, reply: dict[str, Any]) -> None:
        if private_key := reply.get("KeyMaterial"):
            job.client.call("ssm", "PutParameter", _key_parameter(job) | {"Type": "SecureString", "Value": private_key})

    async def delete(self, job: Job) -> None:
        with unless_gone():
            job.client.call("ssm", "DeleteParameter", _key_parameter(job))
        await super().delete(job)


def _key_parameter(job: Job) -> dict[str, str]:
    return {"Name": f"/ec2/keypair/{job.attributes['KeyPairId']}"}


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

    def members(self, job: Job) -> dict[str, Any]:
        return super().members(job) | ({} if job.old else {"Code": self._code(job)})

    def configure(self, job: Job) -> None:
        if job.old and "Code" in job.changed and "Code" in job.properties:
            self.call_on(job, "UpdateFunctionCode", **self._code(job))
        if job.properties.get("Layers"):
            job.notes.append("The emulator does not apply Layers.")
        if "Code" in job.properties and _is_missing(job, job.properties["Code"]):
            job.notes.append("Its code is a placeholder: the emulated account has no such bucket or image.")

    def _code(self, job: Job) -> dict[str, Any]:
        code: dict[str, Any] = job.properties["Code"]
        if "ZipFile" not in code and not _is_missing(job, code):
            return code
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as files:
            suffix = "js" if job.properties.get("Runtime", "").startswith("node") else "py"
            source = code.get("ZipFile", "raise RuntimeError('The code of this function is not in the emulated S3.')")
            files.writestr(zipfile.ZipInfo(f"index.{suffix}"), source)
        return {"ZipFile": archive.getvalue()}


def _is_missing(job: Job, code: dict[str, Any]) -> bool:
    return "ZipFile" not in code and not job.client.state.account.has_bucket(job.client.scope, code.get("S3Bucket", ""))


class Permission(ApiProvider):
    type = "AWS::Lambda::Permission"
    service, create_call, delete_call = "lambda", "AddPermission", "RemovePermission"
    name_property, name_limit = "StatementId", 100

    def created(self, job: Job, reply: dict[str, Any]) -> None:
        job.attributes["Id"] = job.id

    def identity(self, job: Job) -> dict[str, Any]:
        return {"FunctionName": job.properties["FunctionName"], "StatementId": job.id}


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

    async def update(self, job: Job) -> None:
        self.call_on(job, "ModifyCapacityReservation", **{name: job.properties.get(name) for name in job.changed})
        job.attributes["TotalInstanceCount"] = job.properties["InstanceCount"]
