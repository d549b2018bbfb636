"""Requests to create, update and delete stacks: what is refused at once, and what the engine is then asked for."""

import dataclasses
import re
from dataclasses import dataclass, field
from typing import Any

from pcs_emulator.cloudformation import definitions
from pcs_emulator.cloudformation.engine import Engine
from pcs_emulator.cloudformation.errors import NoUpdates, ValidationError
from pcs_emulator.cloudformation.language.budget import Budget
from pcs_emulator.cloudformation.language.template import Template
from pcs_emulator.cloudformation.plan import Plan
from pcs_emulator.cloudformation.records import ChangeSet, Definition, Stack
from pcs_emulator.cloudformation.registry import Registry
from pcs_emulator.wire import Refusal

MAX_CHANGE_SETS = 1000
_NO_CHANGES = "The submitted information didn't contain changes. Submit different information to create a change set."
_UPDATABLE = ("CREATE_COMPLETE", "UPDATE_COMPLETE", "UPDATE_ROLLBACK_COMPLETE")
_LEFT_FAILED = ("CREATE_FAILED", "UPDATE_FAILED")
_NAME = "[a-zA-Z][-a-zA-Z0-9]*"


@dataclass(frozen=True)
class Submission:
    """What a caller gives for a stack. None stands for what the stack has now."""

    template: Template | None
    parameters: dict[str, str | None]
    tags: dict[str, str] | None
    capabilities: list[str]
    options: dict[str, Any] = field(default_factory=dict)


