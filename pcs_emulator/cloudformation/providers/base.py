"""What the engine asks of a provider, and what it hands over."""

import re
import string
from dataclasses import dataclass, field
from typing import Any

from pcs_emulator.cloudformation.account_client import AccountClient
from pcs_emulator.cloudformation.language import schemas
from pcs_emulator.cloudformation.language.decode import text
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.records import Desired, Resource


def generated_name(client: AccountClient, stack_name: str, logical_id: str, limit: int) -> str:
    ids = client.state.streams.next("name", stack_name, logical_id)
    suffix = ids.letters(12 if limit > 40 else 8, string.ascii_uppercase + string.digits)
    room = limit - len(suffix) - 2
    stack_part = stack_name[: max(room - len(logical_id), room // 2)].rstrip("-")
    return f"{stack_part}-{logical_id[: room - len(stack_part)]}-{suffix}"


def own_tags(tags: Any) -> dict[str, str]:
    """A Tags property, whether its type takes a map or a list."""
    pairs = tags.items() if isinstance(tags, dict) else ((tag["Key"], tag.get("Value", "")) for tag in tags or ())
    return {key: text(value) for key, value in pairs}


@dataclass
class Job:
    """One create, update or delete. `before` is empty unless it is an update."""

    client: AccountClient
    resource: Resource
    desired: Desired
    before: Desired
    stack_id: str | None  # Cloud Control has none.
    notes: list[str] = field(default_factory=list)  # Shown in the resource's event.
    has_replaced: bool = False

    @property
    def id(self) -> str:
        return self.resource.physical_id or ""

    @id.setter
    def id(self, physical_id: str) -> None:
        self.resource.physical_id = physical_id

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
        return {
            name for name in self.properties.keys() | self.old.keys() if self.properties.get(name) != self.old.get(name)
        }

    @property
    def changes_something(self) -> bool:
        return bool(self.changed) or self.desired.inherited_tags != self.before.inherited_tags

    def added(self, name: str) -> list[Any]:
        return [item for item in self.properties.get(name, []) if item not in self.old.get(name, [])]

    def removed(self, name: str) -> list[Any]:
        return [item for item in self.old.get(name, []) if item not in self.properties.get(name, [])]

    def tags(self, desired: Desired, name: str = "Tags") -> dict[str, str]:
        return desired.inherited_tags | own_tags(desired.properties.get(name))

    def new_name(self, limit: int) -> str:
        stack_name = self.stack_id.split("/")[1] if self.stack_id else "cc"
        return generated_name(self.client, stack_name, self.resource.logical_id, limit)

    def new_ec2_id(self, prefix: str) -> str:
        return self.client.state.streams.next("stand-in", self.resource.logical_id).ec2(prefix)

    def arn(self, service: str, resource: str) -> str:
        return self.client.scope.arn(service, resource)


class Provider:
    type: str
    takes_tags = False
    name_property: str | None = None
    unique_within: tuple[str, ...] = ()  # The properties that a name has to be unique together with.
    volatile_attributes = ""  # A pattern of those that an update in place may change.

    async def create(self, job: Job) -> None:
        """Set `job.id` as soon as there is something to delete, and `job.attributes` for Fn::GetAtt."""
        raise NotImplementedError

    async def update(self, job: Job) -> None:
        raise NotImplementedError

    async def delete(self, job: Job) -> None:
        """A ResourceError with the code NotFound counts as success."""
        raise NotImplementedError

    def replaces(self, type_name: str, old: Properties, new: Properties) -> bool:
        schema = schemas.of(type_name)
        paths = schema.create_only + schema.conditionally_create_only
        return any(schemas.at(old, path) != schemas.at(new, path) for path in paths)

    def name_in_the_way(self, old: Properties, new: Properties) -> Any:
        """The custom name that a replacement would need while the old resource still has it."""
        name = self.name_property
        is_kept = name and all(old.get(key) == new.get(key) for key in (name, *self.unique_within))
        return new.get(name) if name and is_kept else None

    def current_attribute(self, client: AccountClient, physical_id: str, name: str) -> Any:
        """An attribute that `job.attributes` lacks because it has to be read when it is asked for."""
        return None

    def may_change(self, attribute: str) -> bool:
        return bool(re.fullmatch(self.volatile_attributes, attribute))

    def is_outdated(self, job: Job) -> bool:
        """Whether an update is due although no property has changed."""
        return False
