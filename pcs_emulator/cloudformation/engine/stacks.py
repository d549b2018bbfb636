"""Requests to create, update, roll back and delete stacks: what is refused, and what the engine is asked for."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from pcs_emulator.cloudformation.engine import definitions
from pcs_emulator.cloudformation.engine.nested_stacks import NestedStack
from pcs_emulator.cloudformation.engine.operations import Engine
from pcs_emulator.cloudformation.engine.plan import Plan
from pcs_emulator.cloudformation.engine.registry import Registry
from pcs_emulator.cloudformation.errors import NoUpdates, ValidationError, check_limits
from pcs_emulator.cloudformation.language.budget import Budget
from pcs_emulator.cloudformation.language.template import Template
from pcs_emulator.cloudformation.records import Definition, Members, Stack, StackOperation
from pcs_emulator.kernel.errors import Refusal

MAX_STACKS = 2000
NAME = "[a-zA-Z][-a-zA-Z0-9]*"
UPDATABLE = ("CREATE_COMPLETE", "UPDATE_COMPLETE", "UPDATE_ROLLBACK_COMPLETE")
LEFT_FAILED = ("CREATE_FAILED", "UPDATE_FAILED")


@dataclass(frozen=True)
class Submission:
    """What a caller gives for a stack. None stands for what the stack has now."""

    template: Template | None
    parameters: dict[str, str | None]
    tags: dict[str, str] | None
    capabilities: list[str]
    options: Members = field(default_factory=dict)
    allowed_types: list[str] | None = None


class Stacks:
    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self._engine = Engine(registry, NestedStack)

    def create(self, name: str, submission: Submission, operation: StackOperation) -> Stack:
        stack = self.new_stack(name, submission)
        plan = self.plan(stack, stack.definition, submission.allowed_types)
        self.registry.live[name] = stack
        self.start(plan, submission.options, operation)
        return stack

    def update(self, stack: Stack, submission: Submission, operation: StackOperation) -> None:
        check_updatable(stack, UPDATABLE + LEFT_FAILED if operation.on_failure == "DO_NOTHING" else UPDATABLE)
        plan = self.plan(stack, self.define(stack, submission), submission.allowed_types)
        topics = stack.options.get("NotificationARNs", [])
        keeps_topics = submission.options.get("NotificationARNs", topics) == topics
        if plan.is_empty and keeps_topics and stack.status not in LEFT_FAILED:
            raise NoUpdates
        self.start(plan, submission.options, operation)

    def start(self, plan: Plan, options: Members, operation: StackOperation) -> None:
        plan.stack.options.update(options, DisableRollback=operation.on_failure == "DO_NOTHING")
        if plan.stack.status == "REVIEW_IN_PROGRESS":
            self._engine.start_create(plan, operation)
        else:
            self._engine.start_update(plan, operation)

    def delete(
        self,
        stack: Stack,
        operation: StackOperation,
        called: str = "",
        retained: tuple[str, ...] = (),
        options: Members | None = None,
    ) -> None:
        """`called` is how the request named the stack."""
        if stack.status in ("DELETE_IN_PROGRESS", "DELETE_COMPLETE"):
            return
        options = options or {}
        force = options.get("DeletionMode") == "FORCE_DELETE_STACK"
        _check_deletable(stack, called or stack.name, retained, force)
        if force:
            retained += tuple(name for name, resource in stack.resources.items() if resource.status == "DELETE_FAILED")
        stack.options |= options
        self._engine.start_delete(stack, operation, retained)

    def cancel_update(self, stack: Stack, token: str | None) -> None:
        _check_callable(stack, "CancelUpdateStack", ("UPDATE_IN_PROGRESS",))
        if token:
            stack.operation = StackOperation("ROLLBACK", token, started=self.registry.time_for(stack), has_failed=True)
        self._engine.interrupt(stack, "User Initiated")
        self.registry.set_status(stack, "UPDATE_ROLLBACK_IN_PROGRESS", "User Initiated")

    def roll_back(self, stack: Stack, operation: StackOperation, options: Members) -> None:
        _check_callable(stack, "RollbackStack", LEFT_FAILED)
        stack.options |= options
        self._engine.start_rollback(stack, operation)

    def continue_rollback(
        self, stack: Stack, operation: StackOperation, options: Members, to_skip: list[str], force: bool
    ) -> None:
        _check_callable(stack, "RollbackUpdatedStack", ("UPDATE_ROLLBACK_FAILED",))
        stuck = []
        skipped = []
        for member in stack.family():
            for resource in member.live_resources:
                if resource.status == "UPDATE_FAILED":
                    name = resource.logical_id if member is stack else f"{member.name}.{resource.logical_id}"
                    stuck.append(name)
                    if name in to_skip or (force and not resource.nested):
                        skipped.append((member, resource))
        if unknown := [name for name in to_skip if name not in stuck]:
            hint = f"These can be skipped: {', '.join(stuck) or 'none'}."
            raise ValidationError(f"ResourcesToSkip must be in the UPDATE_FAILED state: [{', '.join(unknown)}]", hint)
        stack.options |= options
        self._engine.start_continued_rollback(stack, operation, skipped)

    def plan(self, stack: Stack, definition: Definition, allowed_types: list[str] | None) -> Plan:
        plan = Plan(self.registry, stack, definition)
        for change in plan.changes.values():
            if allowed_types and not any(fnmatchcase(change.type, pattern) for pattern in allowed_types):
                limit = f"parameter ResourceTypes [{', '.join(allowed_types)}]"
                raise ValidationError(f"Resource type {change.type} is not allowed by {limit}")
        return plan

    def new_stack(self, name: str, submission: Submission) -> Stack:
        check_limits(name, {"max": 128, "pattern": NAME}, "stackName")
        if name in self.registry.live:
            raise Refusal("AlreadyExistsException", f"Stack [{name}] already exists")
        if len(self.registry.live) >= MAX_STACKS:
            raise Refusal("LimitExceededException", "Limit for stack has been exceeded", hint=f"It is {MAX_STACKS}.")
        stack_id = self.registry.new_id("stack", name)
        return Stack(stack_id, name, self.registry.now, self._bind(stack_id, submission, None, {}))

    def define(self, stack: Stack, submission: Submission) -> Definition:
        stack.budget = Budget()
        current = None if stack.status == "REVIEW_IN_PROGRESS" else stack.definition
        return self._bind(stack.id, submission, current, stack.options)

    def _bind(self, stack_id: str, submission: Submission, current: Definition | None, options: Members) -> Definition:
        template = submission.template or (current and current.template)
        if not template:
            raise ValidationError("Either Template URL or Template Body must be specified.")
        previous = current.given if current else {}
        for name, value in submission.parameters.items():
            if value is None and name not in previous:
                words = "Cannot specify usePreviousValue as true for a parameter key not in the previous template"
                raise ValidationError(f"Invalid input for parameter key {name}. {words}")
        given = {name: previous[name] if value is None else value for name, value in submission.parameters.items()}
        tags = submission.tags
        if tags is None:
            tags = current.tags if current else {}
        if any(key.lower().startswith("aws:") for key in tags):
            raise ValidationError("aws: prefixed tag key names are not allowed for external use.")
        topics = (options | submission.options).get("NotificationARNs")
        capabilities = submission.capabilities
        return definitions.define(self.registry, stack_id, template, given, tags, capabilities, Budget(), topics)


def check_updatable(stack: Stack, allowed: tuple[str, ...]) -> None:
    if stack.status not in allowed or (stack.parent and stack.root.status.endswith("IN_PROGRESS")):
        raise ValidationError(f"Stack:{stack.id} is in {stack.status} state and can not be updated.")


def _check_deletable(stack: Stack, called: str, retained: tuple[str, ...], force: bool) -> None:
    root = stack.root
    if root.options.get("EnableTerminationProtection"):
        raise ValidationError(f"Stack [{called}] cannot be deleted while TerminationProtection is enabled")
    may_be_busy = root is stack and root.status in ("REVIEW_IN_PROGRESS", "CREATE_IN_PROGRESS")
    if root.status.endswith("IN_PROGRESS") and not may_be_busy:
        raise ValidationError(f"Stack [{stack.id}] cannot be deleted while in status {root.status}")
    if (retained or force) and stack.status != "DELETE_FAILED":
        forcing = "You can activate DeletionMode FORCE_DELETE_STACK in a delete stack operation"
        what = forcing if force else "When you delete a stack, specify which resources to retain"
        rule = f"{what} only when the stack is in the DELETE_FAILED state."
        raise ValidationError(f"Invalid operation on stack [{stack.id}]. {rule}")
    if unknown := [name for name in retained if name not in stack.resources or stack.resources[name].is_gone]:
        raise ValidationError(
            "The specified resources to retain must be in a valid state. "
            "Do not specify resources that are in the DELETE_COMPLETE state.",
            f"These are not: {', '.join(unknown)}.",
        )


def _check_callable(stack: Stack, action: str, allowed: tuple[str, ...]) -> None:
    if stack.status not in allowed or (stack.parent and stack.root.status not in UPDATABLE):
        hint = f"The stack is {stack.status}, but must be {' or '.join(allowed)}, and a nested one follows its root."
        raise ValidationError(f"{action} cannot be called from current stack status", hint)