class Stacks:
    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.engine = Engine(registry)

    def create(self, name: str, submission: Submission, on_failure: str, token: str | None = None) -> Stack:
        stack = self._new_stack(name, submission)
        Plan(self.registry, stack, stack.definition)
        stack.token, self.registry.live[name] = token, stack
        self._start_create(stack, on_failure)
        return stack

    def update(self, stack: Stack, submission: Submission, roll_back: bool, token: str | None = None) -> None:
        _check_status(stack, _UPDATABLE if roll_back else _UPDATABLE + _LEFT_FAILED, "can not be updated")
        definition = self._define(stack, submission)
        if Plan(self.registry, stack, definition).is_empty and stack.status not in _LEFT_FAILED:
            raise NoUpdates
        stack.token = token
        stack.options |= submission.options | {"DisableRollback": not roll_back}
        self.engine.start_update(stack, definition, roll_back)

    def delete(self, stack: Stack, retained: list[str], force: bool = False, token: str | None = None) -> None:
        if stack.status in ("DELETE_IN_PROGRESS", "DELETE_COMPLETE"):
            return
        if stack.root.options.get("EnableTerminationProtection"):
            raise ValidationError(f"Stack [{stack.name}] cannot be deleted while TerminationProtection is enabled")
        root = stack.root
        may_be_busy = ("REVIEW_IN_PROGRESS", "CREATE_IN_PROGRESS") if root is stack else ()
        if root.status.endswith("IN_PROGRESS") and root.status not in may_be_busy:
            raise ValidationError(f"Stack [{stack.name}] cannot be deleted while in status {root.status}")
        if (retained or force) and stack.status != "DELETE_FAILED":
            raise ValidationError(
                f"Invalid operation on stack [{stack.id}]. When you delete a stack, specify which resources to retain "
                "only when the stack is in the DELETE_FAILED state."
            )
        if unknown := [name for name in retained if name not in stack.resources]:
            raise ValidationError(f"The specified resources to retain must be in the stack: [{', '.join(unknown)}].")
        forced = [name for name, resource in stack.resources.items() if force and resource.status == "DELETE_FAILED"]
        stack.token = token
        self.engine.start_delete(stack, retained + forced)

    def cancel_update(self, stack: Stack) -> None:
        _check_status(stack, ("UPDATE_IN_PROGRESS",), "has no update to cancel")
        stack.root.interruption = "User Initiated"

    def continue_rollback(self, stack: Stack, skipped: list[str]) -> None:
        _check_status(stack, ("UPDATE_ROLLBACK_FAILED",), "has no rollback to continue")
        self.engine.start_continued_rollback(stack, skipped)

    def create_change_set(
        self,
        stack_name: str,
        name: str,
        submission: Submission,
        creates: bool,
        description: str | None,
        on_failure: str | None,
    ) -> tuple[Stack, ChangeSet]:
        _check_name("changeSetName", name)
        stack = self.registry.get(stack_name)
        if not stack and not creates:
            raise ValidationError(f"Stack [{stack_name}] does not exist")
        if stack and creates and stack.status != "REVIEW_IN_PROGRESS":
            raise ValidationError(
                f"Stack [{stack_name}] already exists and cannot be created again with the changeSet [{name}]."
            )
        if stack and not creates:
            _check_status(stack, _UPDATABLE + _LEFT_FAILED, "can not be updated")
        definition = self._define(stack, submission) if stack else None
        stack = stack or self._new_stack(stack_name, submission)
        # The AWS CLI names change sets by the second, and here two deployments can fit into one.
        if name in stack.change_sets and stack.change_sets[name].execution_status == "AVAILABLE":
            raise Refusal("AlreadyExistsException", f"ChangeSet [{name}] already exists")
        if len(stack.change_sets) >= MAX_CHANGE_SETS:
            raise Refusal("LimitExceededException", f"A stack may have at most {MAX_CHANGE_SETS} change sets.")
        plan = Plan(self.registry, stack, definition or stack.definition)
        is_empty = plan.is_empty and stack.status in _UPDATABLE

        if not definition:
            self.registry.live[stack.name] = stack
            self.registry.set_status(stack, "REVIEW_IN_PROGRESS", "User Initiated")
        change_set = stack.change_sets[name] = ChangeSet(
            id=self.registry.new_id("changeSet", name),
            name=name,
            description=description,
            definition=definition or stack.definition,
            changes=[{"Type": "Resource", "ResourceChange": change.members()} for change in plan.changes.values()],
            created=self.registry.now,
            failure=_NO_CHANGES if is_empty else None,
            execution_status="UNAVAILABLE" if is_empty else "AVAILABLE",
            on_failure=on_failure,
        )
        return stack, change_set

    def execute(self, stack: Stack, change_set: ChangeSet, roll_back: bool, token: str | None) -> None:
        if change_set.execution_status != "AVAILABLE":
            raise Refusal(
                "InvalidChangeSetStatus",
                f"ChangeSet [{change_set.id}] cannot be executed in its current execution status of "
                f"[{change_set.execution_status}]",
            )
        _check_status(stack, (*_UPDATABLE, *_LEFT_FAILED, "REVIEW_IN_PROGRESS"), "can not be updated")
        on_failure = change_set.on_failure or ("ROLLBACK" if roll_back else "DO_NOTHING")
        change_set.execution_status, stack.token = "EXECUTE_IN_PROGRESS", token
        stack.change_sets = {change_set.name: change_set}
        stack.options["ChangeSetId"] = change_set.id
        if stack.status == "REVIEW_IN_PROGRESS":
            stack.definition, stack.updated = change_set.definition, self.registry.now
            self._start_create(stack, on_failure)
        else:
            self.engine.start_update(stack, change_set.definition, on_failure != "DO_NOTHING")

        def finish() -> None:
            change_set.execution_status = "EXECUTE_COMPLETE" if stack.status in _UPDATABLE[:2] else "EXECUTE_FAILED"

        assert stack.operation
        stack.operation.waiters.append(finish)

    def _start_create(self, stack: Stack, on_failure: str) -> None:
        stack.options["DisableRollback"] = on_failure == "DO_NOTHING"
        self.engine.start_create(stack, on_failure, stack.options.get("TimeoutInMinutes"))

    def _new_stack(self, name: str, submission: Submission) -> Stack:
        _check_name("stackName", name)
        if name in self.registry.live:
            raise Refusal("AlreadyExistsException", f"Stack [{name}] already exists")
        stack_id = self.registry.new_id("stack", name)
        return Stack(
            stack_id, name, self.registry.now, self._bind(stack_id, submission, {}), options=dict(submission.options)
        )

    def _define(self, stack: Stack, submission: Submission) -> Definition:
        current, stack.budget = stack.definition, Budget()
        completed = dataclasses.replace(
            submission,
            template=submission.template or current.template,
            tags=current.tags if submission.tags is None else submission.tags,
            options=stack.options | submission.options,
        )
        return self._bind(stack.id, completed, current.given)

    def _bind(self, stack_id: str, submission: Submission, previous: dict[str, str]) -> Definition:
        if not submission.template:
            raise ValidationError("Either Template URL or Template Body must be specified.")
        for name, value in submission.parameters.items():
            if value is None and name not in previous:
                raise ValidationError(f"Invalid input for parameter key {name}. It has no previous value to use.")
        given = {name: previous[name] if value is None else value for name, value in submission.parameters.items()}
        return definitions.define(
            self.registry,
            stack_id,
            submission.template,
            given,
            submission.tags or {},
            submission.capabilities,
            Budget(),
            submission.options.get("NotificationARNs"),
        )


def _check_name(member: str, name: str) -> None:
    if len(name) > 128 or not re.fullmatch(_NAME, name):
        raise ValidationError(
            f"1 validation error detected: Value '{name:.200}' at '{member}' failed to satisfy constraint: "
            f"Member must have at most 128 characters and satisfy regular expression pattern: {_NAME}"
        )


def _check_status(stack: Stack, allowed: tuple[str, ...], consequence: str) -> None:
    if stack.status not in allowed or (stack.parent and stack.root.status.endswith("IN_PROGRESS")):
        raise ValidationError(f"Stack:{stack.id} is in {stack.status} state and {consequence}.")
