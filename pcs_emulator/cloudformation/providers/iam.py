"""Roles, policies and instance profiles."""

import dataclasses
from typing import NamedTuple

from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.base import Order, Provider
from pcs_emulator.cloudformation.providers.common import Members, unless_gone
from pcs_emulator.cloudformation.providers.declarative import ApiProvider, Setter, Tagging
from pcs_emulator.cloudformation.records import Desired

_HOLDERS = ("Role", "User", "Group")


class _Attachment(NamedTuple):
    """Something that a role, user or group has, with the calls that give it and take it away."""

    add: str
    remove: str
    members: Members


def _managed_policy(kind: str, holder: str, arn: str) -> _Attachment:
    return _Attachment(f"Attach{kind}Policy", f"Detach{kind}Policy", {f"{kind}Name": holder, "PolicyArn": arn})


def _inline_policy(kind: str, holder: str, policy: Properties) -> _Attachment:
    return _Attachment(f"Put{kind}Policy", f"Delete{kind}Policy", policy | {f"{kind}Name": holder})


def _membership(group: str, user: str) -> _Attachment:
    return _Attachment("AddUserToGroup", "RemoveUserFromGroup", {"GroupName": group, "UserName": user})


def _holders(properties: Properties) -> list[tuple[str, str]]:
    """The kind and name of each that a policy is for."""
    named = [(kind, properties[f"{kind}Name"]) for kind in _HOLDERS if f"{kind}Name" in properties]
    return named + [(kind, name) for kind in _HOLDERS for name in properties.get(f"{kind}s", [])]


def _reattach(order: Order, old: list[_Attachment], new: list[_Attachment]) -> None:
    for attachment in old:
        if attachment not in new:
            with unless_gone():
                order.client.call("iam", attachment.remove, attachment.members)
    for attachment in new:
        if attachment not in old:
            order.client.call("iam", attachment.add, attachment.members)


class _IamProvider(ApiProvider):
    async def delete(self, order: Order) -> None:
        """IAM deletes nothing that still has something attached, so the template's attachments go first."""
        self.configure(dataclasses.replace(order, desired=Desired(), before=order.desired))
        await super().delete(order)


class _HolderProvider(_IamProvider):
    """A role, user or group, with the policies and groups that its own properties give it."""

    configured = ("ManagedPolicyArns", "Policies", "Groups")

    def configure(self, order: Order) -> None:
        _reattach(order, self._attachments(order.id, order.old), self._attachments(order.id, order.properties))

    def _attachments(self, name: str, properties: Properties) -> list[_Attachment]:
        managed = [_managed_policy(self.noun, name, arn) for arn in properties.get("ManagedPolicyArns", [])]
        inline = [_inline_policy(self.noun, name, policy) for policy in properties.get("Policies", [])]
        return managed + inline + [_membership(group, name) for group in properties.get("Groups", [])]


class RoleProvider(_HolderProvider):
    type = "AWS::IAM::Role"
    update_call = "UpdateRole"
    name_property = "RoleName"
    attributes = {"Arn": "Role.Arn", "RoleId": "Role.RoleId"}
    defaults = {"Description": "", "MaxSessionDuration": 3600}
    setters = {
        "AssumeRolePolicyDocument": Setter("UpdateAssumeRolePolicy", "PolicyDocument"),
        "PermissionsBoundary": Setter(
            "PutRolePermissionsBoundary", "PermissionsBoundary", "DeleteRolePermissionsBoundary"
        ),
    }
    tagging = Tagging("RoleName", add="TagRole", remove="UntagRole", system_tags=False)


class UserProvider(_HolderProvider):
    type = "AWS::IAM::User"
    name_property = "UserName"
    attributes = {"Arn": "User.Arn"}
    tagging = Tagging("UserName", add="TagUser", remove="UntagUser", system_tags=False)


class GroupProvider(_HolderProvider):
    type = "AWS::IAM::Group"
    name_property = "GroupName"
    name_limit = 128
    attributes = {"Arn": "Group.Arn"}


