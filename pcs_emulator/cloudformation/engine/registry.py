"""The stacks of one account and region, with their events and exports."""

import logging
from collections import OrderedDict
from collections.abc import Callable

from pcs_emulator.cloudformation.account_client import AccountClient
from pcs_emulator.cloudformation.engine.lookups import Lookups
from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.records import STACK_TYPE, Event, Output, Stack, StackResource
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
        self.lookups = Lookups(client)
        self.live: dict[str, Stack] = {}
        self.deleted: OrderedDict[str, Stack] = OrderedDict()
        self.listeners: list[Callable[[Stack, Event], None]] = []

    @property
    def now(self) -> float:
        return self.client.timeline.now

    def new_id(self, kind: str, name: str) -> str:
        # Not seeded: a refused request would shift the ids of PCS.
        return self.client.scope.arn("cloudformation", f"{kind}/{name}/{request_id()}")

    def get(self, name_or_id: str) -> Stack | None:
        """A deleted stack is found by its id alone."""
        if not name_or_id.startswith("arn:"):
            return self.live.get(name_or_id)
        stack = self.live.get(name_or_id.partition("/")[2].partition("/")[0])
        return stack if stack and stack.id == name_or_id else self.deleted.get(name_or_id)

    def set_status(self, stack: Stack, status: str, reason: str | None = None, hint: str = "") -> None:
        stack.status, stack.reason = status, reason and stack.definition.masked(reason[:MAX_REASON])
        self.announce(stack, status, reason, hint)
        if status == "DELETE_COMPLETE":
            stack.deleted, stack.outputs = self.now, {}
            stack.change_sets.clear()
            self.deleted[stack.id] = self.live.pop(stack.name)
            if len(self.deleted) > MAX_DELETED_STACKS:
                self.deleted.popitem(last=False)

    def announce(self, stack: Stack, status: str, reason: str | None, hint: str = "") -> None:
        """An event of the stack itself."""
        names = (stack.name, stack.id, STACK_TYPE)
        self._record(stack, Event(request_id(), self.now, *names, status, reason, hint, stack.operation))

    def set_resource_status(
        self, stack: Stack, resource: StackResource, status: str, reason: str | None = None, hint: str = ""
    ) -> None:
        reason = reason and stack.definition.masked(reason[:MAX_REASON])
        resource.status, resource.reason, resource.time = status, reason, self.now
        if status.endswith("FAILED"):
            self.note_failure(stack, explained(f"{resource.logical_id} ({resource.type}) {status}: {reason}", hint))
        names, written = (
            (resource.logical_id, resource.physical_id, resource.type),
            (resource.attempted or resource.desired).written,
        )
        self._record(stack, Event(request_id(), self.now, *names, status, reason, hint, stack.operation, written))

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
                affected.first_failure, affected.failed_in = stack.definition.masked(description), stack.name

    def _record(self, stack: Stack, event: Event) -> None:
        masked = stack.definition.masked
        event = event._replace(reason=event.reason and masked(event.reason[:MAX_REASON]), hint=masked(event.hint))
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
            "Namespace": self.client.scope.account,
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
            log_line(logging.WARNING, f"{stack.name} could not notify {topic}: {error}")

    def exporter(self, name: str) -> Stack | None:
        return next((stack for stack in self.live.values() if name in stack.exports), None)

    def importers(self, name: str) -> list[Stack]:
        return [stack for stack in self.live.values() if name in stack.imports]

    def check_exports(self, stack: Stack, outputs: dict[str, Output]) -> None:
        """Whether `stack` may change to these outputs."""
        names = [output.export for output in outputs.values() if output.export]
        if len(names) + sum(len(other.exports) for other in self.live.values() if other is not stack) > MAX_EXPORTS:
            raise ResourceError(f"An account may have at most {MAX_EXPORTS} exports in a region.")
        for name in names:
            if (other := self.exporter(name) or stack) is not stack or names.count(name) > 1:
                raise ResourceError(f"Export with name {name} is already exported by stack {other.name}")
        kept = {(output.export, output.value) for output in outputs.values()}
        for name, value in stack.exports.items():
            outsiders = [other.name for other in self.importers(name) if other.root is not stack.root]
            if outsiders and (name, value) not in kept:
                verb = "update" if name in names else "delete"
                users = ", ".join(outsiders)
                raise ResourceError(f"{verb.title()} canceled. Cannot {verb} export {name} as it is in use by {users}.")
