"""Stack operations: create, update and delete, with their rollbacks and clean-ups."""

from collections.abc import Awaitable, Callable, Collection

from pcs_emulator.cloudformation import definitions, nesting
from pcs_emulator.cloudformation.account_client import acting_as
from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language.budget import Budget
from pcs_emulator.cloudformation.plan import Plan
from pcs_emulator.cloudformation.providers.base import Job, Provider
from pcs_emulator.cloudformation.records import Definition, Resource, Stack
from pcs_emulator.cloudformation.registry import Registry
from pcs_emulator.cloudformation.resource_steps import ResourceSteps
from pcs_emulator.log import report_fault
from pcs_emulator.wire import Refusal

_ROLLBACK_STATUSES = ("UPDATE_ROLLBACK_IN_PROGRESS", "UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS")


class Engine:
    """The `start_*` methods change the stack's status at once and leave the rest to the timeline."""

    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self._tasks = registry.client.tasks

    def provider(self, parent: Stack) -> Provider:
        return _NestedStack(self, parent)

    def start_create(self, stack: Stack, on_failure: str, timeout_minutes: int | None = None) -> None:
        async def work() -> None:
            if not (failure := await self.apply(stack, "create")):
                self.registry.set_status(stack, "CREATE_COMPLETE")
            elif stack.status == "DELETE_IN_PROGRESS":
                return
            elif on_failure == "DO_NOTHING":
                self.registry.set_status(stack, "CREATE_FAILED", failure)
            else:
                verb = "DELETE" if on_failure == "DELETE" else "ROLLBACK"
                self.registry.set_status(stack, f"{verb}_IN_PROGRESS", f"{failure} {verb.title()} requested by user.")
                await self.delete(stack, verb, is_undoing_creation=True)

        def time_out() -> None:
            if stack.status == "CREATE_IN_PROGRESS":
                stack.interruption = "Stack creation time exceeded the specified timeout."

        self._start(stack, "CREATE_IN_PROGRESS", work)
        if timeout_minutes:
            self.registry.client.state.timeline.after(timeout_minutes * 60, time_out, in_background=True)

    def start_update(self, stack: Stack, definition: Definition, roll_back: bool) -> None:
        async def work() -> None:
            if not (failure := await self.apply(stack, "update")):
                await self.clean_up(stack)
            elif not roll_back:
                stack.previous = None
                self.registry.set_status(stack, "UPDATE_FAILED", failure)
            else:
                self.registry.set_status(stack, "UPDATE_ROLLBACK_IN_PROGRESS", failure)
                await self._finish_rollback(stack)

        self.adopt(stack, definition)
        self._start(stack, "UPDATE_IN_PROGRESS", work)

    def start_continued_rollback(self, stack: Stack, skipped: Collection[str]) -> None:
        self._start(stack, "UPDATE_ROLLBACK_IN_PROGRESS", lambda: self._finish_rollback(stack, skipped))

    def start_delete(self, stack: Stack, retained: Collection[str] = ()) -> None:
        status_before, creation = stack.status, stack.operation
        is_creating = status_before == "CREATE_IN_PROGRESS"

        async def work() -> None:
            if creation:
                await creation
            try:
                for member in stack.family():
                    self.registry.check_exports(member, {})
            except ResourceError as error:
                self.registry.note_failure(stack, error.message)
                self.registry.set_status(
                    stack, "CREATE_FAILED" if is_creating else status_before, f"Delete canceled. {error}"
                )
            else:
                await self.delete(stack, "DELETE", retained=retained)

        self._start(stack, "DELETE_IN_PROGRESS", work)
        stack.interruption = "The stack was deleted while it was being created." if is_creating else None

    def _start(self, stack: Stack, status: str, work: Callable[[], Awaitable[None]]) -> None:
        async def run() -> None:
            try:
                await work()
            except Exception as error:
                self.registry.abandon(stack, report_fault(error))

        for member in stack.family():
            member.interruption = member.first_failure = None
        stack.root.budget = Budget()
        self.registry.set_status(stack, status, "User Initiated")
        with acting_as(self.registry.client.caller._replace(stack=stack.name)):
            stack.operation = self._tasks.spawn(run)

    def adopt(self, stack: Stack, definition: Definition) -> None:
        stack.previous, stack.definition, stack.updated = stack.definition, definition, self.registry.now
        for change_set in stack.change_sets.values():
            if change_set.execution_status == "AVAILABLE":
                change_set.execution_status = "OBSOLETE"

    async def apply(self, stack: Stack, verb: str, skipped: Collection[str] = ()) -> str | None:
        """Bring resources and outputs into line with the definition. Gives the reason if that fails."""
        steps = ResourceSteps(self.registry, stack, self)

        async def step(name: str) -> bool:
            return not stack.root.interruption and (name in skipped or await steps.apply(name))

        failed = await self._tasks.walk(stack.definition.graph, step, stop_at_failure=True)
        failure = stack.root.interruption
        if failed and not failure:
            failure = f"The following resource(s) failed to {verb}: [{', '.join(failed)}]."
        if failure := failure or self._set_outputs(stack):
            self.registry.note_failure(stack, failure)
        return failure

    def _set_outputs(self, stack: Stack) -> str | None:
        environment = definitions.StackEnvironment(self.registry, stack.resources)
        try:
            outputs = definitions.outputs(stack.definition, environment, stack.root.budget)
            self.registry.check_exports(stack, outputs)
        except (Refusal, ResourceError) as error:
            return error.message
        stack.outputs, stack.output_imports = outputs, frozenset(environment.imports)
        return None

    async def _finish_rollback(self, stack: Stack, skipped: Collection[str] = ()) -> None:
        stack.interruption, stack.budget = None, Budget()
        if not await self.roll_back(stack, skipped):
            await self.clean_up(stack)

    async def roll_back(self, stack: Stack, skipped: Collection[str] = ()) -> str | None:
        """Return to the previous definition, leaving what the update made for the clean-up."""
        if stack.previous:
            stack.definition, stack.previous = stack.previous, None
            for position, old in reversed(list(enumerate(stack.superseded))):
                stack.superseded[position], stack.resources[old.logical_id] = stack.resources[old.logical_id], old
                old.status = "UPDATE_COMPLETE"
        # What failed goes first: a cluster cannot be updated while a group or queue of its own is broken.
        steps = ResourceSteps(self.registry, stack, self)
        for resource in [*stack.resources.values(), *stack.superseded]:
            if resource.logical_id in skipped:
                resource.attempted, resource.status = None, "UPDATE_COMPLETE"
            elif resource.status == "CREATE_FAILED":
                await steps.delete(resource, _policy_for_undoing(resource))
            elif resource.attempted and not resource.nested and not await steps.update(resource, resource.desired):
                return self._fail_rollback(
                    stack, f"The following resource(s) failed to update: [{resource.logical_id}]."
                )
        failure = await self.apply(stack, "update", skipped)
        return failure and self._fail_rollback(stack, failure)

    def _fail_rollback(self, stack: Stack, failure: str) -> str:
        self.registry.set_status(stack, "UPDATE_ROLLBACK_FAILED", failure)
        return failure

    async def clean_up(self, stack: Stack) -> None:
        """Delete what the definition no longer has. A failure here is reported but does not fail the update."""
        is_rollback = stack.status in _ROLLBACK_STATUSES
        prefix = "UPDATE_ROLLBACK" if is_rollback else "UPDATE"
        if not stack.status.endswith("CLEANUP_IN_PROGRESS"):
            self.registry.set_status(stack, f"{prefix}_COMPLETE_CLEANUP_IN_PROGRESS")
        steps, leftovers = ResourceSteps(self.registry, stack, self), []
        removed = [resource for name, resource in stack.resources.items() if name not in stack.definition.graph]
        policies = {resource: resource.desired.deletion_policy for resource in removed}
        policies |= {resource: resource.desired.replace_policy for resource in stack.superseded}
        policies = {resource: _policy_for_undoing(resource) for resource in policies} if is_rollback else policies

        async def step(resource: Resource) -> bool:
            if resource not in policies:
                if resource.nested and resource.nested.status.endswith("CLEANUP_IN_PROGRESS"):
                    await self.clean_up(resource.nested)
            elif not await steps.delete(resource, policies[resource]):
                leftovers.append(resource.logical_id)
            return True

        await self._in_reverse(stack, step)
        stack.resources = {name: stack.resources[name] for name in stack.definition.graph if name in stack.resources}
        stack.previous, stack.superseded = None, []
        note = f"Update successful. One or more resources could not be deleted: [{', '.join(leftovers)}]."
        self.registry.set_status(stack, f"{prefix}_COMPLETE", note if leftovers else None)

    async def delete(
        self, stack: Stack, verb: str, is_undoing_creation: bool = False, retained: Collection[str] = ()
    ) -> str | None:
        steps = ResourceSteps(self.registry, stack, self)

        async def step(resource: Resource) -> bool:
            policy = _policy_for_undoing(resource) if is_undoing_creation else resource.desired.deletion_policy
            return await steps.delete(resource, "Retain" if resource.logical_id in retained else policy)

        failed = await self._in_reverse(stack, step)
        failure = f"The following resource(s) failed to delete: [{', '.join(failed)}]." if failed else None
        if not failed:
            stack.outputs, stack.output_imports = {}, frozenset()
        self.registry.set_status(stack, f"{verb}_FAILED" if failed else f"{verb}_COMPLETE", failure)
        return failure

    async def _in_reverse(self, stack: Stack, step: Callable[[Resource], Awaitable[bool]]) -> list[str]:
        """Visit each resource that is not deleted yet, superseded ones too, after all that need it."""
        by_name: dict[str, list[Resource]] = {}
        for resource in [*stack.superseded, *stack.resources.values()]:
            by_name.setdefault(resource.logical_id, []).append(resource)
        needed_by: dict[str, set[str]] = {name: set() for name in by_name}
        for name, resources in by_name.items():
            for other in {other for resource in resources for other in resource.desired.needs} & by_name.keys():
                needed_by[other].add(name)

        async def visit(name: str) -> bool:
            return all([await step(resource) for resource in by_name[name] if not resource.is_gone])

        return await self._tasks.walk(needed_by, visit, stop_at_failure=False)


