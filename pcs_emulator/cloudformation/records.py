"""What is stored about stacks."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pcs_emulator.cloudformation.language.budget import Budget
from pcs_emulator.cloudformation.language.intrinsics import Environment, Evaluator
from pcs_emulator.cloudformation.language.references import Graph
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.language.template import Template
from pcs_emulator.cloudformation.tasks import Signal

MAX_EVENTS = 10_000
STACK_TYPE = "AWS::CloudFormation::Stack"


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
    imports: frozenset[str] = field(default=frozenset(), compare=False)
    needs: frozenset[str] = field(default=frozenset(), compare=False)


@dataclass(eq=False)
class Resource:
    logical_id: str
    type: str
    desired: Desired = field(default_factory=Desired)
    attempted: Desired | None = None  # An update that failed, perhaps half-way.
    physical_id: str | None = None  # Also what Ref gives. Set as soon as there is something to delete.
    attributes: dict[str, Any] = field(default_factory=dict)
    status: str = "CREATE_IN_PROGRESS"
    reason: str | None = None
    time: float = 0
    is_placeholder: bool = False
    nested: "Stack | None" = None

    @property
    def is_gone(self) -> bool:
        return self.status in ("DELETE_COMPLETE", "DELETE_SKIPPED")


class Event(NamedTuple):
    id: str
    time: float
    logical_id: str
    physical_id: str | None
    type: str
    status: str
    reason: str | None
    token: str | None


class Output(NamedTuple):
    value: str
    description: str | None
    export: str | None


@dataclass
class ChangeSet:
    id: str
    name: str
    description: str | None
    definition: Definition
    changes: list[dict[str, Any]]
    created: float
    failure: str | None
    execution_status: str
    on_failure: str | None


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
    resources: dict[str, Resource] = field(default_factory=dict)
    outputs: dict[str, Output] = field(default_factory=dict)
    output_imports: frozenset[str] = frozenset()
    events: deque[Event] = field(default_factory=lambda: deque(maxlen=MAX_EVENTS))
    change_sets: dict[str, ChangeSet] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)  # Shown by DescribeStacks, by their names there.
    # Of the operation under way, or the last one:
    operation: Signal | None = None
    token: str | None = None
    budget: Budget = field(default_factory=Budget)
    interruption: str | None = None
    first_failure: str | None = None
    previous: Definition | None = None
    superseded: list[Resource] = field(default_factory=list)

    @property
    def root(self) -> "Stack":
        return self.parent.root if self.parent else self

    @property
    def depth(self) -> int:
        return self.parent.depth + 1 if self.parent else 0

    @property
    def live_resources(self) -> list[Resource]:
        return [resource for resource in self.resources.values() if not resource.is_gone]

    @property
    def imports(self) -> frozenset[str]:
        return self.output_imports.union(*(resource.desired.imports for resource in self.live_resources))

    @property
    def exports(self) -> dict[str, str]:
        return {output.export: output.value for output in self.outputs.values() if output.export}

    def family(self) -> list["Stack"]:
        """This stack and all those nested in it."""
        return [self, *(stack for r in self.live_resources if r.nested for stack in r.nested.family())]
