"""The chain that every PCS call goes through: parse, resolve, authorize, inject, replay, run, record."""

from typing import NamedTuple

from pcs_emulator.api.errors import (
    ERRORS,
    AccessDeniedException,
    InternalServerException,
    PcsError,
    ValidationException,
)
from pcs_emulator.api.parsing import parse
from pcs_emulator.api.shape import Shape
from pcs_emulator.kernel.log import report_fault
from pcs_emulator.kernel.scope import Caller
from pcs_emulator.pcs import lifecycle, permissions
from pcs_emulator.pcs.faults import InjectedError
from pcs_emulator.pcs.operations import needs
from pcs_emulator.pcs.operations.table import OPERATIONS, REQUESTS, Naming, Operation
from pcs_emulator.pcs.store.facts import CallCompleted
from pcs_emulator.pcs.store.records import AnyResource, Cluster, Region
from pcs_emulator.pcs.store.state import Context, State
from pcs_emulator.pcs.store.tokens import TokenUse


class Subject(NamedTuple):
    """What a request is about: the names that it gives, outermost first, and the resources that have them."""

    names: list[str]
    cluster: Cluster | None
    resource: AnyResource | None

    def identifiers(self) -> set[str]:
        return {*self.names} | lifecycle.identifiers(self.cluster, self.resource)


_NO_SUBJECT = Subject([], None, None)


def call(state: State, caller: Caller, name: str, body: bytes) -> bytes:
    """The reply's JSON, or a PcsError. The caller holds the lock and has caught up with the timeline."""
    context, subject = Context(state, caller, state.region(caller.scope), name[:100]), _NO_SUBJECT
    try:
        operation, request = _parse(context.operation, body)
        subject = _resolve(context.region, operation.naming, request)
        _authorize(context, operation, request, subject)
        injected = state.faults.next_error(name, caller.scope.account, subject.identifiers)
        if injected and not injected.after_commit:
            raise _inject(state, injected, operation, subject)
        reply = _replay_or_run(context, operation, request, subject)
        if injected:
            raise _inject(state, injected, operation, subject)
    except Exception as error:
        refusal = error if isinstance(error, PcsError) else InternalServerException(report_fault(error))
        _record(context, body, subject, refusal)
        raise refusal from None
    _record(context, body, subject, None, reply)
    return reply


def _parse(name: str, body: bytes) -> tuple[Operation, Shape]:
    if name not in OPERATIONS:
        raise ValidationException(f"AWS PCS has no operation {name}.", "unknownOperation")
    return OPERATIONS[name], parse(REQUESTS[name], body)


def _resolve(region: Region, naming: Naming, request: Shape) -> Subject:
    names = [getattr(request, member) for member in naming if member]
    if naming.arn:
        resource = region.by_arn(names[0])
        return Subject(names, resource.cluster if resource else None, resource)
    cluster = region.clusters.get(names[0]) if naming.cluster else None
    if cluster and (naming.group or naming.queue):
        return Subject(names, cluster, (cluster.groups if naming.group else cluster.queues).get(names[1]))
    return Subject(names, cluster, cluster)


def _authorize(context: Context, operation: Operation, request: Shape, subject: Subject) -> None:
    state, caller = context.state, context.caller
    # What a read needs is the same for every resource, so a poll is remembered once.
    read = (caller.identity_arn, caller.scope, context.operation) if operation.only_reads else None
    is_new, is_judged = not read or read != state.last_read, state.settings.enforce_iam and caller.identity_arn
    if (read and caller.is_provider) or not (is_new or is_judged):
        return
    state.last_read, needed = read, list(needs.of(context, operation, request, subject.cluster, subject.resource))
    if is_new:
        permissions.remember(state, caller, needed)
    if message := permissions.denial(state, caller, (need for need in needed if needs.is_enforced(context, need))):
        raise AccessDeniedException(message)


def _inject(state: State, injected: InjectedError, operation: Operation, subject: Subject) -> PcsError:
    state.faults.spend_error(injected)
    name = subject.names[-1] if subject.names else "*"
    error = ERRORS[injected.error].well_formed(injected.message, name, operation.about.resource_type)
    error.delay = injected.delay
    return error


def _replay_or_run(context: Context, operation: Operation, request: Shape, subject: Subject) -> bytes:
    if not (token := vars(request).get("client_token")):
        return _run(context, operation, request, subject)
    tokens, now = context.state.client_tokens, context.state.timeline.now
    use = TokenUse(context.scope, context.operation, token)
    if (reply := tokens.replay(use, request, now)) is None:
        reply = _run(context, operation, request, subject)
        tokens.keep(use, request, reply, now)
    return reply


def _run(context: Context, operation: Operation, request: Shape, subject: Subject) -> bytes:
    if operation.hides_unknown_cluster and not subject.cluster and not subject.names[0].startswith("pcs_"):
        raise context.denied(subject.names[0])
    return operation.run(context, request).to_json()


def _record(context: Context, body: bytes, subject: Subject, refusal: PcsError | None, reply: bytes = b"") -> None:
    state, resource = context.state, "/".join(subject.names)[:200] or None
    outcome = (refusal.code, refusal.message) if refusal else ("OK", None)
    entry = state.calls.add("pcs", context.operation, context.caller, state.timeline.now, body, resource, *outcome)
    if not (operation := OPERATIONS.get(context.operation)):
        return
    if operation.only_reads:
        state.timeline.note_poll()
    else:
        state.journal.append(
            CallCompleted(entry.time, state.calls.keep_change(entry, b"" if operation.gives_secret else reply))
        )
