"""Stack operations: create, update and delete, with their rollbacks and clean-ups."""

from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from functools import partial

from pcs_emulator.cloudformation.account_client import acting_as
from pcs_emulator.cloudformation.engine import definitions
from pcs_emulator.cloudformation.engine.plan import Plan
from pcs_emulator.cloudformation.engine.registry import Registry
from pcs_emulator.cloudformation.engine.resource_steps import ResourceSteps
from pcs_emulator.cloudformation.errors import ResourceError, Setback
from pcs_emulator.cloudformation.language.budget import Budget
from pcs_emulator.cloudformation.language.intrinsics import first_unknown
from pcs_emulator.cloudformation.providers.base import Provider
from pcs_emulator.cloudformation.records import Finding, Stack, StackOperation, StackResource
from pcs_emulator.cloudformation.tasks import Cancelled, Routine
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


class Engine:
    """The `start_*` methods change the stack's status at once and leave the rest to the timeline."""

    def __init__(self, registry: Registry, nested_provider: Callable[["Engine", Stack], Provider]) -> None:
        self.registry = registry
        self._client = registry.client
        self._tasks = self._client.tasks
        self._timeline = self._client.timeline
        self._nested_provider = nested_provider

    def start_create(self, plan: Plan, operation: StackOperation) -> None:
        stack = plan.stack
        stack.definition = plan.definition
        timer = None
        if minutes := stack.options.get("TimeoutInMinutes"):
            time_out = partial(self.interrupt, stack, "Stack creation time exceeded the specified timeout")
            timer = self._timeline.after(minutes * 60, time_out, in_background=True)

        async def work() -> None:
            failure = await self._deploy(plan, "CREATE")
            self._timeline.cancel(timer)
            if not failure:
                self._complete(stack, "CREATE_COMPLETE")
            elif stack.status == "DELETE_IN_PROGRESS":
                return
            elif operation.on_failure == "DO_NOTHING":
                self.registry.set_status(stack, "CREATE_FAILED", failure.message, failure.hint)
            else:
                verb = operation.on_failure
                reason = f"{failure.message.removesuffix('. ')}. {verb.title()} requested by user."
                self.registry.set_status(stack, f"{verb}_IN_PROGRESS", reason, failure.hint)
                await self.delete(stack, verb, is_undoing_creation=True)

        self._start(stack, operation, "CREATE", work)

    def start_update(self, plan: Plan, operation: StackOperation) -> None:
        stack = plan.stack

        async def work() -> None:
            if not (failure := await self._deploy(plan, "UPDATE")):
                await self._clean_up(stack)
            elif operation.on_failure == "DO_NOTHING" and not stack.interruption:
                self.registry.set_status(stack, "UPDATE_FAILED", failure.message, failure.hint)
            else:
                if stack.status == "UPDATE_IN_PROGRESS":  # One that was cancelled has turned back already.
                    self.registry.set_status(stack, "UPDATE_ROLLBACK_IN_PROGRESS", failure.message, failure.hint)
                await self._finish_rollback(stack)

        self.adopt(plan)
        self._start(stack, operation, "UPDATE", work)

    def start_rollback(self, stack: Stack, operation: StackOperation) -> None:
        """Of an operation that failed with its rollback disabled."""
        reason = "User Initiated Rollback"
        if stack.status == "CREATE_FAILED":
            undo_creation = partial(self.delete, stack, "ROLLBACK", is_undoing_creation=True)
            self._start(stack, operation, "ROLLBACK", undo_creation, reason)
        else:
            self._start(stack, operation, "UPDATE_ROLLBACK", partial(self._finish_rollback, stack), reason)

    def start_continued_rollback(
        self, stack: Stack, operation: StackOperation, skipped: list[tuple[Stack, StackResource]]
    ) -> None:
        async def work() -> None:
            for holder, resource in skipped:
                resource.attempted = None
                resource.is_skipped = True
                reason = "Resource skipped during UpdateRollback"
                self.registry.set_resource_status(holder, resource, "UPDATE_COMPLETE", reason)
            await self._finish_rollback(stack, _SKIPPED_END if skipped else None)

        self._start(stack, operation, "UPDATE_ROLLBACK", work)

    def start_delete(self, stack: Stack, operation: StackOperation, retained: Collection[str]) -> None:
        earlier_task = stack.task
        is_creating = stack.status == "CREATE_IN_PROGRESS"
        status_if_refused = "CREATE_FAILED" if is_creating else stack.status

        async def work() -> None:
            if earlier_task:
                await earlier_task
            try:
                for member in stack.family():
                    self.registry.check_exports(member, {})
            except ResourceError as error:
                self.registry.note_failure(stack, error.message)
                self.registry.set_status(stack, status_if_refused, error.message)
            else:
                await self.delete(stack, "DELETE", retained=retained)

        self._start(stack, operation, "DELETE", work)
        if is_creating and earlier_task:
            stack.interruption = "The stack was deleted while it was being created."
            earlier_task.interrupt()

    def interrupt(self, stack: Stack, reason: str) -> None:
        if stack.task and stack.status in ("CREATE_IN_PROGRESS", "UPDATE_IN_PROGRESS"):
            stack.interruption = reason
            self.registry.note_failure(stack, reason)
            stack.task.interrupt()

    def _start(self, stack: Stack, operation: StackOperation, verb: str, work: Routine, reason: str = "") -> None:
        async def run() -> None:
            try:
                await work()
            except Exception as error:
                self.registry.abandon(stack, report_fault(error))
            operation.ended = self.registry.time_for(stack)
            operation.has_failed |= stack.status.endswith("FAILED")

        for member in stack.family():
            member.interruption = None
            member.first_failure = None
            member.operation = operation
        operation.started = self.registry.time_for(stack)
        stack.root.budget = Budget()
        self.registry.set_status(stack, f"{verb}_IN_PROGRESS", reason or "User Initiated")
        caller = self._client.caller.in_role(stack.options.get("RoleARN"), "AWSCloudFormation")
        with acting_as(caller._replace(stack=stack.name)):
            stack.task = self._tasks.spawn(run)

    def _complete(self, stack: Stack, status: str, reason: str | None = None) -> None:
        self.registry.set_status(stack, status, reason or (_EXPRESS_END if stack.operation.is_express else None))

    def _steps(self, stack: Stack, validated: Collection[str] = ()) -> ResourceSteps:
        return ResourceSteps(self.registry, stack, self._nested_provider(self, stack), validated)

    def adopt(self, plan: Plan) -> None:
        stack = plan.stack
        stack.previous = stack.previous or stack.definition  # After a failure that was left, the last good one.
        stack.definition = plan.definition
        stack.updated = self.registry.time_for(stack)
        for change_set in stack.change_sets.values():
            if change_set.execution_status == "AVAILABLE":
                change_set.execution_status = "OBSOLETE"

    async def _deploy(self, plan: Plan, verb: str) -> Setback | None:
        stack = plan.stack
        known = [name for name, values in plan.values.items() if not first_unknown(values)]
        failure: Setback | None = stack.definition.failure or plan.missing_import or self._validate(plan, verb)
        failure = failure or await self.apply(stack, known if stack.operation.validates else ())
        failure = failure or await self._watch_alarms(stack)
        if failure:
            stack.operation.has_failed = True
            self.registry.note_failure(stack, str(failure))
        return failure

    def _validate(self, plan: Plan, verb: str) -> Setback | None:
        operation = plan.stack.operation
        if not (operation.validates and plan.findings):
            return None
        operation.findings = plan.findings
        failure = ResourceError(
            f"Validation failed with {len(plan.findings)} error(s). Call DescribeEvents to retrieve the full list of "
            "issues with resource and property details, resolve each error, then retry the operation.",
            hint=" ".join(map(_described, plan.findings[:10])),
        )
        if operation.on_failure != "DO_NOTHING":
            self.registry.announce(plan.stack, f"{verb}_FAILED", failure.message, failure.hint)
        return failure

    async def _watch_alarms(self, stack: Stack) -> Setback | None:
        """Rollback triggers are looked at when the resources are done, and again when the monitoring time ends."""
        configuration = stack.options.get("RollbackConfiguration", {})
        arns = {trigger["Arn"] for trigger in configuration.get("RollbackTriggers", [])}
        if not arns:
            return None
        for minutes in (0, configuration.get("MonitoringTimeInMinutes", 0)):
            with suppress(Cancelled):
                await self._tasks.sleep(self._client.duration(minutes * 60) if minutes else 0)
            if stack.interruption:
                return ResourceError(stack.interruption)
            reply = self._client.call("cloudwatch", "DescribeAlarms", {"StateValue": "ALARM"})
            if ringing := sorted(arns & {alarm["AlarmArn"] for alarm in reply.get("MetricAlarms", [])}):
                return ResourceError(f"The following CloudWatch Alarm(s) were in ALARM state: [{', '.join(ringing)}]")
        return None

    async def apply(self, stack: Stack, validated: Collection[str] = ()) -> Setback | None:
        """Bring resources and outputs into line with the definition."""
        steps = self._steps(stack, validated)
        graph = stack.definition.graph
        new = graph.keys() - {name for name, resource in stack.resources.items() if resource.status != "CREATE_FAILED"}

        async def step(name: str) -> bool:
            if name in stack.resources and stack.resources[name].is_skipped:
                return True
            return not stack.root.interruption and await steps.apply(name)

        # With the rollback disabled, what does not depend on a failure goes on.
        stops = stack.operation.on_failure != "DO_NOTHING" and stack.status not in ROLLBACK_STATUSES
        failed, was_cancelled = await self._tasks.walk(graph, step, stop_at_failure=stops)
        if stack.root.interruption:
            return ResourceError(stack.root.interruption)
        if not failed:
            removed = [resource for resource in stack.live_resources if resource.logical_id not in graph]
            failed = [resource.logical_id for resource in removed if not steps.is_permitted("Update:Delete", resource)]
        if failed or was_cancelled:
            creations = _failed_to("create", [name for name in failed if name in new], stack)
            updates = _failed_to("update", [name for name in failed if name not in new], stack)
            return ResourceError(creations + updates if failed else "Cancelled")
        return self._set_outputs(stack)

    def _set_outputs(self, stack: Stack) -> Setback | None:
        environment = definitions.StackEnvironment(self.registry, stack.resources)
        try:
            outputs = definitions.outputs(stack.definition, environment, stack.root.budget)
            self.registry.check_exports(stack, outputs)
        except (Refusal, ResourceError) as error:
            self.registry.note_failure(stack, str(error))
            return error
        stack.outputs = outputs
        stack.output_imports = frozenset(environment.imports)
        return None

    async def _finish_rollback(self, stack: Stack, last_words: str | None = None) -> None:
        stack.interruption = None
        stack.budget = Budget()
        if not await self.roll_back(stack):
            await self._clean_up(stack, last_words)

    async def roll_back(self, stack: Stack) -> Setback | None:
        """Return to the previous definition, leaving what the update made for the clean-up."""
        stuck = []
        if stack.previous:
            stack.definition = stack.previous
            stack.previous = None
            for position, old in reversed(list(enumerate(stack.superseded))):
                stack.superseded[position] = stack.resources[old.logical_id]
                stack.resources[old.logical_id] = old
                old.status = "UPDATE_COMPLETE"
            # What failed goes first: a cluster cannot be updated while a group or queue of its own is broken.
            steps = self._steps(stack)
            broken = [resource for resource in stack.resources.values() if resource.attempted and not resource.nested]
            stuck = [resource.logical_id for resource in broken if not await steps.update(resource, resource.desired)]
        failure = ResourceError(_failed_to("update", stuck, stack)) if stuck else await self.apply(stack)
        if failure:
            self.registry.set_status(stack, "UPDATE_ROLLBACK_FAILED", failure.message, failure.hint)
        return failure

    async def _clean_up(self, stack: Stack, last_words: str | None = None) -> None:
        """Delete what the definition no longer has. A failure here is reported but does not fail the update."""
        is_rollback = stack.status in ROLLBACK_STATUSES
        complete = "UPDATE_ROLLBACK_COMPLETE" if is_rollback else "UPDATE_COMPLETE"
        if not stack.status.endswith("CLEANUP_IN_PROGRESS"):
            self.registry.set_status(stack, f"{complete}_CLEANUP_IN_PROGRESS")
        steps = self._steps(stack)
        leftovers = []
        removed = [resource for name, resource in stack.resources.items() if name not in stack.definition.graph]
        policies = {resource: resource.desired.deletion_policy for resource in removed}
        policies |= {resource: resource.desired.replace_policy for resource in stack.superseded}
        if is_rollback:
            policies = {resource: _policy_for_undoing(stack, resource) for resource in policies}

        async def step(resource: StackResource) -> bool:
            if resource not in policies:
                if resource.nested and resource.nested.status.endswith("CLEANUP_IN_PROGRESS"):
                    await self._clean_up(resource.nested)
            elif not await steps.delete(resource, policies[resource]):
                leftovers.append(resource.logical_id)
            return True

        await self._in_reverse(stack, step)
        stack.resources = {name: stack.resources[name] for name in stack.definition.graph if name in stack.resources}
        stack.previous = None
        stack.superseded = []
        for resource in stack.resources.values():
            resource.is_skipped = False
        if leftovers:
            reason = "Update successful. One or more resources could not be deleted."
            self.registry.set_status(stack, complete, reason, hint=", ".join(leftovers))
        else:
            self._complete(stack, complete, last_words)

    async def delete(
        self, stack: Stack, verb: str, is_undoing_creation: bool = False, retained: Collection[str] = ()
    ) -> Setback | None:
        steps = self._steps(stack)

        async def step(resource: StackResource) -> bool:
            policy = _policy_for_undoing(stack, resource) if is_undoing_creation else resource.desired.deletion_policy
            return await steps.delete(resource, "Retain" if resource.logical_id in retained else policy)

        if failed := await self._in_reverse(stack, step):
            reason = _failed_to("delete", failed, stack)
            self.registry.set_status(stack, f"{verb}_FAILED", reason)
            return ResourceError(reason)
        stack.outputs = {}
        stack.output_imports = frozenset()
        self._complete(stack, f"{verb}_COMPLETE")
        return None

    async def _in_reverse(self, stack: Stack, step: Callable[[StackResource], Awaitable[bool]]) -> list[str]:
        """Visit each resource that is not deleted yet, superseded ones too, after all that need it."""
        by_name: dict[str, list[StackResource]] = {}
        needed_by: dict[str, set[str]] = {}
        for resource in [*stack.superseded, *stack.resources.values()]:
            by_name.setdefault(resource.logical_id, []).append(resource)
            for needed in resource.desired.needs:
                needed_by.setdefault(needed, set()).add(resource.logical_id)

        async def visit(name: str) -> bool:
            return all([await step(resource) for resource in by_name[name] if not resource.is_gone])

        graph = {name: needed_by.get(name, set()) for name in by_name}
        walked = await self._tasks.walk(graph, visit, stop_at_failure=False)
        return walked.failed


def _described(finding: Finding) -> str:
    return f"{finding.path}: {finding.reason.rstrip('.')}. {finding.hint.strip()}".rstrip()


def _policy_for_undoing(stack: Stack, resource: StackResource) -> str:
    is_kept = resource.desired.deletion_policy == "Retain" and not stack.operation.retains_except_on_create
    return "Retain" if is_kept else "Delete"


def _failed_to(verb: str, names: list[str], stack: Stack) -> str:
    mode = " via Express Mode" if stack.operation.is_express else ""
    return f"The following resource(s) failed to {verb}{mode}: [{', '.join(names)}]. " if names else ""
