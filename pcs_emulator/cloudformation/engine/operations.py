"""Stack operations: create, update and delete, with their rollbacks and clean-ups."""

from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress

from pcs_emulator.cloudformation.account_client import acting_as
from pcs_emulator.cloudformation.engine import definitions
from pcs_emulator.cloudformation.engine.plan import Plan
from pcs_emulator.cloudformation.engine.registry import Registry
from pcs_emulator.cloudformation.engine.resource_steps import ResourceSteps
from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language.budget import Budget
from pcs_emulator.cloudformation.language.intrinsics import first_unknown
from pcs_emulator.cloudformation.providers.base import Provider
from pcs_emulator.cloudformation.records import Definition, Stack, StackOperation, StackResource
from pcs_emulator.cloudformation.tasks import Cancelled
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.log import report_fault

ROLLBACK_STATUSES = ("UPDATE_ROLLBACK_IN_PROGRESS", "UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS")
_EXPRESS_END = (
    "Stack operation completed using Express Mode. Resources may continue becoming available in the background."
)
_SKIPPED_END = (
    "One or more resources were skipped during UpdateRollback. These resources were not rolled back and may have "
    "drifted from the template. Run drift detection (DetectStackDrift) to review their current state before your "
    "next update."
)

Failure = Refusal | ResourceError


