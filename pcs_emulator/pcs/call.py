"""A request to PCS as a call for the chain."""

from pcs_emulator.api.errors import (
    ERRORS,
    AccessDeniedException,
    ExpiredTokenException,
    InternalServerException,
    UnrecognizedClientException,
    ValidationException,
    invalid,
)
from pcs_emulator.api.parsing import parse
from pcs_emulator.calls.call import Call
from pcs_emulator.calls.faults import InjectedError
from pcs_emulator.calls.log import Entry
from pcs_emulator.calls.permissions import Denial
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.scope import Caller
from pcs_emulator.pcs import access, lifecycle
from pcs_emulator.pcs.operations import needs
from pcs_emulator.pcs.operations.table import OPERATIONS, REQUESTS
from pcs_emulator.pcs.rules import tag_rules
from pcs_emulator.pcs.rules.missing import lacks
from pcs_emulator.pcs.store.facts import CallCompleted
from pcs_emulator.pcs.store.records import AnyResource, Cluster
from pcs_emulator.pcs.store.state import Context, State
from pcs_emulator.pcs.store.tokens import TokenUse
from pcs_emulator.policy.needs import Need


class PcsCall(Call[bytes]):
    """It gives the reply's JSON, or raises a PcsError."""

    # What the request names, where that exists:
    _cluster: Cluster | None = None
    _target: AnyResource | None = None

    def __init__(self, state: State, caller: Caller, operation: str, body: bytes) -> None:
        super().__init__("pcs", operation[:100], caller)
        self.parameters = body
        self._state = state
        self._context = Context(state, caller, state.region(caller.scope), self.action)

    def read(self) -> None:
        if self.action not in OPERATIONS:
            raise ValidationException(f"AWS PCS has no operation {self.action}.", "unknownOperation")
        self._check_region()
        self._operation = OPERATIONS[self.action]
        self._request = parse(REQUESTS[self.action], self.parameters)
        self._context.request = self._request
        self._names: list[str] = [getattr(self._request, member) for member in self._operation.naming if member]
        self.resource = "/".join(self._names)[:200] or None
        self._target = self._find_target()
        if self._target:
            self._cluster = self._target.cluster
        elif self._operation.naming.cluster:
            self._cluster = self._context.region.clusters.get(self._names[0])

    def _check_region(self) -> None:
        region = self.caller.scope.region
        if not self._state.account.has_pcs(region):
            lacks(self._context, "region", region, ValidationException(f"AWS PCS is not available in {region}."))

    def _find_target(self) -> AnyResource | None:
        naming = self._operation.naming
        if naming.arn:
            return self._context.region.by_arn(self._names[0])
        cluster = self._context.region.clusters.get(self._names[0]) if naming.cluster else None
        if cluster and naming.group:
            return cluster.groups.get(self._names[1])
        if cluster and naming.queue:
            return cluster.queues.get(self._names[1])
        return cluster

    def needs(self) -> list[Need]:
        return list(needs.of(self._context, self._operation, self._request, self._cluster, self._target))

    def is_enforced(self, need: Need) -> bool:
        return needs.is_enforced(self._context, need)

    def subjects(self) -> set[str]:
        return {*self._names, *lifecycle.identifiers(self._cluster, self._target)}

    def run(self) -> bytes:
        return access.addressed_to(self._state, self.caller.origin, self._run_once())

    def _run_once(self) -> bytes:
        if not (token := vars(self._request).get("client_token")):
            return self._run_operation()
        use = TokenUse(self.caller.scope, self.action, token)
        now = self._state.timeline.now
        reply = self._state.client_tokens.replay(use, self._request, now)
        if reply is None:
            reply = self._run_operation()
            self._state.client_tokens.keep(use, self._request, reply, now)
        return reply

    def _run_operation(self) -> bytes:
        for member, field in (("tags", "tags"), ("tag_keys", "tagKeys")):
            if tag_rules.has_reserved(self.caller, vars(self._request).get(member) or ()):
                raise invalid(field, f"{tag_rules.RESERVED}.")
        if self._operation.hides_unknown_cluster and not self._cluster and not self._names[0].startswith("pcs_"):
            raise self._context.denied(self._names[0])
        return self._operation.run(self._context, self._request).to_json()

    def recorded(self, entry: Entry, reply: bytes | None) -> None:
        if not (operation := OPERATIONS.get(self.action)):
            return
        if operation.only_reads:
            self._state.timeline.note_poll()
        else:
            shown = b"" if operation.gives_secret or not reply else reply
            self._state.journal.append(CallCompleted(entry.time, entry._replace(reply=shown)))

    def denied(self, denial: Denial) -> Refusal:
        need = denial.need
        if need.action.startswith("pcs:"):
            return self._context.denied(need.resource or "*", need.action).with_hint(f"IAM says: {denial.message}")
        if need.action == "ec2:DescribeKeyPairs":
            return AccessDeniedException(f"You don't have permission to perform {need.action}.")
        return AccessDeniedException(denial.message)

    def bad_key(self) -> Refusal:
        kind = ExpiredTokenException if self.caller.key_fault == "expired" else UnrecognizedClientException
        return kind(super().bad_key().message)

    def injected(self, error: InjectedError) -> Refusal:
        name = self._names[-1] if self._names else "*"
        return ERRORS[error.error].well_formed(error.message, name, self._operation.about.resource_type)

    @staticmethod
    def broken(message: str) -> Refusal:
        return InternalServerException(message)
