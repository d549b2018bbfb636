"""The provider of AWS::CloudFormation::Stack."""

from pcs_emulator.cloudformation.engine import nesting
from pcs_emulator.cloudformation.engine.operations import ROLLBACK_STATUSES, Engine
from pcs_emulator.cloudformation.engine.plan import Plan, would_change
from pcs_emulator.cloudformation.errors import ResourceError, Setback
from pcs_emulator.cloudformation.providers.base import Order, Provider
from pcs_emulator.cloudformation.providers.handler_call import handle
from pcs_emulator.cloudformation.records import Stack


class NestedStack(Provider):
    """A child's rollback and clean-up wait for its parent's, so an update leaves it open."""

    takes_tags = True

    def __init__(self, engine: Engine, parent: Stack) -> None:
        self._engine = engine
        self._registry = engine.registry
        self._parent = parent

    def is_outdated(self, order: Order) -> bool:
        child = _child(order)
        if self._parent.status in ROLLBACK_STATUSES:
            return bool(child.previous) or child.status == "UPDATE_ROLLBACK_FAILED"
        return would_change(self._registry, self._parent, child, order.desired)

    async def create(self, order: Order) -> None:
        handle(order, "create")
        child = nesting.new_stack(self._registry, self._parent, order.resource.logical_id, order.desired)
        order.resource.nested = child
        order.id = child.id
        if order.properties.get("TimeoutInMinutes"):
            order.note_unapplied(["TimeoutInMinutes"])
        _finish(order, "created", await self._apply(child, "CREATE", "CREATE_COMPLETE"))

    async def update(self, order: Order) -> None:
        child = _child(order)
        handle(order, "update")
        failure = None
        if self._parent.status not in ROLLBACK_STATUSES:
            definition = nesting.define(self._registry, self._parent, child.id, order.desired)
            self._engine.adopt(Plan(self._registry, child, definition))
            failure = await self._apply(child, "UPDATE", "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS")
        elif self.is_outdated(order):
            self._registry.set_status(child, "UPDATE_ROLLBACK_IN_PROGRESS")
            failure = await self._engine.roll_back(child)
            if not failure:
                self._registry.set_status(child, "UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS")
        _finish(order, "updated", failure)

    async def delete(self, order: Order) -> None:
        child = _child(order)
        if child.status != "DELETE_COMPLETE":
            handle(order, "delete")
            self._registry.check_exports(child, {})
            self._registry.set_status(child, "DELETE_IN_PROGRESS", "User Initiated")
            is_undoing_creation = child.root.status in ("ROLLBACK_IN_PROGRESS", *ROLLBACK_STATUSES)
            _finish(order, "deleted", await self._engine.delete(child, "DELETE", is_undoing_creation))

    async def _apply(self, child: Stack, verb: str, on_success: str) -> Setback | None:
        self._registry.set_status(child, f"{verb}_IN_PROGRESS", "User Initiated")
        if failure := await self._engine.apply(child):
            self._registry.set_status(child, f"{verb}_FAILED", failure.message)
        else:
            self._registry.set_status(child, on_success)
        return failure


def _finish(order: Order, done: str, failure: Setback | None) -> None:
    child = _child(order)
    if failure:
        cause = "" if child.first_failure == str(failure) else child.first_failure
        message = f"Embedded stack {child.id} was not successfully {done}: {failure.message}"
        raise ResourceError(message, hint=cause or "")
    order.resource.attributes = {f"Outputs.{name}": output.value for name, output in child.outputs.items()}


def _child(order: Order) -> Stack:
    assert order.resource.nested
    return order.resource.nested
