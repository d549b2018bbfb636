"""Creating, updating, replacing and deleting one resource of a stack, with an event for each step."""

import dataclasses
from collections.abc import Awaitable, Callable, Collection, Iterable
from functools import partial

from pcs_emulator.cloudformation import providers
from pcs_emulator.cloudformation.engine import definitions, stack_policy, taken_names
from pcs_emulator.cloudformation.engine.registry import Registry
from pcs_emulator.cloudformation.errors import ResourceError, Setback
from pcs_emulator.cloudformation.language import schemas
from pcs_emulator.cloudformation.providers import placeholder, waits
from pcs_emulator.cloudformation.providers.base import Order, Provider
from pcs_emulator.cloudformation.providers.forgiveness import forgiving
from pcs_emulator.cloudformation.providers.handler_call import rely_on_reads
from pcs_emulator.cloudformation.records import STACK_TYPE, Desired, Stack, StackResource
from pcs_emulator.cloudformation.tasks import Cancelled
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.log import report_fault
from pcs_emulator.kernel.wire import request_id

REPLACING = "Requested update requires the creation of a new physical resource; hence creating one."

ProviderStep = Callable[[Order], Awaitable[None]]


class ResourceSteps:
    def __init__(self, registry: Registry, stack: Stack, nested: Provider, validated: Collection[str]) -> None:
        """`nested` provides nested stacks. `validated` are the resources whose every value has been checked already."""
        self._registry = registry
        self._stack = stack
        self._nested = nested
        self._validated = validated
        self._awaited = set().union(*stack.definition.graph.values())

    async def apply(self, logical_id: str) -> bool:
        """Make one resource match the stack's definition."""
        stack = self._stack
        resource = stack.resources.get(logical_id)
        if resource and resource.status == "CREATE_FAILED" and not await self.delete(resource, "Delete"):
            return False
        verb = "UPDATE"
        if not resource or resource.is_gone:
            verb = "CREATE"
            type_name = stack.definition.document["Resources"][logical_id]["Type"]
            needs = frozenset(stack.definition.graph[logical_id])
            resource = StackResource(logical_id, type_name, Desired(needs=needs))
            stack.resources[logical_id] = resource
        try:
            desired = definitions.desired(self._registry, stack, logical_id, logical_id not in self._validated)
        except (Refusal, ResourceError) as error:
            return self._fail(resource, verb, error)
        if verb == "UPDATE":
            return await self.update(resource, desired)
        return await self._create(resource, desired, verb)

    async def _create(
        self, resource: StackResource, desired: Desired, verb: str, in_the_way: StackResource | None = None
    ) -> bool:
        provider = self._provider(resource)

        async def create(order: Order) -> None:
            if in_the_way:
                await _delete_unless_gone(provider, self._order(in_the_way, "DELETE"))
                self._stack.superseded.remove(in_the_way)
            await create_unless_taken(provider, order, self._registry.live.values())
            await waits.for_creation_policy(order)

        resource.desired = desired
        self._set(resource, f"{verb}_IN_PROGRESS", REPLACING if verb == "UPDATE" else None)
        return await self._run(verb, create, self._order(resource, verb))

    async def update(self, resource: StackResource, desired: Desired) -> bool:
        provider = self._provider(resource)
        old = resource.desired
        before = resource.attempted if resource.attempted and resource.attempted != desired else old
        if not provider.takes_tags:
            before = dataclasses.replace(before, inherited_tags=desired.inherited_tags)
        if desired.written == old.written and not resource.attempted:  # A secret's new value alone is no change.
            desired = dataclasses.replace(desired, properties=old.properties)
        order = dataclasses.replace(self._order(resource, "UPDATE"), desired=desired, before=before)
        if not (resource.attempted or order.changes_something or provider.is_outdated(order)):
            if desired != before or resource.status == "UPDATE_FAILED":
                self._set(resource, "UPDATE_COMPLETE")
            resource.desired = desired
            return True
        replaces = provider.replaces(resource.type, old.written, desired.written)
        if not self.is_permitted("Update:Replace" if replaces else "Update:Modify", resource):
            return False
        if replaces:
            return await self._replace(resource, desired)
        original = dataclasses.replace(resource)
        if desired != old or not resource.attempted:  # Going back, what has to be undone stays on record.
            resource.attempted = desired
        self._set(resource, "UPDATE_IN_PROGRESS")
        if desired.update_policy:
            order.note_unapplied(["UpdatePolicy"])
        if not await self._run("UPDATE", partial(forgiving, provider, provider.update), order):
            return False
        resource.desired = desired
        resource.attempted = None
        resource.names = taken_names.names_of(resource.type, desired.properties)
        if order.has_replaced:
            self._stack.superseded.append(original)
        return True

    def is_permitted(self, action: str, resource: StackResource) -> bool:
        if self._stack.status != "UPDATE_IN_PROGRESS":  # Nothing stands in a rollback's way.
            return True
        operation = self._stack.operation
        policy = operation.policy if operation.policy and not self._stack.parent else self._stack.policy
        try:
            if policy:
                stack_policy.check(policy, action, resource)
            if action == "Update:Replace" and operation.on_failure == "DO_NOTHING" and not operation.is_express:
                raise ResourceError("Replacement type updates not supported on stack with disable-rollback.")
        except ResourceError as error:
            return self._fail(resource, "UPDATE", error)
        return True

    async def _replace(self, old: StackResource, desired: Desired) -> bool:
        deletes_first = schemas.of(old.type).deletes_first
        name = self._provider(old).name_in_the_way(old.desired.properties, desired.properties)
        if name and not deletes_first:
            message = (
                "CloudFormation cannot update a stack when a custom-named resource requires replacing. "
                f"Rename {name} and update the stack again."
            )
            return self._fail(old, "UPDATE", ResourceError(message))
        new = StackResource(old.logical_id, old.type)
        self._stack.superseded.append(old)
        self._stack.resources[old.logical_id] = new
        if await self._create(new, desired, "UPDATE", in_the_way=old if deletes_first else None):
            return True
        new.status = "CREATE_FAILED"  # To the stack it was an update, but what is left is a failed creation.
        return False

    async def delete(self, resource: StackResource, policy: str) -> bool:
        if not resource.physical_id:
            self._set(resource, "DELETE_COMPLETE")
            return True
        if policy in ("Retain", "RetainExceptOnCreate"):
            self._set(resource, "DELETE_SKIPPED")
            return True
        self._set(resource, "DELETE_IN_PROGRESS")
        order = self._order(resource, "DELETE")
        if policy == "Snapshot":
            order.note_unchecked("property", "The emulator takes no snapshot.")
        return await self._run("DELETE", partial(_delete_unless_gone, self._provider(resource)), order)

    async def _run(self, verb: str, step: ProviderStep, order: Order) -> bool:
        handlers = ["delete"] if verb == "DELETE" else [verb.lower(), "read"]
        rely_on_reads(order.client, order.resource.type, *handlers)
        try:
            await step(order)
        except (Refusal, ResourceError) as error:
            return self._fail(order.resource, verb, error)
        except Cancelled:
            noun = "update" if verb == "UPDATE" else "creation"
            return self._fail(order.resource, verb, ResourceError(f"Resource {noun} cancelled"))
        except Exception as error:
            return self._fail(order.resource, verb, ResourceError(report_fault(error)))
        self._set(order.resource, f"{verb}_COMPLETE", " ".join(order.notes) or None)
        return True

    def _fail(self, resource: StackResource, verb: str, error: Setback) -> bool:
        reason = error.message
        if isinstance(error, ResourceError) and error.cause:
            handler = f"RequestToken: {request_id()}, HandlerErrorCode: {error.code}"
            reason = f'Resource handler returned message: "{reason}" ({handler})'
        self._registry.set_resource_status(self._stack, resource, f"{verb}_FAILED", reason, error.hint)
        return False

    def _provider(self, resource: StackResource) -> Provider:
        provider = self._nested if resource.type == STACK_TYPE else providers.of(resource.type)
        return (
            placeholder.PlaceholderProvider(provider, resource.could_be_real) if resource.is_placeholder else provider
        )

    def _order(self, resource: StackResource, verb: str) -> Order:
        may_hurry = self._stack.operation.is_express and resource.logical_id not in self._awaited
        report = partial(self._set, resource, f"{verb}_IN_PROGRESS")
        stack = self._stack
        client = self._registry.client
        return Order(client, resource, resource.desired, Desired(), stack.id, report, may_hurry, stack.definition)

    def _set(self, resource: StackResource, status: str, reason: str | None = None) -> None:
        self._registry.set_resource_status(self._stack, resource, status, reason)


async def create_unless_taken(provider: Provider, order: Order, stacks: Iterable[Stack] = ()) -> None:
    resource = order.resource
    if clash := taken_names.clash(order.client, stacks, resource.type, order.properties):
        raise clash
    resource.names = taken_names.names_of(resource.type, order.properties)
    await forgiving(provider, provider.create, order)


async def _delete_unless_gone(provider: Provider, order: Order) -> None:
    try:
        await forgiving(provider, provider.delete, order)
    except ResourceError as error:
        if error.code != "NotFound":
            raise
