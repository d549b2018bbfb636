"""The stacks of one account and region, with their events and exports."""

import logging
from collections.abc import Callable

from pcs_emulator.cloudformation.account_client import AccountClient
from pcs_emulator.cloudformation.engine.lookups import Lookups
from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.records import STACK_TYPE, Event, Output, Stack, StackResource
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.errors import explained
from pcs_emulator.kernel.log import log_line
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.kernel.timeline import iso8601
from pcs_emulator.kernel.wire import request_id

MAX_DELETED_STACKS = 100
MAX_EXPORTS = 5000
MAX_REASON = 8192


class Registry:
    def __init__(self, client: AccountClient, elsewhere: Callable[[Scope], "Registry"]) -> None:
        self.elsewhere = elsewhere
        self.client = client
        self.scope = client.scope
        self._timeline = client.timeline
        self.lookups = Lookups(client)
        self.live: dict[str, Stack] = {}
        self.deleted: dict[str, Stack] = {}
        self.listeners: list[Callable[[Stack, Event], None]] = []

    @property
    def now(self) -> float:
        return self._timeline.now

    def time_for(self, stack: Stack) -> float:
        """Of its next event. Each is a millisecond after the last at least, since clients sort them by time."""
        return max(int(self.now * 1000), stack.root.last_millisecond + 1) / 1000

    @property
    def known(self) -> list[Stack]:
        return [*self.deleted.values(), *self.live.values()]

    @property
    def failed(self) -> list[Stack]:
        """The latest that were deleted because their creation failed."""
        return [stack for stack in self.deleted.values() if stack.first_failure and not stack.parent][-5:]

    def new_id(self, kind: str, name: str) -> str:
        return self.scope.arn("cloudformation", f"{kind}/{name}/{request_id()}")

    def get(self, name_or_id: str) -> Stack | None:
        """A deleted stack is found by its id alone."""
        stack = self.live.get(Arn.parse(name_or_id).name or name_or_id)
        return stack if stack and name_or_id in (stack.name, stack.id) else self.deleted.get(name_or_id)

    def set_status(self, stack: Stack, status: str, reason: str | None = None, hint: str = "") -> None:
        stack.status = status
        stack.reason = _shown(stack, reason)
        self.announce(stack, status, reason, hint)
        if status == "DELETE_COMPLETE":
            stack.deleted = stack.events[-1].time
            stack.outputs = {}
            stack.change_sets.clear()
            self.deleted[stack.id] = self.live.pop(stack.name)
            if len(self.deleted) > MAX_DELETED_STACKS:
                del self.deleted[next(iter(self.deleted))]

    def announce(self, stack: Stack, status: str, reason: str | None, hint: str = "") -> None:
        """An event of the stack itself."""
        reason = _shown(stack, reason)
        itself = StackResource(stack.name, STACK_TYPE, physical_id=stack.id, status=status, reason=reason)
        self._record(stack, itself, hint)

    def set_resource_status(
        self, stack: Stack, resource: StackResource, status: str, reason: str | None = None, hint: str = ""
    ) -> None:
        resource.status = status
        resource.reason = _shown(stack, reason)
        resource.time = self.time_for(stack)
        if status.endswith("FAILED"):
            description = f"{resource.logical_id} ({resource.type}) {status}: {resource.reason}"
            self.note_failure(stack, explained(description, hint))
        self._record(stack, resource, hint)

    def abandon(self, stack: Stack, reason: str) -> None:
        """After a fault of the emulator's own, all that was under way ends in a final status."""
        self.note_failure(stack, reason)
        for member in reversed(stack.family()):
            for resource in member.live_resources:
                if resource.status.endswith("_IN_PROGRESS"):
                    self.set_resource_status(member, resource, resource.status.replace("IN_PROGRESS", "FAILED"), reason)
            if member.status.endswith("_IN_PROGRESS"):
                verb = member.status.removesuffix("_IN_PROGRESS").removesuffix("_COMPLETE_CLEANUP")
                self.set_status(member, f"{verb}_FAILED", reason)

    def note_failure(self, stack: Stack, description: str) -> None:
        for affected in (stack, stack.root):
            if not affected.first_failure:
                affected.first_failure = stack.definition.masked(description)
                affected.failed_in = stack.name

    def _record(self, stack: Stack, resource: StackResource, hint: str) -> None:
        names = (resource.logical_id, resource.physical_id, resource.type)
        outcome = (resource.status, resource.reason, stack.definition.masked(hint))
        written = (resource.attempted or resource.desired).written
        event = Event(request_id(), self.time_for(stack), *names, *outcome, stack.operation, written)
        stack.root.last_millisecond = round(event.time * 1000)
        stack.events.append(event)
        words = (event.logical_id, event.type, event.status, event.reason, event.hint)
        log_line(logging.INFO, "Stack", f"{stack.name}:", *words)
        for topic in stack.options.get("NotificationARNs", ()):
            self._notify(topic, stack, event)
        for listener in self.listeners:
            listener(stack, event)

    def _notify(self, topic: str, stack: Stack, event: Event) -> None:
        fields = {
            "StackId": stack.id,
            "Timestamp": iso8601(event.time, 3),
            "EventId": event.id,
            "LogicalResourceId": event.logical_id,
            "Namespace": self.scope.account,
            "PhysicalResourceId": event.physical_id or "",
            "ResourceStatus": event.status,
            "ResourceStatusReason": event.reason or "",
            "ResourceType": event.type,
            "StackName": stack.name,
            "ClientRequestToken": event.operation.token or "null",
        }
        message = "".join(f"{name}='{value}'\n" for name, value in fields.items())
        try:
            self.client.publish(topic, "AWS CloudFormation Notification", message)
        except ResourceError as error:
            self.client.unchecked.add("delivery", topic, f"The stack {stack.name} could not notify it: {error}")

    def exporter(self, name: str) -> Stack | None:
        return next((stack for stack in self.live.values() if name in stack.exports), None)

    def importers(self, name: str) -> list[Stack]:
        return [stack for stack in self.live.values() if name in stack.imports]

    def check_exports(self, stack: Stack, outputs: dict[str, Output]) -> None:
        """Whether `stack` may change to these outputs."""
        names = [output.export for output in outputs.values() if output.export]
        taken = sum(len(other.exports) for other in self.live.values() if other is not stack)
        if len(names) + taken > MAX_EXPORTS:
            raise ResourceError(f"An account may have at most {MAX_EXPORTS} exports in a region.")
        for name in names:
            owner = self.exporter(name) or stack
            if owner is not stack or names.count(name) > 1:
                raise ResourceError(f"Export with name {name} is already exported by stack {owner.name}")
        kept = {(output.export, output.value) for output in outputs.values()}
        for name, value in stack.exports.items():
            users = ", ".join(other.name for other in self.importers(name) if other.root is not stack.root)
            if users and (name, value) not in kept:
                verb = "update" if name in names else "delete"
                raise ResourceError(f"{verb.title()} canceled. Cannot {verb} export {name} as it is in use by {users}.")


def _shown(stack: Stack, reason: str | None) -> str | None:
    return reason and stack.definition.masked(reason[:MAX_REASON])