def _policy_for_undoing(resource: Resource) -> str:
    return "Retain" if resource.desired.deletion_policy == "Retain" else "Delete"


class _NestedStack(Provider):
    """A child's rollback and clean-up wait for its parent's, so an update leaves it open."""

    takes_tags = True

    def __init__(self, engine: Engine, parent: Stack) -> None:
        self._engine, self._registry, self._parent = engine, engine.registry, parent

    def is_outdated(self, job: Job) -> bool:
        child = _child(job)
        if self._parent.status in _ROLLBACK_STATUSES:
            return bool(child.previous) or child.status == "UPDATE_ROLLBACK_FAILED"
        try:
            return not Plan(self._registry, child, self._define(job)).is_empty
        except (Refusal, ResourceError):
            return True

    async def create(self, job: Job) -> None:
        child = nesting.new_stack(self._registry, self._parent, job.resource.logical_id, job.desired)
        job.resource.nested, job.id = child, child.id
        self._registry.set_status(child, "CREATE_IN_PROGRESS", "User Initiated")
        failure = await self._engine.apply(child, "create")
        self._registry.set_status(child, "CREATE_FAILED" if failure else "CREATE_COMPLETE", failure)
        self._finish(job, "created", failure)

    async def update(self, job: Job) -> None:
        child, failure = _child(job), None
        child.token = self._parent.token
        if self._parent.status not in _ROLLBACK_STATUSES:
            definition = self._define(job)
            Plan(self._registry, child, definition)
            self._engine.adopt(child, definition)
            self._registry.set_status(child, "UPDATE_IN_PROGRESS", "User Initiated")
            failure = await self._engine.apply(child, "update")
            self._registry.set_status(
                child, "UPDATE_FAILED" if failure else "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS", failure
            )
        elif self.is_outdated(job):
            self._registry.set_status(child, "UPDATE_ROLLBACK_IN_PROGRESS")
            if not (failure := await self._engine.roll_back(child)):
                self._registry.set_status(child, "UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS")
        self._finish(job, "updated", failure)

    async def delete(self, job: Job) -> None:
        child = _child(job)
        if child.status != "DELETE_COMPLETE":
            self._registry.check_exports(child, {})
            self._registry.set_status(child, "DELETE_IN_PROGRESS", "User Initiated")
            self._finish(job, "deleted", await self._engine.delete(child, "DELETE", "ROLLBACK" in child.root.status))

    def _define(self, job: Job) -> Definition:
        return nesting.define(self._registry, self._parent, job.id, job.desired)

    def _finish(self, job: Job, done: str, failure: str | None) -> None:
        child = _child(job)
        if failure:
            cause = "" if child.first_failure in (None, failure) else f" {child.first_failure}"
            raise ResourceError(f"Embedded stack {child.id} was not successfully {done}: {failure}{cause}")
        job.resource.attributes = {f"Outputs.{name}": output.value for name, output in child.outputs.items()}


def _child(job: Job) -> Stack:
    assert job.resource.nested
    return job.resource.nested