class Engine:
    """The `start_*` methods change the stack's status at once and leave the rest to the timeline."""

    def __init__(self, registry: Registry, nested_provider: Callable[["Engine", Stack], Provider]) -> None:
        self.registry = registry
        self._tasks = registry.client.tasks
        self._nested_provider = nested_provider

    def provider(self, parent: Stack) -> Provider:
        return self._nested_provider(self, parent)

    def start_create(self, stack: Stack, operation: StackOperation, plan: Plan) -> None:
        timeline, minutes = self.registry.client.timeline, stack.options.get("TimeoutInMinutes")
        timer = None
        if minutes:
            reason = "Stack creation time exceeded the specified timeout"
            timer = timeline.after(minutes * 60, lambda: self.interrupt(stack, reason), in_background=True)

        async def work() -> None:
            failure = await self._deploy(stack, plan, "CREATE")
            timeline.cancel(timer)
            if not failure:
                self._complete(stack, "CREATE_COMPLETE")
            elif stack.status == "DELETE_IN_PROGRESS":
                return
            elif operation.on_failure == "DO_NOTHING":
                self.registry.set_status(stack, "CREATE_FAILED", failure.message, failure.hint)
            else:
                verb = operation.on_failure
                reason = f"{failure.message.rstrip('. ')}. {verb.title()} requested by user."
                self.registry.set_status(stack, f"{verb}_IN_PROGRESS", reason, failure.hint)
                await self.delete(stack, verb, is_undoing_creation=True)

        self._start(stack, operation, "CREATE_IN_PROGRESS", work)

    def start_update(self, stack: Stack, operation: StackOperation, plan: Plan, definition: Definition) -> None:
        async def work() -> None:
            if not (failure := await self._deploy(stack, plan, "UPDATE")):
                await self.clean_up(stack)
            elif operation.on_failure == "DO_NOTHING" and not stack.interruption:
                self.registry.set_status(stack, "UPDATE_FAILED", failure.message, failure.hint)
            else:
                self.registry.set_status(stack, "UPDATE_ROLLBACK_IN_PROGRESS", failure.message, failure.hint)
                await self._finish_rollback(stack)

        self.adopt(stack, definition)
        self._start(stack, operation, "UPDATE_IN_PROGRESS", work)

    def start_rollback(self, stack: Stack, operation: StackOperation) -> None:
        """Of an operation that failed with its rollback disabled."""
        is_creation = stack.status == "CREATE_FAILED"

        async def work() -> None:
            await (
                self.delete(stack, "ROLLBACK", is_undoing_creation=True)
                if is_creation
                else self._finish_rollback(stack)
            )

        status = "ROLLBACK_IN_PROGRESS" if is_creation else "UPDATE_ROLLBACK_IN_PROGRESS"
        self._start(stack, operation, status, work, "User Initiated Rollback")

    def start_continued_rollback(
        self, stack: Stack, operation: StackOperation, skipped: list[tuple[Stack, StackResource]]
    ) -> None:
        async def work() -> None:
            for holder, resource in skipped:
                resource.attempted, resource.is_skipped = None, True
                self.registry.set_resource_status(
                    holder, resource, "UPDATE_COMPLETE", "Resource skipped during UpdateRollback"
                )
            await self._finish_rollback(stack, _SKIPPED_END if skipped else None)

        self._start(stack, operation, "UPDATE_ROLLBACK_IN_PROGRESS", work)

    def start_delete(self, stack: Stack, operation: StackOperation, retained: Collection[str] = ()) -> None:
        status_before, creation = stack.status, stack.task
        is_creating = status_before == "CREATE_IN_PROGRESS"

        async def work() -> None:
            if creation:
                await creation
            try:
                for member in stack.family():
                    self.registry.check_exports(member, {})
            except ResourceError as error:
                self.registry.note_failure(stack, error.message)
                self.registry.set_status(stack, "CREATE_FAILED" if is_creating else status_before, error.message)
            else:
                await self.delete(stack, "DELETE", retained=retained)

        self._start(stack, operation, "DELETE_IN_PROGRESS", work)
        if is_creating and creation:
            stack.interruption = "The stack was deleted while it was being created."
            creation.interrupt()

    def interrupt(self, stack: Stack, reason: str) -> None:
        if stack.task and stack.status in ("CREATE_IN_PROGRESS", "UPDATE_IN_PROGRESS"):
            stack.interruption = reason
            self.registry.note_failure(stack, reason)
            stack.task.interrupt()

    def _start(
        self,
        stack: Stack,
        operation: StackOperation,
        status: str,
        work: Callable[[], Awaitable[None]],
        reason: str = "User Initiated",
    ) -> None:
        async def run() -> None:
            try:
                await work()
            except Exception as error:
                self.registry.abandon(stack, report_fault(error))
            operation.ended, operation.has_failed = (
                self.registry.now,
                operation.has_failed or stack.status.endswith("FAILED"),
            )

        for member in stack.family():
            member.interruption = member.first_failure = None
            member.operation = operation
        operation.started, stack.root.budget = self.registry.now, Budget()
        self.registry.set_status(stack, status, reason)
        caller = self.registry.client.caller.in_role(stack.options.get("RoleARN"), "AWSCloudFormation")
        with acting_as(caller._replace(stack=stack.name)):
            stack.task = self._tasks.spawn(run)

    def _complete(self, stack: Stack, status: str, reason: str | None = None) -> None:
        self.registry.set_status(stack, status, reason or (_EXPRESS_END if stack.operation.is_express else None))

    def adopt(self, stack: Stack, definition: Definition) -> None:
        stack.previous = stack.previous or stack.definition  # After a failure that was left, the last good one.
        stack.definition, stack.updated = definition, self.registry.now
        for change_set in stack.change_sets.values():
            if change_set.execution_status == "AVAILABLE":
                change_set.execution_status = "OBSOLETE"

    async def _deploy(self, stack: Stack, plan: Plan, verb: str) -> Failure | None:
        known = [name for name, values in plan.values.items() if not first_unknown(values)]
        failure = (
            stack.definition.failure
            or plan.missing_import
            or self._validate(stack, plan, verb)
            or await self.apply(stack, known if stack.operation.validates else ())
            or await self._watch_alarms(stack)
        )
        if failure:
            stack.operation.has_failed = True
            self.registry.note_failure(stack, str(failure))
        return failure

    def _validate(self, stack: Stack, plan: Plan, verb: str) -> Failure | None:
        operation = stack.operation
        if not (operation.validates and plan.findings):
            return None
        operation.findings = plan.findings
        failure = ResourceError(
            f"Validation failed with {len(plan.findings)} error(s). Call DescribeEvents to retrieve the full list of "
            "issues with resource and property details, resolve each error, then retry the operation.",
            hint=" ".join(f"{found.path}: {found.reason.rstrip('.')}.{found.hint}" for found in plan.findings[:10]),
        )
        if operation.on_failure != "DO_NOTHING":
            self.registry.announce(stack, f"{verb}_FAILED", failure.message, failure.hint)
        return failure

    async def _watch_alarms(self, stack: Stack) -> Failure | None:
        """Rollback triggers are looked at when the resources are done, and again when the monitoring time ends."""
        configuration, client = stack.options.get("RollbackConfiguration", {}), self.registry.client
        arns = {trigger["Arn"] for trigger in configuration.get("RollbackTriggers", [])}
        for minutes in (0, configuration.get("MonitoringTimeInMinutes", 0)) if arns else ():
            with suppress(Cancelled):
                await self._tasks.sleep(client.duration(minutes * 60) if minutes else 0)
            if stack.interruption:
                return ResourceError(stack.interruption)
            reply = client.call("cloudwatch", "DescribeAlarms", {"StateValue": "ALARM"})
            if ringing := sorted(arns & {alarm["AlarmArn"] for alarm in reply.get("MetricAlarms", [])}):
                return ResourceError(f"The following CloudWatch Alarm(s) were in ALARM state: [{', '.join(ringing)}]")
        return None

    async def apply(self, stack: Stack, validated: Collection[str] = ()) -> Failure | None:
        """Bring resources and outputs into line with the definition."""
        steps, definition = ResourceSteps(self.registry, stack, self, validated), stack.definition
        is_new = {
            name: name not in stack.resources or stack.resources[name].status == "CREATE_FAILED"
            for name in definition.graph
        }

        async def step(name: str) -> bool:
            if name in stack.resources and stack.resources[name].is_skipped:
                return True
            return not stack.root.interruption and await steps.apply(name)

        # With the rollback disabled, what does not depend on a failure goes on.
        stops = stack.operation.on_failure != "DO_NOTHING" and stack.status not in ROLLBACK_STATUSES
        failed, was_cancelled = await self._tasks.walk(definition.graph, step, stop_at_failure=stops)
        if stack.root.interruption:
            return ResourceError(stack.root.interruption)
        removed = [] if failed else [r for r in stack.live_resources if r.logical_id not in definition.graph]
        failed += [resource.logical_id for resource in removed if not steps.is_permitted("Update:Delete", resource)]
        if failed or was_cancelled:
            by_verb = {
                "create": [n for n in failed if is_new.get(n)],
                "update": [n for n in failed if not is_new.get(n)],
            }
            return ResourceError(
                "".join(_failed_to(verb, names, stack) for verb, names in by_verb.items() if names) or "Cancelled"
            )
        return self._set_outputs(stack)

    def _set_outputs(self, stack: Stack) -> Failure | None:
        environment = definitions.StackEnvironment(self.registry, stack.resources)
        try:
            outputs = definitions.outputs(stack.definition, environment, stack.root.budget)
            self.registry.check_exports(stack, outputs)
        except (Refusal, ResourceError) as error:
            self.registry.note_failure(stack, str(error))
            return error
        stack.outputs, stack.output_imports = outputs, frozenset(environment.imports)
        return None

    async def _finish_rollback(self, stack: Stack, last_words: str | None = None) -> None:
        stack.interruption, stack.budget = None, Budget()
        if not await self.roll_back(stack):
            await self.clean_up(stack, last_words)

    async def roll_back(self, stack: Stack) -> Failure | None:
        """Return to the previous definition, leaving what the update made for the clean-up."""
        failure: Failure | None = None
        if stack.previous:
            stack.definition, stack.previous = stack.previous, None
            for position, old in reversed(list(enumerate(stack.superseded))):
                stack.superseded[position], stack.resources[old.logical_id] = stack.resources[old.logical_id], old
                old.status = "UPDATE_COMPLETE"
            # What failed goes first: a cluster cannot be updated while a group or queue of its own is broken.
            steps = ResourceSteps(self.registry, stack, self)
            broken = [r for r in stack.resources.values() if r.attempted and not r.nested]
            if stuck := [
                resource.logical_id for resource in broken if not await steps.update(resource, resource.desired)
            ]:
                failure = ResourceError(_failed_to("update", stuck, stack))
        if failure := failure or await self.apply(stack):
            self.registry.set_status(stack, "UPDATE_ROLLBACK_FAILED", failure.message, failure.hint)
        return failure

    async def clean_up(self, stack: Stack, last_words: str | None = None) -> None:
        """Delete what the definition no longer has. A failure here is reported but does not fail the update."""
        is_rollback = stack.status in ROLLBACK_STATUSES
        prefix = "UPDATE_ROLLBACK" if is_rollback else "UPDATE"
        if not stack.status.endswith("CLEANUP_IN_PROGRESS"):
            self.registry.set_status(stack, f"{prefix}_COMPLETE_CLEANUP_IN_PROGRESS")
        steps, leftovers = ResourceSteps(self.registry, stack, self), []
        removed = [resource for name, resource in stack.resources.items() if name not in stack.definition.graph]
        policies = {resource: resource.desired.deletion_policy for resource in removed}
        policies |= {resource: resource.desired.replace_policy for resource in stack.superseded}
        policies = (
            {resource: _policy_for_undoing(stack, resource) for resource in policies} if is_rollback else policies
        )

        async def step(resource: StackResource) -> bool:
            if resource not in policies:
                if resource.nested and resource.nested.status.endswith("CLEANUP_IN_PROGRESS"):
                    await self.clean_up(resource.nested)
            elif not await steps.delete(resource, policies[resource]):
                leftovers.append(resource.logical_id)
            return True

        await self._in_reverse(stack, step)
        stack.resources = {name: stack.resources[name] for name in stack.definition.graph if name in stack.resources}
        stack.previous, stack.superseded = None, []
        for resource in stack.resources.values():
            resource.is_skipped = False
        if leftovers:
            self.registry.set_status(
                stack,
                f"{prefix}_COMPLETE",
                "Update successful. One or more resources could not be deleted.",
                ", ".join(leftovers),
            )
        else:
            self._complete(stack, f"{prefix}_COMPLETE", last_words)

    async def delete(
        self, stack: Stack, verb: str, is_undoing_creation: bool = False, retained: Collection[str] = ()
    ) -> Failure | None:
        steps = ResourceSteps(self.registry, stack, self)

        async def step(resource: StackResource) -> bool:
            policy = _policy_for_undoing(stack, resource) if is_undoing_creation else resource.desired.deletion_policy
            return await steps.delete(resource, "Retain" if resource.logical_id in retained else policy)

        failed = await self._in_reverse(stack, step)
        if failed:
            self.registry.set_status(stack, f"{verb}_FAILED", reason := _failed_to("delete", failed, stack))
            return ResourceError(reason)
        stack.outputs, stack.output_imports = {}, frozenset()
        self._complete(stack, f"{verb}_COMPLETE")
        return None

    async def _in_reverse(self, stack: Stack, step: Callable[[StackResource], Awaitable[bool]]) -> list[str]:
        """Visit each resource that is not deleted yet, superseded ones too, after all that need it."""
        by_name: dict[str, list[StackResource]] = {}
        for resource in [*stack.superseded, *stack.resources.values()]:
            by_name.setdefault(resource.logical_id, []).append(resource)
        needed_by: dict[str, set[str]] = {name: set() for name in by_name}
        for name, resources in by_name.items():
            for other in {other for resource in resources for other in resource.desired.needs} & by_name.keys():
                needed_by[other].add(name)

        async def visit(name: str) -> bool:
            return all([await step(resource) for resource in by_name[name] if not resource.is_gone])

        return (await self._tasks.walk(needed_by, visit, stop_at_failure=False)).failed


def _policy_for_undoing(stack: Stack, resource: StackResource) -> str:
    is_kept = resource.desired.deletion_policy == "Retain" and not stack.operation.retains_except_on_create
    return "Retain" if is_kept else "Delete"


def _failed_to(verb: str, names: list[str], stack: Stack) -> str:
    mode = " via Express Mode" if stack.operation.is_express else ""
    return f"The following resource(s) failed to {verb}{mode}: [{', '.join(names)}]. "
