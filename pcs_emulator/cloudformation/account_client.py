"""The public operations of PCS and of the other services, as templates and providers call them."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol
from urllib.parse import parse_qs, unquote, urlsplit

from pcs_emulator.account.gateway import Gateway
from pcs_emulator.account.lookups import MotoAccount
from pcs_emulator.account.moto.resources import MotoResource
from pcs_emulator.api.errors import PcsError
from pcs_emulator.calls import permissions
from pcs_emulator.calls.call import Call, T
from pcs_emulator.calls.chain import Chain
from pcs_emulator.cloudformation.errors import ResourceError, ValidationError
from pcs_emulator.cloudformation.language.decode import file_text, text
from pcs_emulator.cloudformation.signals import Callbacks
from pcs_emulator.cloudformation.tasks import Signal, Tasks, Turns
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.ids import Streams
from pcs_emulator.kernel.outside import OutsideWork
from pcs_emulator.kernel.scope import Caller, Scope
from pcs_emulator.kernel.settings import Settings
from pcs_emulator.kernel.wire import Reply, Request, request_id
from pcs_emulator.pcs.call import PcsCall
from pcs_emulator.pcs.operations.table import REQUESTS
from pcs_emulator.pcs.store.records import Region
from pcs_emulator.pcs.store.state import State
from pcs_emulator.policy.evaluation import Need

ATTEMPTS = 3
_HANDLER_CODES = {
    "AccessDeniedException": "AccessDenied",
    "ConflictException": "ResourceConflict",
    "InternalServerException": "ServiceInternalError",
    "ResourceNotFoundException": "NotFound",
    "ServiceQuotaExceededException": "ServiceLimitExceeded",
    "ThrottlingException": "Throttling",
}
# Services spell these errors in many ways. Each pattern is for a whole error code.
_CODES_BY_CAUSE = {
    "NotFound": (
        r"[\w.]*(NotFound|DoesNotExist|NonExistent\w+)(Exception|Fault)?|NoSuch\w+|\w+\.(Unknown|NotAttached)|"
        r"InvalidDocument"
    ),
    "AlreadyExists": (
        r"\w*AlreadyExists(Exception|Fault)?|BucketAlreadyOwnedByYou|ResourceExistsException|"
        r"[\w.]+\.Duplicate"
    ),
    "AccessDenied": r"AccessDenied(Exception)?|UnauthorizedOperation",
    "Throttling": r"Throttling(Exception)?|RequestLimitExceeded",
    "InvalidRequest": r"(Invalid|Validation|Malformed|Missing|BadRequest)[\w.]*",
}
_BUCKET_HOST = re.compile(r"(.+)\.s3(?:[.-][a-z0-9-]+){0,3}\.amazonaws\.com(?:\.cn)?|(.+?)(?:\.s3)?\.localhost")

Handler = Callable[[dict[str, Any]], dict[str, Any] | None]


_caller: ContextVar[Caller | None] = ContextVar("caller", default=None)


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
        self.timeline = host.state.timeline
        self.duration = host.state.duration
        self.pager = host.state.pager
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

    def is_allowed(self, action: str) -> bool:
        return not permissions.denial(self._state, self.caller, [Need(action)])

    def serve(self, call: Call[T]) -> T:
        """For work that stands for a call, though it sends no request."""
        try:
            return self._host.chain.serve(call)
        except Refusal as refusal:
            raise refused(refusal.code, refusal.message) from None

    def pcs_once(self, operation: str, **members: Any) -> dict[str, Any]:
        call = PcsCall(self._state, self.caller, operation, json.dumps(members).encode())
        try:
            reply: dict[str, Any] = json.loads(self._host.chain.serve(call))
        except PcsError as error:
            code = _HANDLER_CODES.get(error.code, "InvalidRequest")
            code = "AlreadyExists" if error.is_duplicate else code
            raise ResourceError(error.message, code, error.code) from None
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

    def transition_of(self, arn: str) -> Signal:
        """Fires when a PCS resource's present transition ends, so that nothing has to poll."""
        signal, resource = Signal(), self.pcs_region.by_arn(arn)
        if resource and resource.pending:
            resource.watchers.append(signal.fire)
        else:
            signal.fire()
        return signal

    def members_of(self, service: str, operation: str) -> set[str]:
        from pcs_emulator.account.botocore import clients

        return {
            name.lower()
            for name in clients.model(service, self.scope.region).operation_model(operation).input_shape.members
        }

    def call(
        self,
        service: str,
        operation: str,
        members: dict[str, Any],
        region: str | None = None,
        also_needs: Sequence[str] = (),
    ) -> dict[str, Any]:
        """Members are matched without regard to case and converted to the API's types. Unknown ones are left out."""
        from botocore.exceptions import BotoCoreError, ClientError

        from pcs_emulator.account.botocore import clients

        caller = self.caller._replace(scope=Scope(self.caller.scope.account, region or self.caller.scope.region))

        def serve(name: str, request: Request) -> Reply:
            if name in ("cloudformation", "cloudcontrolapi"):
                return self._serve_own(caller, name, request)
            return self._host.gateway.serve(caller, name, request, also_needs=also_needs)

        try:
            shape = clients.model(service, caller.scope.region).operation_model(operation).input_shape
            return clients.call(serve, service, caller.scope.region, operation, _fit(members, shape) if shape else {})
        except ClientError as error:
            raise refused(str(error.response["Error"].get("Code")), error.response["Error"].get("Message")) from None
        except (BotoCoreError, ValueError) as error:
            raise ResourceError(" ".join(str(error).split())) from None

    def publish(self, topic: str, subject: str, message: str) -> None:
        region = next(iter(topic.split(":")[3:4]), "") or None
        self.call("sns", "Publish", {"TopicArn": topic, "Subject": subject, "Message": message}, region)

    def read_url(self, url: str) -> str:
        """A template in the emulated S3, by any form of its URL."""
        try:
            parts = urlsplit(url)
        except ValueError:
            raise ValidationError(f"TemplateURL must be a supported URL, not {url:.1024}") from None
        host, path = parts.hostname or "", unquote(parts.path).removeprefix("/")
        if in_host := _BUCKET_HOST.fullmatch(host[:255]):
            bucket, key = in_host[1] or in_host[2], path
        else:
            bucket, _, key = (f"{host}/{path}" if parts.scheme == "s3" else path).partition("/")
        version = parse_qs(parts.query).get("versionId", [None])[0]
        content = self.account.s3_object(self.scope, bucket, key, version)
        if content is None:
            raise ValidationError(
                f"S3 error: the emulated S3 has no key {key:.1024} in a bucket {bucket:.100}, and nothing is fetched "
                f"from the network. Upload it or use --bucket. The URL was {url:.1024}"
            )
        return file_text(content, url)


def refused(cause: str, message: str | None) -> ResourceError:
    code = next(
        (code for code, pattern in _CODES_BY_CAUSE.items() if re.fullmatch(pattern, cause)), "GeneralServiceException"
    )
    return ResourceError(message or cause, code, cause)


def _fit(value: Any, shape: Any) -> Any:
    match shape.type_name, value:
        case "structure", dict():
            names = {name.lower(): name for name in shape.members}
            known = {
                names[key.lower()]: part for key, part in value.items() if key.lower() in names and part is not None
            }
            return {name: _fit(part, shape.members[name]) for name, part in known.items()}
        case "list", list():
            return [_fit(item, shape.member) for item in value]
        case "list", dict():
            return [_fit({"Key": key, "Value": part}, shape.member) for key, part in value.items()]
        case "map", dict():
            return {key: _fit(part, shape.value) for key, part in value.items()}
        case "string", _:
            return json.dumps(value) if isinstance(value, dict | list) else text(value)
        case "integer" | "long", str():
            return int(value)
        case "double" | "float", str():
            return float(value)
        case "boolean", str():
            return value.lower() == "true"
    return value
