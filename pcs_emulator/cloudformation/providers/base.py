"""What the engine asks of a provider, and what it hands over."""

import re
import string
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pcs_emulator.cloudformation.account_client import AccountClient
from pcs_emulator.cloudformation.errors import ResourceError, not_found
from pcs_emulator.cloudformation.language import schemas
from pcs_emulator.cloudformation.language.decode import text
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.readers import READERS
from pcs_emulator.cloudformation.providers.reading import ResourceReader
from pcs_emulator.cloudformation.records import Definition, Desired, StackResource
from pcs_emulator.kernel.unchecked import Kind


def generated_name(client: AccountClient, stack_name: str, logical_id: str, limit: int) -> str:
    ids = client.streams.next("name", stack_name, logical_id)
    suffix = ids.letters(12 if limit > 40 else 8, string.ascii_uppercase + string.digits)
    room = limit - len(suffix) - 2
    stack_part = stack_name[: max(room - len(logical_id), room // 2)].rstrip("-")
    return f"{stack_part}-{logical_id[: room - len(stack_part)]}-{suffix}"


def own_tags(tags: Any) -> dict[str, str]:
    """A Tags property, whether its type takes a map or a list."""
    if isinstance(tags, dict):
        return {key: text(value) for key, value in tags.items()}
    return {tag["Key"]: text(tag.get("Value", "")) for tag in tags or ()}


@dataclass
class Order:
    """One create, update or delete. `before` is empty unless it is an update."""

    client: AccountClient
    resource: StackResource
    desired: Desired
    before: Desired
    stack_id: str | None  # Cloud Control has none.
    report: Callable[[str], None] = lambda reason: None  # Adds an event while the work is under way.
    may_hurry: bool = False  # Nothing needs the resource to be ready, only configured.
    definition: Definition | None = None  # The stack's.
    notes: list[str] = field(default_factory=list)  # Shown in the resource's event.
    has_replaced: bool = False

    @property
    def id(self) -> str:
        return self.resource.physical_id or ""

    @id.setter
    def id(self, physical_id: str) -> None:
        is_new = not self.id
        self.resource.physical_id = physical_id
        if is_new:
            self.report("Resource creation Initiated")

    @property
    def properties(self) -> Properties:
        return self.desired.properties

    @property
    def old(self) -> Properties:
        return self.before.properties

    @property
    def attributes(self) -> dict[str, Any]:
        return self.resource.attributes

    @property
    def changed(self) -> set[str]:
        return {name for name in {*self.properties, *self.old} if self.properties.get(name) != self.old.get(name)}

    @property
    def changes_something(self) -> bool:
        return bool(self.changed) or self.desired.inherited_tags != self.before.inherited_tags

    @property
    def is_going_back(self) -> bool:
        """From an update that failed, and of which any part may have been applied."""
        return self.properties == self.resource.desired.properties and self.resource.attempted is not None

    def added(self, name: str) -> list[Any]:
        return [item for item in self.properties.get(name, []) if item not in self.old.get(name, [])]

    def removed(self, name: str) -> list[Any]:
        return [item for item in self.old.get(name, []) if item not in self.properties.get(name, [])]

    def tags(self, desired: Desired) -> dict[str, str]:
        return desired.inherited_tags | own_tags(desired.properties.get("Tags"))

    @property
    def subject(self) -> str:
        return f"{self.resource.logical_id} ({self.resource.type})"

    def note_unchecked(self, kind: Kind, detail: str) -> None:
        """In the resource's event too."""
        self.notes.append(detail)
        self.client.unchecked.add(kind, self.subject, detail)

    def note_unapplied(self, names: Collection[str]) -> None:
        if names:
            self.notes.append(f"The emulator does not apply {', '.join(sorted(names))}.")
        for name in sorted(names):
            self.client.unchecked.add("property", f"{name} of {self.subject}", "The emulator does not apply it.")

    def new_name(self, limit: int) -> str:
        stack_name = self.stack_id.split("/")[1] if self.stack_id else "cc"
        return generated_name(self.client, stack_name, self.resource.logical_id, limit)

    def new_ec2_id(self, prefix: str) -> str:
        return self.client.streams.next("stand-in", self.resource.logical_id).ec2(prefix)

    def arn(self, service: str, resource: str) -> str:
        return self.client.scope.arn(service, resource)


class Provider:
    type = ""
    takes_tags = False
    trusts_ids = False  # With `strict` off it becomes a placeholder, if moto misses something that it names.
    name_property: str | None = None
    unique_within: tuple[str, ...] = ()  # The properties that a name has to be unique together with.
    volatile_attributes = ""  # A pattern of those that an update in place may change.

    @property
    def reader(self) -> ResourceReader | None:
        return READERS.get(self.type)

    async def create(self, order: Order) -> None:
        """Set `order.id` as soon as there is something to delete, and `order.attributes` for Fn::GetAtt."""
        raise NotImplementedError

    async def update(self, order: Order) -> None:
        raise NotImplementedError

    async def delete(self, order: Order) -> None:
        """A ResourceError with the code NotFound counts as success."""
        raise NotImplementedError

    def replaces(self, type_name: str, old: Properties, new: Properties) -> bool:
        schema = schemas.of(type_name)
        changed = [
            path
            for path in schema.create_only + schema.conditionally_create_only
            if schemas.at(old, path) != schemas.at(new, path)
        ]
        return any(path in schema.create_only or self.needs_replacement(path[0], old, new) for path in changed)

    def needs_replacement(self, name: str, old: Properties, new: Properties) -> bool:
        """For a changed property that the schema calls only conditionally create-only."""
        return False

    def read_all(self, client: AccountClient) -> list[Properties]:
        """Every resource of the type, at least with its identifier."""
        return self.reader.read_all(client, self.type) if self.reader else []

    def read(self, client: AccountClient, identifier: str) -> Properties:
        """The resource as its registry schema describes it."""
        for model in self.read_all(client):
            if self.identifier(model) == identifier:
                return self.reader.completed(client, self.type, model) if self.reader else model
        raise not_found(self.type, identifier)

    def identifier(self, model: Properties) -> str:
        return "|".join(str(model.get(name, "")) for name in schemas.of(self.type).identifier)

    def physical_id(self, model: Properties) -> str:
        return str(model[schemas.of(self.type).identifier[0]])

    def identifier_of(self, resource: StackResource) -> str:
        known = resource.desired.properties | resource.attributes
        return "|".join(str(known.get(name) or resource.physical_id) for name in schemas.of(self.type).identifier)

    def custom_name(self, properties: Properties) -> str | None:
        name = properties.get(self.name_property or "")
        return name if isinstance(name, str) else None

    def taken_name(self, client: AccountClient, properties: Properties) -> str | None:
        """The custom name, if it is the identifier and a resource has it already."""
        name = self.custom_name(properties)
        if not (name and self.reader and self.reader.has_unique_names):
            return None
        try:
            candidates = self.reader.read_all(client, self.type, name)
        except ResourceError:
            return None  # The creation will say what is wrong.
        return name if name in map(self.custom_name, candidates) else None

    def name_in_the_way(self, old: Properties, new: Properties) -> Any:
        """The custom name that a replacement would need while the old resource still has it."""
        name = self.name_property
        is_kept = name and all(old.get(key) == new.get(key) for key in (name, *self.unique_within))
        return new.get(name) if name and is_kept else None

    def current_attribute(self, client: AccountClient, resource: StackResource, name: str) -> Any:
        """An attribute that `order.attributes` lacks. One that the service does not have is empty."""
        value = None
        if self.reader:
            with suppress(ResourceError):
                value = schemas.at(self.read(client, self.identifier_of(resource)), name.split("."))
        empty = {"array": [], "boolean": False, "integer": 0}.get(str(schemas.of(resource.type).type_of(name)), "")
        return empty if value is None else value

    def may_change(self, attribute: str) -> bool:
        return bool(re.fullmatch(self.volatile_attributes, attribute))

    def is_outdated(self, order: Order) -> bool:
        """Whether an update is due although no property has changed."""
        return False
