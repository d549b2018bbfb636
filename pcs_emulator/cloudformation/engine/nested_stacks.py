"""The provider of AWS::CloudFormation::Stack."""

from pcs_emulator.cloudformation.engine import nesting
from pcs_emulator.cloudformation.engine.operations import ROLLBACK_STATUSES, Engine, Failure
from pcs_emulator.cloudformation.engine.plan import Plan
from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.providers.base import Order, Provider
from pcs_emulator.cloudformation.records import Definition, Stack
from pcs_emulator.kernel.errors import Refusal

_UNDOING = ("ROLLBACK_IN_PROGRESS", *ROLLBACK_STATUSES)


class NestedStack(Provider):
    """A child's rollback and clean-up wait for its parent's, so an update leaves it open."""

    takes_tags = True

    def __init__(self, engine: Engine, parent: Stack) -> None:
        self._engine, self._registry, self._parent = engine, engine.registry, parent

    def is_outdated(self, order: Order) -> bool:
        child = _child(order)
        if self._parent.status in ROLLBACK_STATUSES:
            return bool(child.previous) or child.status == "UPDATE_ROLLBACK_FAILED"
        try:
            return not Plan(self._registry, child, self._define(order)).is_empty
        except (Refusal, ResourceError):
            return True

    async def create(self, order: Order) -> None:
        child = nesting.new_stack(self._registry, self._parent, order.resource.logical_id, order.desired)
        order.resource.nested, order.id = child, child.id
        self._registry.set_status(child, "CREATE_IN_PROGRESS", "User Initiated")
        if order.properties.get("TimeoutInMinutes"):
            order.notes.append("The emulator does not apply TimeoutInMinutes to a nested stack.")
        failure = await self._engine.apply(child)
        self._registry.set_status(
            child, "CREATE_FAILED" if failure else "CREATE_COMPLETE", failure.message if failure else None
        )
        self._finish(order, "created", failure)

    async def update(self, order: Order) -> None:
        child, failure = _child(order), None
        if self._parent.status not in ROLLBACK_STATUSES:
            definition = self._define(order)
            Plan(self._registry, child, definition)
            self._engine.adopt(child, definition)
            self._registry.set_status(child, "UPDATE_IN_PROGRESS", "User Initiated")
            failure = await self._engine.apply(child)
            self._registry.set_status(
                child,
                "UPDATE_FAILED" if failure else "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS",
                failure.message if failure else None,
            )
        elif self.is_outdated(order):
            self._registry.set_status(child, "UPDATE_ROLLBACK_IN_PROGRESS")
            if not (failure := await self._engine.roll_back(child)):
                self._registry.set_status(child, "UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS")
        self._finish(order, "updated", failure)

    async def delete(self, order: Order) -> None:
        child = _child(order)
        if child.status != "DELETE_COMPLETE":
            self._registry.check_exports(child, {})
            self._registry.set_status(child, "DELETE_IN_PROGRESS", "User Initiated")
            self._finish(order, "deleted", await self._engine.delete(child, "DELETE", child.root.status in _UNDOING))

    def _define(self, order: Order) -> Definition:
        return nesting.define(self._registry, self._parent, order.id, order.desired)

    def _finish(self, order: Order, done: str, failure: Failure | None) -> None:
        child = _child(order)
        if failure:
            message = f"Embedded stack {child.id} was not successfully {done}: {failure.message}"
            raise ResourceError(message, hint="" if child.first_failure == str(failure) else child.first_failure or "")
        order.resource.attributes = {f"Outputs.{name}": output.value for name, output in child.outputs.items()}


def _child(order: Order) -> Stack:
    assert order.resource.nested
    return order.resource.nested
