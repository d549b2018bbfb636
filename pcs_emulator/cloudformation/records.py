"""What is stored about stacks."""

import json
from collections import deque
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pcs_emulator.cloudformation.errors import ValidationError
from pcs_emulator.cloudformation.language.budget import Budget
from pcs_emulator.cloudformation.language.intrinsics import Environment, Evaluator
from pcs_emulator.cloudformation.language.parameters import is_hidden
from pcs_emulator.cloudformation.language.references import Graph
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.language.template import Template
from pcs_emulator.cloudformation.signals import Signals
from pcs_emulator.cloudformation.tasks import Task
from pcs_emulator.kernel.wire import request_id

_SHORTEST_SECRET = 4  # A shorter value would be found in unrelated words.
MAX_EVENTS = 10_000
STACK_TYPE = "AWS::CloudFormation::Stack"

Members = dict[str, Any]  # Of a request or a reply, in the API's names.


@dataclass(frozen=True)
class Definition:
    """A template with everything that it was given."""

    template: Template
    document: dict[str, Any]  # With loops and includes expanded.
    given: dict[str, str]
    values: dict[str, Any]  # What Ref gives, pseudo parameters included.
    graph: Graph
    tags: dict[str, str]
    capabilities: list[str]
    conditions: dict[str, bool]
    failure: ValidationError | None = None  # A broken rule or transform, which fails the operation and not the request.

    def masked(self, text: str) -> str:
        """Without the values of NoEcho parameters."""
        for name, declaration in self.template.parameters.items():
            secret = self.given.get(name, "")
            if is_hidden(declaration) and len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "****").replace(json.dumps(secret)[1:-1], "****")
        return text

    def evaluator(self, environment: Environment, budget: Budget) -> Evaluator:
        return Evaluator(self.document, self.values, environment, budget, self.conditions)


@dataclass(frozen=True)
class Desired:
    """What a template asks of one resource."""

    properties: Properties = field(default_factory=dict)
    inherited_tags: dict[str, str] = field(default_factory=dict)
    metadata: Any = None
    deletion_policy: str = "Delete"
    replace_policy: str = "Delete"
    written: Properties = field(default_factory=dict)  # All as text, and with secrets still as their references.
    creation_policy: Any = None
    update_policy: Any = None
    imports: frozenset[str] = field(default=frozenset(), compare=False)
    needs: frozenset[str] = field(default=frozenset(), compare=False)


@dataclass(eq=False)
class StackResource:
    logical_id: str
    type: str
    desired: Desired = field(default_factory=Desired)
    attempted: Desired | None = None  # An update that failed, perhaps half-way.
    physical_id: str | None = None  # Also what Ref gives. Set as soon as there is something to delete.
    names: frozenset[tuple[str, ...]] = frozenset()  # What the template chose that no other of its type may have.
    attributes: dict[str, Any] = field(default_factory=dict)
    status: str = "CREATE_IN_PROGRESS"
    reason: str | None = None
    time: float = 0
    is_placeholder: bool = False
    could_be_real: bool = False  # It is a placeholder only for a value that its service refused.
    is_skipped: bool = False  # By the rollback under way.
    nested: "Stack | None" = None
    signals: Signals | None = None  # While it waits for any.
    kept: Any = None  # Whatever else its provider needs to remember.

    @property
    def is_gone(self) -> bool:
        return self.status in ("DELETE_COMPLETE", "DELETE_SKIPPED")


class Finding(NamedTuple):
    """What validation before a deployment found."""

    check: str
    logical_id: str
    type: str
    path: str
    reason: str
    hint: str = ""


@dataclass(eq=False)
class StackOperation:
    """One request's work on a stack and on those nested in it, with the choices that hold for it alone."""

    type: str
    token: str | None = None
    on_failure: str = "ROLLBACK"
    is_express: bool = False
    validates: bool = True
    retains_except_on_create: bool = False
    policy: str | None = None  # In place of the stack's own.
    id: str = field(default_factory=request_id)
    started: float = 0
    ended: float | None = None
    has_failed: bool = False
    findings: list[Finding] = field(default_factory=list)