class InstanceProfileProvider(_IamProvider):
    type = "AWS::IAM::InstanceProfile"
    name_property = "InstanceProfileName"
    name_limit = 128
    attributes = {"Arn": "InstanceProfile.Arn"}
    configured = ("Roles",)

    def configure(self, order: Order) -> None:
        def holding(role: str) -> _Attachment:
            members = {"InstanceProfileName": order.id, "RoleName": role}
            return _Attachment("AddRoleToInstanceProfile", "RemoveRoleFromInstanceProfile", members)

        held = self.call_on(order, "GetInstanceProfile")["InstanceProfile"]["Roles"]
        wanted = order.properties.get("Roles", [])
        _reattach(order, [holding(role["RoleName"]) for role in held], [holding(role) for role in wanted])


class ManagedPolicyProvider(_IamProvider):
    type = "AWS::IAM::ManagedPolicy"
    noun = "Policy"
    id_member = "PolicyArn"
    id_path = "Policy.Arn"
    name_property = "ManagedPolicyName"
    name_limit = 128
    renames = {"ManagedPolicyName": "PolicyName"}
    attributes = {"PolicyId": "Policy.PolicyId", "DefaultVersionId": "Policy.DefaultVersionId"}
    volatile_attributes = "DefaultVersionId"
    configured = ("Roles", "Users", "Groups", "PolicyDocument")

    def configure(self, order: Order) -> None:
        if order.old and order.properties and "PolicyDocument" in order.changed:
            new = self.call_on(order, "CreatePolicyVersion", SetAsDefault=True, **self.members(order))["PolicyVersion"]
            self.call_on(order, "DeletePolicyVersion", VersionId=order.attributes["DefaultVersionId"])
            order.attributes["DefaultVersionId"] = new["VersionId"]
        had = [_managed_policy(kind, name, order.id) for kind, name in _holders(order.old)]
        wanted = [_managed_policy(kind, name, order.id) for kind, name in _holders(order.properties)]
        _reattach(order, had, wanted)


class _AttachmentsProvider(Provider):
    """Of a resource that is nothing but attachments."""

    def attachments(self, properties: Properties) -> list[_Attachment]:
        raise NotImplementedError

    async def create(self, order: Order) -> None:
        order.id = order.id or order.new_name(128)
        order.attributes["Id"] = order.id
        _reattach(order, [], self.attachments(order.properties))

    async def update(self, order: Order) -> None:
        _reattach(order, self.attachments(order.old), [])
        await self.create(order)

    async def delete(self, order: Order) -> None:
        _reattach(order, self.attachments(order.properties), [])


class MembershipProvider(_AttachmentsProvider):
    type = "AWS::IAM::UserToGroupAddition"

    def attachments(self, properties: Properties) -> list[_Attachment]:
        return [_membership(properties["GroupName"], user) for user in properties.get("Users", [])]


class InlinePolicyProvider(_AttachmentsProvider):
    type = "AWS::IAM::Policy"

    def attachments(self, properties: Properties) -> list[_Attachment]:
        return [_inline_policy(kind, name, properties) for kind, name in _holders(properties)]

    async def create(self, order: Order) -> None:
        if not _holders(order.properties):
            raise ResourceError("At least one of [Groups,Roles,Users] must be non-empty.")
        await super().create(order)


class RolePolicyProvider(InlinePolicyProvider):
    type = "AWS::IAM::RolePolicy"


class UserPolicyProvider(InlinePolicyProvider):
    type = "AWS::IAM::UserPolicy"


class GroupPolicyProvider(InlinePolicyProvider):
    type = "AWS::IAM::GroupPolicy"


class LinkedRoleProvider(ApiProvider):
    type = "AWS::IAM::ServiceLinkedRole"
    update_call = "UpdateRole"
    id_member = "RoleName"
    id_path = "Role.RoleName"
    defaults = {"Description": ""}
