"""Roles, policies and instance profiles."""

import dataclasses
from typing import Any

from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.providers.base import Order, Provider
from pcs_emulator.cloudformation.providers.declarative import ApiProvider, Setter, Tagging, unless_gone
from pcs_emulator.cloudformation.records import Desired

_HOLDERS = ("Role", "User", "Group")


class _Iam(ApiProvider):
    service = "iam"

    async def delete(self, order: Order) -> None:
        """IAM deletes nothing that still has something attached, so the template's attachments go first."""
        self.configure(dataclasses.replace(order, desired=Desired(), before=order.desired))
        await super().delete(order)


class _Holder(_Iam):
    """A role, user or group, with the policies that its own properties give it."""

    kind: str
    configured: tuple[str, ...] = ("ManagedPolicyArns", "Policies")

    def configure(self, order: Order) -> None:
        for arn in order.removed("ManagedPolicyArns"):
            with unless_gone():
                self.call_on(order, f"Detach{self.kind}Policy", PolicyArn=arn)
        for policy in order.removed("Policies"):
            with unless_gone():
                self.call_on(order, f"Delete{self.kind}Policy", **policy)
        for arn in order.added("ManagedPolicyArns"):
            self.call_on(order, f"Attach{self.kind}Policy", PolicyArn=arn)
        for policy in order.added("Policies"):
            self.call_on(order, f"Put{self.kind}Policy", **policy)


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

    def members(self, order: Order) -> dict[str, Any]:
        return super().members(order) | {name: order.properties.get(name) for name in self.set_by_creation}


class User(_Holder):
    type, kind = "AWS::IAM::User", "User"
    create_call, delete_call = "CreateUser", "DeleteUser"
    id_member = name_property = "UserName"
    attributes = {"Arn": "User.Arn"}
    configured = (*_Holder.configured, "Groups")
    tagging = Tagging("TagUser", "UntagUser", "UserName", system_tags=False)

    def configure(self, order: Order) -> None:
        super().configure(order)
        _change_membership(
            order, *([(group, order.id) for group in side("Groups")] for side in (order.removed, order.added))
        )


class Group(_Holder):
    type, kind = "AWS::IAM::Group", "Group"
    create_call, delete_call, name_limit = "CreateGroup", "DeleteGroup", 128
    id_member = name_property = "GroupName"
    attributes = {"Arn": "Group.Arn"}


class Membership(Provider):
    type = "AWS::IAM::UserToGroupAddition"

    async def create(self, order: Order) -> None:
        order.id = order.attributes["Id"] = order.new_name(128)
        await self.update(order)

    async def update(self, order: Order) -> None:
        _change_membership(order, _members(order.old), _members(order.properties))

    async def delete(self, order: Order) -> None:
        _change_membership(order, _members(order.properties), [])


def _members(properties: dict[str, Any]) -> list[tuple[str, str]]:
    return [(properties["GroupName"], user) for user in properties.get("Users", [])]


def _change_membership(order: Order, removed: list[tuple[str, str]], added: list[tuple[str, str]]) -> None:
    for group, user in removed:
        with unless_gone():
            order.client.call("iam", "RemoveUserFromGroup", {"GroupName": group, "UserName": user})
    for group, user in added:
        order.client.call("iam", "AddUserToGroup", {"GroupName": group, "UserName": user})


class InstanceProfile(_Iam):
    type = "AWS::IAM::InstanceProfile"
    create_call, delete_call, name_limit = "CreateInstanceProfile", "DeleteInstanceProfile", 128
    id_member = name_property = "InstanceProfileName"
    attributes = {"Arn": "InstanceProfile.Arn"}
    configured = ("Roles",)

    def configure(self, order: Order) -> None:
        held = [role["RoleName"] for role in self.call_on(order, "GetInstanceProfile")["InstanceProfile"]["Roles"]]
        wanted = order.properties.get("Roles", [])
        for role in held:
            if role not in wanted:
                self.call_on(order, "RemoveRoleFromInstanceProfile", RoleName=role)
        for role in wanted:
            if role not in held:
                self.call_on(order, "AddRoleToInstanceProfile", RoleName=role)


class ManagedPolicy(_Iam):
    type = "AWS::IAM::ManagedPolicy"
    create_call, delete_call, id_member, id_path = "CreatePolicy", "DeletePolicy", "PolicyArn", "Policy.Arn"
    name_property, name_limit = "ManagedPolicyName", 128
    renames = {"ManagedPolicyName": "PolicyName"}
    attributes = {"PolicyArn": id_path, "PolicyId": "Policy.PolicyId", "DefaultVersionId": "Policy.DefaultVersionId"}
    volatile_attributes = "DefaultVersionId"
    configured = ("Roles", "Users", "Groups", "PolicyDocument")

    def members(self, order: Order) -> dict[str, Any]:
        return super().members(order) | {"PolicyDocument": order.properties["PolicyDocument"]}

    def configure(self, order: Order) -> None:
        if order.old and order.properties and "PolicyDocument" in order.changed:
            new = self.call_on(order, "CreatePolicyVersion", SetAsDefault=True, **self.members(order))["PolicyVersion"]
            self.call_on(order, "DeletePolicyVersion", VersionId=order.attributes["DefaultVersionId"])
            order.attributes["DefaultVersionId"] = new["VersionId"]
        for kind in _HOLDERS:
            for name in order.removed(f"{kind}s"):
                with unless_gone():
                    self.call_on(order, f"Detach{kind}Policy", **{f"{kind}Name": name})
            for name in order.added(f"{kind}s"):
                self.call_on(order, f"Attach{kind}Policy", **{f"{kind}Name": name})


class InlinePolicy(Provider):
    type = "AWS::IAM::Policy"

    async def create(self, order: Order) -> None:
        if not _holders(order.properties):
            raise ResourceError("At least one of [Groups,Roles,Users] must be non-empty.")
        order.id = order.attributes["Id"] = order.id or order.new_name(128)
        for kind, name in _holders(order.properties):
            order.client.call("iam", f"Put{kind}Policy", order.properties | {f"{kind}Name": name})

    async def update(self, order: Order) -> None:
        await self.delete(dataclasses.replace(order, desired=order.before))
        await self.create(order)

    async def delete(self, order: Order) -> None:
        for kind, name in _holders(order.properties):
            with unless_gone():
                order.client.call("iam", f"Delete{kind}Policy", order.properties | {f"{kind}Name": name})


class RolePolicy(InlinePolicy):
    type = "AWS::IAM::RolePolicy"


def _holders(properties: dict[str, Any]) -> list[tuple[str, str]]:
    named = [("Role", properties["RoleName"])] if "RoleName" in properties else []
    return named + [(kind, name) for kind in _HOLDERS for name in properties.get(f"{kind}s", [])]