class Event(NamedTuple):
    id: str
    time: float
    logical_id: str
    physical_id: str | None
    type: str
    status: str
    reason: str | None
    hint: str
    operation: StackOperation
    properties: Properties


class Output(NamedTuple):
    value: str
    description: str | None
    export: str | None


@dataclass
class ChangeSet:
    id: str
    name: str
    stack: "Stack"
    definition: Definition
    changes: list["Change"]
    operation: StackOperation  # Its own creation.
    request: Members
    options: Members = field(default_factory=dict)  # For the stack, once it is executed.
    failure: str | None = None
    execution_status: str = "AVAILABLE"
    parent: "ChangeSet | None" = None
    is_deleted: bool = False

    @property
    def root(self) -> "ChangeSet":
        return self.parent.root if self.parent else self

    @property
    def was_executed(self) -> bool:
        return self.execution_status in ("EXECUTE_IN_PROGRESS", "EXECUTE_COMPLETE", "EXECUTE_FAILED")


class ChangeDetail(NamedTuple):
    attribute: str
    name: str | None = None
    recreation: str = "Never"
    source: str | None = "DirectModification"
    evaluation: str = "Static"
    cause: str | None = None


@dataclass
class Change:
    """In DescribeChangeSet's words."""

    action: str
    logical_id: str
    type: str
    physical_id: str | None = None
    before: dict[str, Any] | None = None
    after: dict[str, Any] | None = None
    details: list[ChangeDetail] = field(default_factory=list)
    policy: str | None = None  # For what it removes or replaces.
    change_set_id: str | None = None

    @property
    def replacement(self) -> str | None:
        if self.action != "Modify":
            return None
        if any(detail.recreation == "Always" and detail.evaluation == "Static" for detail in self.details):
            return "True"
        return "Conditional" if any(detail.recreation != "Never" for detail in self.details) else "False"


@dataclass(eq=False)
class Stack:
    id: str
    name: str
    created: float
    definition: Definition
    parent: "Stack | None" = None
    status: str = "REVIEW_IN_PROGRESS"
    reason: str | None = None
    updated: float | None = None
    deleted: float | None = None
    resources: dict[str, StackResource] = field(default_factory=dict)
    outputs: dict[str, Output] = field(default_factory=dict)
    output_imports: frozenset[str] = frozenset()
    events: deque[Event] = field(default_factory=lambda: deque(maxlen=MAX_EVENTS))
    last_millisecond: int = 0  # Of the latest event, its nested stacks' included.
    change_sets: dict[str, ChangeSet] = field(default_factory=dict)
    options: Members = field(default_factory=dict)  # Shown by DescribeStacks, by their names there.
    policy: str | None = None
    requests: dict[str, tuple[Members, Members]] = field(
        default_factory=dict
    )  # By token: what was asked, and the reply.
    # Of the operation under way, or the last one:
    operation: StackOperation = field(default_factory=lambda: StackOperation("CREATE_CHANGESET"))
    task: Task | None = None
    budget: Budget = field(default_factory=Budget)
    interruption: str | None = None
    first_failure: str | None = None
    failed_in: str | None = None  # The name of the stack, perhaps a nested one, that had it.
    previous: Definition | None = None  # What a rollback returns to.
    superseded: list[StackResource] = field(default_factory=list)

    @property
    def root(self) -> "Stack":
        return self.parent.root if self.parent else self

    @property
    def depth(self) -> int:
        return self.parent.depth + 1 if self.parent else 0

    @property
    def live_resources(self) -> list[StackResource]:
        return [resource for resource in self.resources.values() if not resource.is_gone]

    @property
    def imports(self) -> frozenset[str]:
        return self.output_imports.union(*(resource.desired.imports for resource in self.live_resources))

    @property
    def exports(self) -> dict[str, str]:
        return {output.export: output.value for output in self.outputs.values() if output.export}

    def family(self) -> list["Stack"]:
        """This stack and all those nested in it."""
        children = [resource.nested for resource in self.live_resources if resource.nested]
        return [self, *(member for child in children for member in child.family())]
