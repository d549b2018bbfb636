"""The public operations of PCS and of the other services, as templates and providers call them."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol

from pcs_emulator.account.gateway import Gateway
from pcs_emulator.account.lookups import MotoAccount
from pcs_emulator.account.moto.resources import MotoResource
from pcs_emulator.account.services import references
from pcs_emulator.api.errors import PcsError
from pcs_emulator.calls import permissions
from pcs_emulator.calls.call import Call, T
from pcs_emulator.calls.chain import Chain
from pcs_emulator.cloudformation.errors import ResourceError, ValidationError, refused
from pcs_emulator.cloudformation.language.decode import text
from pcs_emulator.cloudformation.signals import Callbacks
from pcs_emulator.cloudformation.tasks import Future, Tasks, Turns
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.ids import Streams
from pcs_emulator.kernel.outside import OutsideWork
from pcs_emulator.kernel.scope import Caller, Scope
from pcs_emulator.kernel.settings import Settings
from pcs_emulator.kernel.trust import Lack, refuse_or_trust
from pcs_emulator.kernel.wire import Reply, Request, request_id
from pcs_emulator.pcs.call import PcsCall
from pcs_emulator.pcs.operations.table import REQUESTS
from pcs_emulator.pcs.store.records import Region
from pcs_emulator.pcs.store.state import State
from pcs_emulator.policy.needs import Need

ATTEMPTS = 3
_CODES_OF_PCS = {
    "AccessDeniedException": "AccessDenied",
    "ConflictException": "ResourceConflict",
    "InternalServerException": "ServiceInternalError",
    "ResourceNotFoundException": "NotFound",
    "ServiceQuotaExceededException": "ServiceLimitExceeded",
    "ThrottlingException": "Throttling",
}
_caller: ContextVar[Caller | None] = ContextVar("caller", default=None)

Handler = Callable[[dict[str, Any]], dict[str, Any] | None]


@contextmanager
def acting_as(caller: Caller) -> Iterator[None]:
    """For the calls made inside, and by every task that is spawned inside."""
    token = _caller.set(caller)
    try:
        yield
    finally:
        _caller.reset(token)


class Host(Protocol):
    """The emulated world that stacks live in."""

    state: State
    account: MotoAccount
    chain: Chain
    gateway: Gateway
    outside: OutsideWork
    endpoint_url: Callable[[], str]


class AccountClient:
    """For one account and region."""

    def __init__(
        self,
        host: Host,
        scope: Scope,
        handlers: dict[str, Handler],
        callbacks: Callbacks,
        serve_own: Callable[[Caller, str, Request], Reply],  # CloudFormation and Cloud Control themselves.
    ) -> None:
        self._host = host
        self._state = host.state
        self._serve_own = serve_own
        self.scope = scope
        self.handlers = handlers
        self.callbacks = callbacks
        self.account = host.account
        self.outside = host.outside
        self.endpoint_url = host.endpoint_url
        self.unchecked = host.state.unchecked
        self.timeline = host.state.timeline
        self.duration = host.state.duration
        self.tasks = Tasks(self.timeline)
        self.cluster_turns = Turns()
        self.groups_with_own_egress: set[str] = set()

    @property
    def settings(self) -> Settings:
        return self._state.settings

    @property
    def streams(self) -> Streams:
        return self._state.streams

    @property
    def pcs_region(self) -> Region:
        return self._state.region(self.scope)

    def moto_resource(self, type_name: str) -> MotoResource:
        return MotoResource(self._host.gateway, self.scope, type_name)

    @property
    def caller(self) -> Caller:
        return (_caller.get() or Caller(self.scope))._replace(is_provider=True)

    def check_exist(self, named: list[references.Named]) -> None:
        try:
            references.check(self._state, self.scope, named)
        except Refusal as refusal:
            raise refused(refusal.code, refusal.message, refusal.hint) from None

    def check_role(self, arn: str) -> None:
        """One that CloudFormation is to act as."""
        refusal = ValidationError(f"Role {arn} is invalid or cannot be assumed")
        if not self.account.has_role(self.scope, arn):
            refuse_or_trust(self._state, Lack(self.scope, "role", arn), refusal)
        elif self.settings.enforce_iam and self.account.shuts_out(self.scope, arn, "cloudformation"):
            raise refusal.with_hint("Its trust policy must allow the service cloudformation.amazonaws.com.")

    def is_allowed(self, action: str) -> bool:
        return not permissions.lacking(self._state, self.caller, [action])

    def rely_on(self, actions: Sequence[str], purpose: str) -> None:
        """On permissions that AWS may use for this. They are in the least policy, but no lack of one fails a stack."""
        self._host.chain.needed.remember(self.caller, list(map(Need, actions)))
        if lacking := permissions.lacking(self._state, self.caller, actions):
            detail = f"AWS may need {', '.join(lacking)}, which {self.caller.arn} lacks."
            self.unchecked.add("field", f"permissions for {purpose}", detail)

    def serve(self, call: Call[T]) -> T:
        """For work that stands for a call, though it sends no request."""
        try:
            return self._host.chain.serve(call)
        except Refusal as refusal:
            raise refused(refusal.code, refusal.message, refusal.hint) from None

    def pcs_once(self, operation: str, **members: Any) -> dict[str, Any]:
        call = PcsCall(self._state, self.caller, operation, json.dumps(members).encode())
        try:
            reply: dict[str, Any] = json.loads(self._host.chain.serve(call))
        except PcsError as error:
            code = "AlreadyExists" if error.is_duplicate else _CODES_OF_PCS.get(error.code, "InvalidRequest")
            raise ResourceError(error.message, code, error.code, error.hint) from None
        return reply

    async def pcs(self, operation: str, **members: Any) -> dict[str, Any]:
        """With an SDK's retries and client token, as CloudFormation's own handlers have."""
        if "client_token" in REQUESTS[operation].model_fields:
            members["clientToken"] = request_id()
        for attempt in range(1, ATTEMPTS):
            try:
                return self.pcs_once(operation, **members)
            except ResourceError as error:
                if error.code not in ("Throttling", "ServiceInternalError"):
                    raise
            await self.tasks.sleep(self.duration(attempt))
        return self.pcs_once(operation, **members)

    def transition_of(self, arn: str) -> Future:
        """Fires when a PCS resource's present transition ends, so that nothing has to poll."""
        future = Future()
        resource = self.pcs_region.by_arn(arn)
        if resource and resource.pending:
            resource.watchers.append(future.fire)
        else:
            future.fire()
        return future

    def members_of(self, service: str, operation: str) -> set[str]:
        from pcs_emulator.account.botocore import clients  # It loads moto, which a stack of PCS alone does not need.

        shape = clients.model(service, self.scope.region).operation_model(operation).input_shape
        return {name.lower() for name in shape.members}

    def call(
        self,
        service: str,
        operation: str,
        members: dict[str, Any],
        region: str | None = None,
    ) -> dict[str, Any]:
        """Members are matched without regard to case and converted to the API's types. Unknown ones are left out."""
        from botocore.exceptions import BotoCoreError, ClientError

        from pcs_emulator.account.botocore import clients

        region = region or self.caller.scope.region
        caller = self.caller._replace(scope=Scope(self.caller.scope.account, region))
        hint = ""

        def serve(name: str, request: Request) -> Reply:
            nonlocal hint
            if name in ("cloudformation", "cloudcontrolapi"):
                return self._serve_own(caller, name, request)
            reply = self._host.gateway.serve(caller, name, request)
            hint = reply.hint
            return reply

        try:
            shape = clients.model(service, region).operation_model(operation).input_shape
            return clients.call(serve, service, region, operation, _fit(members, shape) if shape else {})
        except ClientError as error:
            details = error.response["Error"]
            raise refused(str(details.get("Code")), details.get("Message"), hint) from None
        except (BotoCoreError, ValueError) as error:
            raise ResourceError(" ".join(str(error).split())) from None

    def publish(self, topic: str, subject: str, message: str) -> None:
        members = {"TopicArn": topic, "Subject": subject, "Message": message}
        self.call("sns", "Publish", members, Arn.parse(topic).region)


def _fit(value: Any, shape: Any) -> Any:
    match shape.type_name, value:
        case "structure", dict():
            names = {name.lower(): name for name in shape.members}
            given = {names.get(key.lower()): part for key, part in value.items() if part is not None}
            return {name: _fit(part, shape.members[name]) for name, part in given.items() if name}
        case "list", list():
            return [_fit(item, shape.member) for item in value]
        case "list", dict():
            return [_fit({"Key": key, "Value": part}, shape.member) for key, part in value.items()]
        case "map", dict():
            return {key: _fit(part, shape.value) for key, part in value.items()}
        case _, bytes():
            return value
        case "string", _:
            return json.dumps(value) if isinstance(value, dict | list) else text(value)
        case "integer" | "long", str():
            return int(value)
        case "double" | "float", str():
            return float(value)
        case "boolean", str():
            return value.lower() == "true"
    return value
