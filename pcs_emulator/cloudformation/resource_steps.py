"""Creating, updating, replacing and deleting one resource of a stack, with an event for each step."""

import dataclasses
from collections.abc import Awaitable, Callable
from typing import Protocol

from pcs_emulator.cloudformation import definitions, providers
from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.providers.base import Job, Provider
from pcs_emulator.cloudformation.records import STACK_TYPE, Desired, Resource, Stack
from pcs_emulator.cloudformation.registry import Registry
from pcs_emulator.log import report_fault
from pcs_emulator.wire import Refusal

REPLACING = "Requested update requires the creation of a new physical resource; hence creating one."


class NestedStacks(Protocol):
    def provider(self, parent: Stack) -> Provider: ...


class ResourceSteps:
    def __init__(self, registry: Registry, stack: Stack, nested: NestedStacks) -> None:
        self._registry = registry
        self._stack = stack
        self._nested = nested

    async def apply(self, logical_id: str) -> bool:
        """Make one resource match the stack's definition."""
        stack = self._stack
        resource = stack.resources.get(logical_id)
        if resource and resource.status == "CREATE_FAILED" and not await self.delete(resource, "Delete"):
            return False
        if not resource or resource.is_gone:
            resource = None
            type_name = stack.definition.document["Resources"][logical_id]["Type"]
            stack.resources[logical_id] = Resource(
                logical_id, type_name, Desired(needs=frozenset(stack.definition.graph[logical_id]))
            )
        try:
            desired = definitions.desired(self._registry, stack, stack.definition, logical_id)
        except (Refusal, ResourceError) as error:
            self._set(stack.resources[logical_id], "UPDATE_FAILED" if resource else "CREATE_FAILED", error.message)
            return False
        if resource:
            return await self.update(resource, desired)
        return await self._create(stack.resources[logical_id], desired, "CREATE")

    async def _create(self, resource: Resource, desired: Desired, verb: str) -> bool:
        resource.desired = desired
        self._set(resource, f"{verb}_IN_PROGRESS", REPLACING if verb == "UPDATE" else None)
        return await self._run(verb, self._provider(resource).create, self._job(resource, desired, Desired()))

    async def update(self, resource: Resource, desired: Desired) -> bool:
        provider = self._provider(resource)
        before = resource.attempted or resource.desired
        if not provider.takes_tags:
            before = dataclasses.replace(before, inherited_tags=desired.inherited_tags)
        job = self._job(resource, desired, before)
        if not (resource.attempted or job.changes_something or provider.is_outdated(job)):
            if desired != before or resource.status == "UPDATE_FAILED":
                self._set(resource, "UPDATE_COMPLETE")
            resource.desired = desired
            return True
        if provider.replaces(resource.type, resource.desired.properties, desired.properties):
            return await self._replace(resource, desired)
        self._set(resource, "UPDATE_IN_PROGRESS")
        original, resource.attempted = dataclasses.replace(resource), desired
        if not await self._run("UPDATE", provider.update, job):
            return False
        resource.desired, resource.attempted = desired, None
        if job.has_replaced:
            self._stack.superseded.append(original)
        return True

    async def _replace(self, old: Resource, desired: Desired) -> bool:
        if name := self._provider(old).name_in_the_way(old.desired.properties, desired.properties):
            self._set(
                old,
                "UPDATE_FAILED",
                "CloudFormation cannot update a stack when a custom-named resource requires replacing. "
                f"Rename {name} and update the stack again. A resource with that name already exists.",
            )
            return False
        self._stack.superseded.append(old)
        new = self._stack.resources[old.logical_id] = Resource(old.logical_id, old.type)
        if await self._create(new, desired, "UPDATE"):
            return True
        new.status = "CREATE_FAILED"  # To the stack it was an update, but what is left is a failed creation.
        return False

    async def delete(self, resource: Resource, policy: str) -> bool:
        if policy in ("Retain", "RetainExceptOnCreate"):
            self._set(resource, "DELETE_SKIPPED")
            return True
        if not resource.physical_id:
            self._set(resource, "DELETE_COMPLETE")
            return True
        self._set(resource, "DELETE_IN_PROGRESS")
        return await self._run(
            "DELETE", self._provider(resource).delete, self._job(resource, resource.desired, Desired())
        )

    async def _run(self, verb: str, action: Callable[[Job], Awaitable[None]], job: Job) -> bool:
        try:
            await action(job)
        except ResourceError as error:
            if not (verb == "DELETE" and error.code == "NotFound"):
                wrapped = f'Resource handler returned message: "{error.message}" (HandlerErrorCode: {error.code})'
                self._set(job.resource, f"{verb}_FAILED", wrapped if error.cause else error.message)
                return False
        except Refusal as refusal:
            self._set(job.resource, f"{verb}_FAILED", refusal.message)
            return False
        except Exception as error:
            self._set(job.resource, f"{verb}_FAILED", report_fault(error))
            return False
        self._set(job.resource, f"{verb}_COMPLETE", " ".join(job.notes) or None)
        return True

    def _provider(self, resource: Resource) -> Provider:
        return self._nested.provider(self._stack) if resource.type == STACK_TYPE else providers.of(resource.type)

    def _job(self, resource: Resource, desired: Desired, before: Desired) -> Job:
        return Job(self._registry.client, resource, desired, before, self._stack.id)

    def _set(self, resource: Resource, status: str, reason: str | None = None) -> None:
        self._registry.set_resource_status(self._stack, resource, status, reason)
