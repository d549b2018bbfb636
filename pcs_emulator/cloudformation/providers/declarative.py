"""A provider for a resource whose properties are, more or less, the members of its service's calls."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import jmespath

from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.providers.base import Job, Provider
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

    def call(self, job: Job, operation: str, /, **members: Any) -> dict[str, Any]:
        return job.client.call(self.service, operation, members)

    def call_on(self, job: Job, operation: str, /, **members: Any) -> dict[str, Any]:
        return self.call(job, operation, **members | self.identity(job))

    def identity(self, job: Job) -> dict[str, Any]:
        return {self.id_member: job.id}

    def members(self, job: Job) -> dict[str, Any]:
        """For `create_call` and `update_call`."""
        return {self.renames.get(name, name): value for name, value in job.properties.items() if name not in self._own}

    def tags_at_creation(self, tags: dict[str, str]) -> dict[str, Any]:
        """The members with which `create_call` tags, if it can. That spares a call."""
        return {"TagSpecifications": [{"ResourceType": self.ec2_type, "Tags": tags}]} if self.ec2_type else {}

    def created(self, job: Job, reply: dict[str, Any]) -> None:
        """Set what `id_path` and `attributes` cannot say."""

    def configure(self, job: Job) -> None:
        """Runs after a creation, where everything counts as changed, and in each update."""

    @property
    def _own(self) -> set[str]:
        return {*self.setters, *self.configured, self.tagging.property if self.tagging else ""}

    async def create(self, job: Job) -> None:
        members, name = self.members(job), None
        if self.name_property:
            name = job.properties.get(self.name_property) or self.new_name(job)
            members[self.renames.get(self.name_property, self.name_property)] = name
        if self.tagging and (tags := job.tags(job.desired)) and (with_tags := self.tags_at_creation(tags)):
            for action in (self.create_call, self.tagging.add):  # As AWS does, though tagging takes no call.
                job.client.authorize(f"{self.service}:{action}")
            members, job.is_tagged = members | with_tags, True
        reply = self.call(job, self.create_call, **members)
        job.id = jmespath.search(self.id_path, reply) if self.id_path else name or job.new_name(self.name_limit)
        job.attributes.update({attribute: jmespath.search(path, reply) for attribute, path in self.attributes.items()})
        self.created(job, reply)
        self._finish(job, self.create_call)

    def new_name(self, job: Job) -> str:
        return job.new_name(self.name_limit)

    async def update(self, job: Job) -> None:
        if self.updates_by_recreating and job.changed - self._own:
            with unless_gone():
                await self.delete(dataclasses.replace(job, desired=job.before, before=Desired()))
            await self.create(dataclasses.replace(job, before=Desired(), report=lambda reason: None))
            return
        if self.update_call and job.changed - self._own:
            self.call_on(job, self.update_call, **self._resets(job) | self.members(job))
        self._finish(job, self.update_call)

    def _resets(self, job: Job) -> dict[str, Any]:
        return {self.renames.get(name, name): self.defaults[name] for name in job.old.keys() & self.defaults.keys()}

    async def delete(self, job: Job) -> None:
        self.call_on(job, self.delete_call)

    def _finish(self, job: Job, main_call: str | None) -> None:
        for name in sorted(job.changed & self.setters.keys() - set(() if job.old else self.set_by_creation)):
            setter = self.setters[name]
            if name in job.properties or not setter.remove:
                outer, _, inner = setter.member.partition(".")
                value = job.properties.get(name, setter.default)
                self.call_on(job, setter.put, **{outer: {inner: value} if inner else value})
            else:
                self.call_on(job, setter.remove)
        self.configure(job)
        if self.tagging and not job.is_tagged:
            self._tag(job, self.tagging)
        taken = job.client.members_of(self.service, main_call) if main_call else set()
        overwrites = main_call == self.create_call  # Then whatever is left out goes back to its default by itself.
        unreset = set() if overwrites else job.old.keys() - job.properties.keys() - self.defaults.keys()
        if left := sorted(
            n for n in job.changed - self._own if self.renames.get(n, n).lower() not in taken or n in unreset
        ):
            job.notes.append(f"The emulator does not apply {', '.join(left)}.")

    def _tag(self, job: Job, tagging: Tagging) -> None:
        old, new = (
            {
                k: v
                for k, v in job.tags(side, tagging.property).items()
                if tagging.system_tags or not k.startswith("aws:")
            }
            for side in (job.before, job.desired)
        )
        target = self.tag_target(job, tagging)
        if removed := sorted(old.keys() - new.keys()):
            self.call(job, tagging.remove, **target, TagKeys=removed, Tags=dict.fromkeys(removed))
        if new and new != old:
            self.call(job, tagging.add, **target, Tags=new)

    def tag_target(self, job: Job, tagging: Tagging) -> dict[str, Any]:
        return {tagging.member: job.attributes[tagging.attribute] if tagging.attribute else job.id}


class Ec2Provider(ApiProvider):
    service = "ec2"
    tagging: Tagging | None = Tagging("CreateTags", "DeleteTags", "Resources")

    def tag_target(self, job: Job, tagging: Tagging) -> dict[str, Any]:
        return {member: [value] for member, value in super().tag_target(job, tagging).items()}
