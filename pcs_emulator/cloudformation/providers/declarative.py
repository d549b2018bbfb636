"""A provider for a resource whose properties are, more or less, the members of its service's calls."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import jmespath

from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.providers.base import Order, Provider
from pcs_emulator.cloudformation.records import Desired


class Tagging(NamedTuple):
    add: str
    remove: str
    member: str  # Which names the resource...
    attribute: str | None = None  # ...by this attribute, or else by its id.
    system_tags: bool = True
    property: str = "Tags"


class Setter(NamedTuple):
    """A property that has a call of its own. `remove` is another call, or else `default` is set in its place."""

    put: str
    member: str
    remove: str | None = None
    default: Any = None


@contextmanager
def unless_gone() -> Iterator[None]:
    try:
        yield
    except ResourceError as error:
        if error.code != "NotFound":
            raise


class ApiProvider(Provider):
    """Subclasses declare calls and members. A property that reaches no call is named in the resource's event."""

    service: str
    create_call: str
    update_call: str | None = None
    delete_call: str
    id_member: str  # Which names the resource in other calls.
    id_path: str | None = None  # In the reply to `create_call`; without one the name is the id.
    name_limit = 64
    renames: dict[str, str] = {}
    attributes: dict[str, str] = {}  # By path in the reply to `create_call`.
    defaults: dict[str, Any] = {}  # What `update_call` gets in the place of a property that was removed.
    setters: dict[str, Setter] = {}
    set_by_creation: tuple[str, ...] = ()  # Setters that `create_call` makes needless.
    configured: tuple[str, ...] = ()  # The properties that `configure` sees to.
    tagging: Tagging | None = None
    ec2_type: str | None = None  # In TagSpecifications.
    updates_by_recreating = False

    def __init__(self) -> None:
        self.takes_tags = self.tagging is not None

    def call(self, order: Order, operation: str, /, **members: Any) -> dict[str, Any]:
        return order.client.call(self.service, operation, members)

    def call_on(self, order: Order, operation: str, /, **members: Any) -> dict[str, Any]:
        return self.call(order, operation, **members | self.identity(order))

    def identity(self, order: Order) -> dict[str, Any]:
        return {self.id_member: order.id}

    def members(self, order: Order) -> dict[str, Any]:
        """For `create_call` and `update_call`."""
        return {
            self.renames.get(name, name): value for name, value in order.properties.items() if name not in self._own
        }

    def tags_at_creation(self, tags: dict[str, str]) -> dict[str, Any]:
        """The members with which `create_call` tags, if it can. That spares a call."""
        return {"TagSpecifications": [{"ResourceType": self.ec2_type, "Tags": tags}]} if self.ec2_type else {}

    def created(self, order: Order, reply: dict[str, Any]) -> None:
        """Set what `id_path` and `attributes` cannot say."""

    def configure(self, order: Order) -> None:
        """Runs after a creation, where everything counts as changed, and in each update."""

    @property
    def _own(self) -> set[str]:
        return {*self.setters, *self.configured, self.tagging.property if self.tagging else ""}

    async def create(self, order: Order) -> None:
        members, name = self.members(order), None
        if self.name_property:
            name = order.properties.get(self.name_property) or self.new_name(order)
            members[self.renames.get(self.name_property, self.name_property)] = name
        also_needs = []
        if self.tagging and (tags := order.tags(order.desired)) and (with_tags := self.tags_at_creation(tags)):
            also_needs.append(f"{self.service}:{self.tagging.add}")  # As on AWS, though tagging takes no call.
            members |= with_tags
            order.is_tagged = True
        reply = order.client.call(self.service, self.create_call, members, also_needs=also_needs)
        order.id = jmespath.search(self.id_path, reply) if self.id_path else name or order.new_name(self.name_limit)
        order.attributes.update(
            {attribute: jmespath.search(path, reply) for attribute, path in self.attributes.items()}
        )
        self.created(order, reply)
        self._finish(order, self.create_call)

    def new_name(self, order: Order) -> str:
        return order.new_name(self.name_limit)

    async def update(self, order: Order) -> None:
        if self.updates_by_recreating and order.changed - self._own:
            with unless_gone():
                await self.delete(dataclasses.replace(order, desired=order.before, before=Desired()))
            await self.create(dataclasses.replace(order, before=Desired(), report=lambda reason: None))
            return
        if self.update_call and order.changed - self._own:
            self.call_on(order, self.update_call, **self._resets(order) | self.members(order))
        self._finish(order, self.update_call)

    def _resets(self, order: Order) -> dict[str, Any]:
        return {self.renames.get(name, name): self.defaults[name] for name in order.old.keys() & self.defaults.keys()}

    async def delete(self, order: Order) -> None:
        self.call_on(order, self.delete_call)

    def _finish(self, order: Order, main_call: str | None) -> None:
        for name in sorted(order.changed & self.setters.keys() - set(() if order.old else self.set_by_creation)):
            setter = self.setters[name]
            if name in order.properties or not setter.remove:
                outer, _, inner = setter.member.partition(".")
                value = order.properties.get(name, setter.default)
                self.call_on(order, setter.put, **{outer: {inner: value} if inner else value})
            else:
                self.call_on(order, setter.remove)
        self.configure(order)
        if self.tagging and not order.is_tagged:
            self._tag(order, self.tagging)
        taken = order.client.members_of(self.service, main_call) if main_call else set()
        overwrites = main_call == self.create_call  # Then whatever is left out goes back to its default by itself.
        unreset = set() if overwrites else order.old.keys() - order.properties.keys() - self.defaults.keys()
        if left := sorted(
            n for n in order.changed - self._own if self.renames.get(n, n).lower() not in taken or n in unreset
        ):
            order.notes.append(f"The emulator does not apply {', '.join(left)}.")

    def _tag(self, order: Order, tagging: Tagging) -> None:
        old, new = (
            {
                k: v
                for k, v in order.tags(side, tagging.property).items()
                if tagging.system_tags or not k.startswith("aws:")
            }
            for side in (order.before, order.desired)
        )
        target = self.tag_target(order, tagging)
        if removed := sorted(old.keys() - new.keys()):
            self.call(order, tagging.remove, **target, TagKeys=removed, Tags=dict.fromkeys(removed))
        if new and new != old:
            self.call(order, tagging.add, **target, Tags=new)

    def tag_target(self, order: Order, tagging: Tagging) -> dict[str, Any]:
        return {tagging.member: order.attributes[tagging.attribute] if tagging.attribute else order.id}


class Ec2Provider(ApiProvider):
    service = "ec2"
    tagging: Tagging | None = Tagging("CreateTags", "DeleteTags", "Resources")

    def tag_target(self, order: Order, tagging: Tagging) -> dict[str, Any]:
        return {member: [value] for member, value in super().tag_target(order, tagging).items()}
