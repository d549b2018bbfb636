"""A provider for a resource whose properties are, more or less, the members of its service's calls."""

import dataclasses
from typing import Any, NamedTuple

import jmespath

from pcs_emulator.cloudformation.providers.base import Order, Provider, own_tags
from pcs_emulator.cloudformation.providers.common import Members, service_of, unless_gone, without_system_tags
from pcs_emulator.cloudformation.records import Desired


class Tagging(NamedTuple):
    member: str  # Which names the resource...
    attribute: str | None = None  # ...by this attribute, or else by its id.
    add: str = "TagResource"
    remove: str = "UntagResource"
    system_tags: bool = True
    property: str = "Tags"


class Setter(NamedTuple):
    """A property that has a call of its own. `remove` is another call, or else `default` is set in its place."""

    put: str
    member: str
    remove: str | None = None
    default: Any = None


class ApiProvider(Provider):
    """Subclasses declare what is irregular. A property that reaches no call is named in the resource's event."""

    service = ""  # By default the one in the type's name.
    noun = ""  # What the service's calls name it. By default the last part of the type's name.
    create_call = ""  # By default Create<noun>.
    update_call: str | None = None
    delete_call = ""  # By default Delete<noun>.
    id_member = ""  # Which names the resource in other calls. By default `name_property`, or else <noun>Id.
    id_path: str | None = None  # In the reply to `create_call`; without one the name is the id.
    name_limit = 64
    renames: dict[str, str] = {}
    presets: Members = {}  # What `create_call` and `update_call` get unless a property says otherwise.
    attributes: dict[str, str] = {}  # By path in the reply to `create_call`. Id and `id_member` are the id by default.
    defaults: Members = {}  # What `update_call` gets in the place of a property that was removed.
    setters: dict[str, Setter] = {}
    configured: tuple[str, ...] = ()  # The properties that `configure` sees to.
    dropped: tuple[str, ...] = ()  # Those that a call takes, and moto then forgets.
    tagging: Tagging | None = None
    creates_with_tags = False  # Whether `create_call` has a member Tags.
    ec2_type: str | None = None  # In TagSpecifications.
    updates_by_recreating = False

    def __init__(self) -> None:
        self.service = self.service or service_of(self.type)
        self.noun = self.noun or self.type.rpartition(":")[2]
        self.create_call = self.create_call or f"Create{self.noun}"
        self.delete_call = self.delete_call or f"Delete{self.noun}"
        self.id_member = self.id_member or self.name_property or f"{self.noun}Id"
        self.takes_tags = self.takes_tags or self.tagging is not None

    def call(self, order: Order, operation: str, /, **members: Any) -> Members:
        return order.client.call(self.service, operation, members)

    def call_on(self, order: Order, operation: str, /, **members: Any) -> Members:
        return self.call(order, operation, **members | self.identity(order))

    def identity(self, order: Order) -> Members:
        """With the plural too, since some deletions take a list. A call leaves out the members that it lacks."""
        return {self.id_member: order.id, f"{self.id_member}s": [order.id]}

    def members(self, order: Order) -> Members:
        """For `create_call` and `update_call`."""
        tags = self.tagging.property if self.tagging else None
        return self.presets | {self._member(name): value for name, value in order.properties.items() if name != tags}

    def creation(self, order: Order) -> str:
        return self.create_call

    def new_name(self, order: Order) -> str:
        return order.new_name(self.name_limit)

    def tags_at_creation(self, tags: dict[str, str]) -> Members:
        """The members with which `create_call` tags, if it can. That spares a call."""
        if self.creates_with_tags:
            return {"Tags": self.tags_as_members(tags)}
        return {"TagSpecifications": [{"ResourceType": self.ec2_type, "Tags": tags}]} if self.ec2_type else {}

    def tags_as_members(self, tags: dict[str, str]) -> Any:
        """A map also fits a list of Key and Value."""
        return tags

    def tag_target(self, order: Order, tagging: Tagging) -> Members:
        return {tagging.member: order.attributes[tagging.attribute] if tagging.attribute else order.id}

    def created(self, order: Order, reply: Members) -> None:
        """Set what `id_path` and `attributes` cannot say."""

    def configure(self, order: Order) -> None:
        """Runs after a creation, where everything counts as changed, and in each update."""

    async def create(self, order: Order) -> None:
        members = self.members(order)
        name = None
        if self.name_property:
            name = order.properties.get(self.name_property) or self.new_name(order)
            members[self._member(self.name_property)] = name
        tags = _tags(order, order.desired, self.tagging) if self.tagging else {}
        with_tags = self.tags_at_creation(tags) if tags else {}
        reply = order.client.call(self.service, self.creation(order), members | with_tags)
        order.id = jmespath.search(self.id_path, reply) if self.id_path else name or self.new_name(order)
        order.attributes.update({"Id": order.id, self.id_member: order.id})
        for attribute, path in self.attributes.items():
            order.attributes[attribute] = jmespath.search(path, reply)
        self.created(order, reply)
        self._finish(order, self.create_call, is_tagged=bool(with_tags))

    async def update(self, order: Order) -> None:
        if self.updates_by_recreating and self._changed_members(order):
            with unless_gone():
                await self.delete(dataclasses.replace(order, desired=order.before, before=Desired()))
            await self.create(dataclasses.replace(order, before=Desired(), report=lambda reason: None))
            return
        if self.update_call and self._changed_members(order):
            resets = {self._member(name): value for name, value in self.defaults.items() if name in order.old}
            self.call_on(order, self.update_call, **resets | self.members(order))
        self._finish(order, self.update_call)

    async def delete(self, order: Order) -> None:
        self.call_on(order, self.delete_call)

    def _member(self, property_name: str) -> str:
        return self.renames.get(property_name, property_name)

    def _changed_members(self, order: Order) -> set[str]:
        """The changed properties that have no call of their own."""
        return order.changed - {*self.setters, *self.configured, self.tagging and self.tagging.property}

    def _finish(self, order: Order, main_call: str | None, is_tagged: bool = False) -> None:
        """Apply what the main call could not, and name what is left."""
        taken = order.client.members_of(self.service, main_call) if main_call else set()
        untaken = {name for name in order.changed if self._member(name).lower() not in taken}
        due = order.changed if order.old else untaken  # A creation makes the setters of its own members needless.
        for name in sorted(due & self.setters.keys()):
            self._set(order, name, self.setters[name])
        self.configure(order)
        if self.tagging and not is_tagged:
            self._tag(order, self.tagging)
        if main_call != self.create_call:  # Which overwrites: whatever is left out goes back to its default by itself.
            untaken |= order.old.keys() - order.properties.keys() - self.defaults.keys()
        order.note_unapplied(untaken.union(self.dropped) & self._changed_members(order))

    def _set(self, order: Order, name: str, setter: Setter) -> None:
        if setter.remove and name not in order.properties:
            self.call_on(order, setter.remove)
            return
        outer, _, inner = setter.member.partition(".")
        value = order.properties.get(name, setter.default)
        if value == {}:
            value = setter.default or value
        self.call_on(order, setter.put, **{outer: {inner: value} if inner else value})

    def _tag(self, order: Order, tagging: Tagging) -> None:
        old = _tags(order, order.before, tagging)
        new = _tags(order, order.desired, tagging)
        target = self.tag_target(order, tagging)
        if removed := sorted(old.keys() - new.keys()):
            self.call(order, tagging.remove, **target, TagKeys=removed, Tags=dict.fromkeys(removed))
        if new and new != old:
            self.call(order, tagging.add, **target, Tags=self.tags_as_members(new))


def _tags(order: Order, desired: Desired, tagging: Tagging) -> dict[str, str]:
    """A key of the template's own that starts with "aws:" is for the service to refuse."""
    inherited = desired.inherited_tags if tagging.system_tags else without_system_tags(desired.inherited_tags)
    return inherited | own_tags(desired.properties.get(tagging.property))


class Ec2Provider(ApiProvider):
    tagging: Tagging | None = Tagging("Resources", add="CreateTags", remove="DeleteTags")

    def tag_target(self, order: Order, tagging: Tagging) -> Members:
        return {member: [value] for member, value in super().tag_target(order, tagging).items()}
