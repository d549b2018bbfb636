"""The provider of AWS::CloudFormation::Stack."""

from pcs_emulator.cloudformation.engine import nesting
from pcs_emulator.cloudformation.engine.operations import ROLLBACK_STATUSES, Engine, Failure
from pcs_emulator.cloudformation.engine.plan import Plan
from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.providers.base import Job, Provider
from pcs_emulator.cloudformation.records import Definition, Stack
from pcs_emulator.wire import Refusal

_UNDOING = ("ROLLBACK_IN_PROGRESS", *ROLLBACK_STATUSES)


class NestedStack(Provider):
    """A child's rollback and clean-up wait for its parent's, so an update leaves it open."""

    takes_tags = True

    def __init__(self, engine: Engine, parent: Stack) -> None:
        self._engine, self._registry, self._parent = engine, engine.registry, parent

    def is_outdated(self, job: Job) -> bool:
        child = _child(job)
        if self._parent.status in ROLLBACK_STATUSES:
            return bool(child.previous) or child.status == "UPDATE_ROLLBACK_FAILED"
        try:
            return not Plan(self._registry, child, self._define(job)).is_empty
        except (Refusal, ResourceError):
            return True

    async def create(self, job: Job) -> None:
        child = nesting.new_stack(self._registry, self._parent, job.resource.logical_id, job.desired)
        job.resource.nested, job.id = child, child.id
        self._registry.set_status(child, "CREATE_IN_PROGRESS", "User Initiated")
        if job.properties.get("TimeoutInMinutes"):
            job.notes.append("The emulator does not apply TimeoutInMinutes to a nested stack.")
        failure = await self._engine.apply(child)
        self._registry.set_status(
            child, "CREATE_FAILED" if failure else "CREATE_COMPLETE", failure.message if failure else None
        )
        self._finish(job, "created", failure)

    async def update(self, job: Job) -> None:
        child, failure = _child(job), None
        if self._parent.status not in ROLLBACK_STATUSES:
            definition = self._define(job)
            Plan(self._registry, child, definition)
            self._engine.adopt(child, definition)
            self._registry.set_status(child, "UPDATE_IN_PROGRESS", "User Initiated")
            failure = await self._engine.apply(child)
            self._registry.set_status(
                child,
                "UPDATE_FAILED" if failure else "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS",
                failure.message if failure else None,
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
            self._finish(job, "deleted", await self._engine.delete(child, "DELETE", child.root.status in _UNDOING))

    def _define(self, job: Job) -> Definition:
        return nesting.define(self._registry, self._parent, job.id, job.desired)

    def _finish(self, job: Job, done: str, failure: Failure | None) -> None:
        child = _child(job)
        if failure:
            message = f"Embedded stack {child.id} was not successfully {done}: {failure.message}"
            raise ResourceError(message, hint="" if child.first_failure == str(failure) else child.first_failure or "")
        job.resource.attributes = {f"Outputs.{name}": output.value for name, output in child.outputs.items()}


def _child(job: Job) -> Stack:
    assert job.resource.nested
    return job.resource.nested
