"""Roles, policies and instance profiles."""

import dataclasses
from typing import Any

from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.providers.base import Job, Provider
from pcs_emulator.cloudformation.providers.declarative import ApiProvider, Setter, Tagging, unless_gone
from pcs_emulator.cloudformation.records import Desired

_HOLDERS = ("Role", "User", "Group")


class _Iam(ApiProvider):
    service = "iam"

    async def delete(self, job: Job) -> None:
        """IAM deletes nothing that still has something attached, so the template's attachments go first."""
        self.configure(dataclasses.replace(job, desired=Desired(), before=job.desired))
        await super().delete(job)


class _Holder(_Iam):
    """A role, user or group, with the policies that its own properties give it."""

    kind: str
    configured: tuple[str, ...] = ("ManagedPolicyArns", "Policies")

    def configure(self, job: Job) -> None:
        for arn in job.removed("ManagedPolicyArns"):
            with unless_gone():
                self.call_on(job, f"Detach{self.kind}Policy", PolicyArn=arn)
        for policy in job.removed("Policies"):
            with unless_gone():
                self.call_on(job, f"Delete{self.kind}Policy", **policy)
        for arn in job.added("ManagedPolicyArns"):
            self.call_on(job, f"Attach{self.kind}Policy", PolicyArn=arn)
        for policy in job.added("Policies"):
            self.call_on(job, f"Put{self.kind}Policy", **policy)


class Role(_Holder):
    type, kind = "AWS::IAM::Role", "Role"
    create_call, update_call, delete_call = "CreateRole", "UpdateRole", "DeleteRole"
    id_member = name_property = "RoleName"
    attributes = {"Arn": "Role.Arn", "RoleId": "Role.RoleId"}
    defaults = {"Description": "", "MaxSessionDuration": 3600}
    setters = {
        "AssumeRolePolicyDocument": Setter("UpdateAssumeRolePolicy", "PolicyDocument"),
        "PermissionsBoundary": Setter(
            "PutRolePermissionsBoundary", "PermissionsBoundary", "DeleteRolePermissionsBoundary"
        ),
    }
    tagging = Tagging("TagRole", "UntagRole", "RoleName", system_tags=False)
    set_by_creation = ("AssumeRolePolicyDocument", "PermissionsBoundary")

    def members(self, job: Job) -> dict[str, Any]:
        return super().members(job) | {name: job.properties.get(name) for name in self.set_by_creation}


class User(_Holder):
    type, kind = "AWS::IAM::User", "User"
    create_call, delete_call = "CreateUser", "DeleteUser"
    id_member = name_property = "UserName"
    attributes = {"Arn": "User.Arn"}
    configured = (*_Holder.configured, "Groups")
    tagging = Tagging("TagUser", "UntagUser", "UserName", system_tags=False)

    def configure(self, job: Job) -> None:
        super().configure(job)
        _change_membership(job, *([(group, job.id) for group in side("Groups")] for side in (job.removed, job.added)))


class Group(_Holder):
    type, kind = "AWS::IAM::Group", "Group"
    create_call, delete_call, name_limit = "CreateGroup", "DeleteGroup", 128
    id_member = name_property = "GroupName"
    attributes = {"Arn": "Group.Arn"}


class Membership(Provider):
    type = "AWS::IAM::UserToGroupAddition"

    async def create(self, job: Job) -> None:
        job.id = job.attributes["Id"] = job.new_name(128)
        await self.update(job)

    async def update(self, job: Job) -> None:
        _change_membership(job, _members(job.old), _members(job.properties))

    async def delete(self, job: Job) -> None:
        _change_membership(job, _members(job.properties), [])


def _members(properties: dict[str, Any]) -> list[tuple[str, str]]:
    return [(properties["GroupName"], user) for user in properties.get("Users", [])]


def _change_membership(job: Job, removed: list[tuple[str, str]], added: list[tuple[str, str]]) -> None:
    for group, user in removed:
        with unless_gone():
            job.client.call("iam", "RemoveUserFromGroup", {"GroupName": group, "UserName": user})
    for group, user in added:
        job.client.call("iam", "AddUserToGroup", {"GroupName": group, "UserName": user})


class InstanceProfile(_Iam):
    type = "AWS::IAM::InstanceProfile"
    create_call, delete_call, name_limit = "CreateInstanceProfile", "DeleteInstanceProfile", 128
    id_member = name_property = "InstanceProfileName"
    attributes = {"Arn": "InstanceProfile.Arn"}
    configured = ("Roles",)

    def configure(self, job: Job) -> None:
        held = [role["RoleName"] for role in self.call_on(job, "GetInstanceProfile")["InstanceProfile"]["Roles"]]
        wanted = job.properties.get("Roles", [])
        for role in held:
            if role not in wanted:
                self.call_on(job, "RemoveRoleFromInstanceProfile", RoleName=role)
        for role in wanted:
            if role not in held:
                self.call_on(job, "AddRoleToInstanceProfile", RoleName=role)


class ManagedPolicy(_Iam):
    type = "AWS::IAM::ManagedPolicy"
    create_call, delete_call, id_member, id_path = "CreatePolicy", "DeletePolicy", "PolicyArn", "Policy.Arn"
    name_property, name_limit = "ManagedPolicyName", 128
    renames = {"ManagedPolicyName": "PolicyName"}
    attributes = {"PolicyArn": id_path, "PolicyId": "Policy.PolicyId", "DefaultVersionId": "Policy.DefaultVersionId"}
    volatile_attributes = "DefaultVersionId"
    configured = ("Roles", "Users", "Groups", "PolicyDocument")

    def members(self, job: Job) -> dict[str, Any]:
        return super().members(job) | {"PolicyDocument": job.properties["PolicyDocument"]}

    def configure(self, job: Job) -> None:
        if job.old and job.properties and "PolicyDocument" in job.changed:
            new = self.call_on(job, "CreatePolicyVersion", SetAsDefault=True, **self.members(job))["PolicyVersion"]
            self.call_on(job, "DeletePolicyVersion", VersionId=job.attributes["DefaultVersionId"])
            job.attributes["DefaultVersionId"] = new["VersionId"]
        for kind in _HOLDERS:
            for name in job.removed(f"{kind}s"):
                with unless_gone():
                    self.call_on(job, f"Detach{kind}Policy", **{f"{kind}Name": name})
            for name in job.added(f"{kind}s"):
                self.call_on(job, f"Attach{kind}Policy", **{f"{kind}Name": name})


class InlinePolicy(Provider):
    type = "AWS::IAM::Policy"

    async def create(self, job: Job) -> None:
        if not _holders(job.properties):
            raise ResourceError("At least one of [Groups,Roles,Users] must be non-empty.")
        job.id = job.attributes["Id"] = job.id or job.new_name(128)
        for kind, name in _holders(job.properties):
            job.client.call("iam", f"Put{kind}Policy", job.properties | {f"{kind}Name": name})

    async def update(self, job: Job) -> None:
        await self.delete(dataclasses.replace(job, desired=job.before))
        await self.create(job)

    async def delete(self, job: Job) -> None:
        for kind, name in _holders(job.properties):
            with unless_gone():
                job.client.call("iam", f"Delete{kind}Policy", job.properties | {f"{kind}Name": name})


class RolePolicy(InlinePolicy):
    type = "AWS::IAM::RolePolicy"


def _holders(properties: dict[str, Any]) -> list[tuple[str, str]]:
    named = [("Role", properties["RoleName"])] if "RoleName" in properties else []
    return named + [(kind, name) for kind in _HOLDERS for name in properties.get(f"{kind}s", [])]
