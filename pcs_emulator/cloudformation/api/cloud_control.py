"""The Cloud Control API on the providers that stacks use, for each type that can be read back."""

import copy
import json
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import Annotated, Any

import jsonpatch
import jsonpointer
import pydantic
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_pascal, to_snake
from pydantic_core import from_json

from pcs_emulator.cloudformation import providers
from pcs_emulator.cloudformation.account_client import AccountClient, acting_as
from pcs_emulator.cloudformation.api.actions import paged
from pcs_emulator.cloudformation.errors import ResourceError, already_exists
from pcs_emulator.cloudformation.language import schemas, validation
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.base import Order, Provider
from pcs_emulator.cloudformation.providers.pcs import PcsProvider
from pcs_emulator.cloudformation.records import Desired, StackResource
from pcs_emulator.cloudformation.tasks import Cancelled, Task
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.log import report_fault
from pcs_emulator.kernel.wire import Reply, Request, json_reply, request_id

MAX_REQUESTS = 1000
MAX_PATCH_OPERATIONS = 1000
_OPERATIONS = (
    "CancelResourceRequest",
    "CreateResource",
    "DeleteResource",
    "GetResource",
    "GetResourceRequestStatus",
    "ListResourceRequests",
    "ListResources",
    "UpdateResource",
)
_EXCEPTIONS = {
    "NotFound": "ResourceNotFoundException",
    "Throttling": "ThrottlingException",
    "AccessDenied": "AccessDeniedException",
}
_UNDER_WAY = ("IN_PROGRESS", "CANCEL_IN_PROGRESS")

Members = dict[str, Any]
Document = Annotated[str, Field(max_length=262_144)]


class _Given(BaseModel):
    model_config = ConfigDict(alias_generator=to_pascal, strict=True)

    type_name: str | None = None
    type_version_id: str | None = None
    role_arn: str | None = None
    identifier: str | None = None
    desired_state: Document | None = None
    patch_document: Document | None = None
    resource_model: Document | None = None
    client_token: str | None = None
    request_token: str | None = None
    next_token: str | None = None
    max_results: Annotated[int, Field(ge=1, le=100)] = 100
    resource_request_status_filter: dict[str, list[str]] = {}

    def text(self, member: str) -> str:
        if not (value := getattr(self, member)):
            raise _invalid(f"{to_pascal(member)} is required.")
        return str(value)

    def parsed(self, member: str, kind: type) -> Any:
        try:
            value = from_json(self.text(member), allow_inf_nan=False)
        except ValueError as error:
            raise _invalid(f"{to_pascal(member)} is not JSON: {error}") from None
        if not isinstance(value, kind):
            raise _invalid(f"{to_pascal(member)} must be a JSON {'array' if kind is list else 'object'}.")
        return value

    @property
    def provider(self) -> Provider:
        name = self.text("type_name")
        if schemas.is_custom(name) or not schemas.find(name):
            raise Refusal("TypeNotFoundException", f"The type '{name:.200}' cannot be found.")
        if not ((provider := providers.of(name)).reader or isinstance(provider, PcsProvider)):
            raise Refusal(
                "UnsupportedActionException",
                f"The emulator cannot read {name:.200} back, so Cloud Control does not serve it.",
            )
        return provider

    @property
    def key(self) -> str:
        """The identifier, which may also be given as a JSON object."""
        text = self.text("identifier")
        return self.provider.identifier(self.parsed("identifier", dict)) if text.startswith("{") else text


def _invalid(message: str) -> Refusal:
    return Refusal("ValidationException", message)


class CloudControl:
    def __init__(self, client: AccountClient) -> None:
        self._client = client
        self._requests: OrderedDict[str, tuple[_Given, Members]] = OrderedDict()
        self._tasks: dict[str, Task] = {}

    def serve(self, operation: str, request: Request) -> Reply:
        if operation not in _OPERATIONS:
            raise Refusal("NotImplemented", f"Cloud Control's {operation:.100} is not implemented.")
        try:
            given = _Given.model_validate_json(request.body or b"{}")
        except pydantic.ValidationError as error:
            problem = error.errors()[0]
            raise _invalid(f"{'.'.join(map(str, problem['loc'])) or 'The body'}: {problem['msg']}") from None
        if given.type_version_id:
            raise Refusal(
                "NotImplemented", "The member TypeVersionId is not implemented: only AWS's own types exist here."
            )
        try:
            with acting_as(self._client.caller.in_role(given.role_arn, "CloudControl")):
                return json_reply(self._replay(given, operation) or getattr(self, to_snake(operation))(given))
        except ResourceError as error:
            handler = f"HandlerErrorCode: {error.code}, RequestToken: {request_id()}"
            message = f"{given.type_name} Handler returned status FAILED: {error.message} ({handler})"
            raise Refusal(_EXCEPTIONS.get(error.code, "GeneralServiceException"), message) from None

    def _replay(self, given: _Given, operation: str) -> Members | None:
        for earlier, event in self._requests.values() if given.client_token else ():
            if earlier.client_token == given.client_token:
                if earlier != given or not operation.upper().startswith(event["Operation"]):
                    other = f"an existing operation with RequestToken {event['RequestToken']}"
                    raise Refusal(
                        "ClientTokenConflictException",
                        f"ClientToken {given.client_token} is already associated with {other}",
                    )
                return {"ProgressEvent": event}
        return None

    def create_resource(self, given: _Given) -> Members:
        provider = given.provider
        properties = _conformed(provider, given.parsed("desired_state", dict))
        if read_only := sorted(properties.keys() & schemas.of(provider.type).read_only):
            raise _invalid(f"Model validation failed (readOnlyProperties [{', '.join(read_only)}] cannot be specified)")

        async def create(order: Order) -> None:
            if name := provider.taken_name(self._client, properties):
                raise already_exists(provider.type, name)
            await provider.create(order)

        return self._start(given, "CREATE", create, None, properties, {})

    def get_resource(self, given: _Given) -> Members:
        model = given.provider.read(self._client, given.key)
        return {"TypeName": given.type_name, "ResourceDescription": _description(given.provider, model)}

    def update_resource(self, given: _Given) -> Members:
        provider, current = given.provider, given.provider.read(self._client, given.key)
        patched = _patched(provider, current, given.parsed("patch_document", list))

        async def update(order: Order) -> None:
            _recall(order, provider, current)
            await provider.update(order)

        return self._start(
            given, "UPDATE", update, given.key, _settable(provider, patched), _settable(provider, current)
        )

    def delete_resource(self, given: _Given) -> Members:
        async def delete(order: Order) -> None:
            _recall(order, provider, model := provider.read(self._client, key))
            order.desired = Desired(_settable(provider, model))
            await provider.delete(order)

        provider, key = given.provider, given.key
        return self._start(given, "DELETE", delete, key, {}, {})

    def list_resources(self, given: _Given) -> Members:
        provider, wanted = given.provider, given.parsed("resource_model", dict) if given.resource_model else {}
        if not isinstance(provider, PcsProvider):
            every = [
                model for model in provider.read_all(self._client) if all(model.get(k) == v for k, v in wanted.items())
            ]
            models, token = self._page(given, every, provider.identifier)
        elif provider.noun != "Cluster" and not wanted.get("ClusterId"):
            raise Refusal("InvalidRequestException", f"Listing {provider.type} needs a ResourceModel with ClusterId.")
        else:
            members = {"maxResults": given.max_results, "nextToken": given.next_token}
            models, token = provider.list_page(self._client, clusterIdentifier=wanted.get("ClusterId"), **members)
        reply = {"TypeName": provider.type, "ResourceDescriptions": [_description(provider, model) for model in models]}
        return reply | {"NextToken": token} if token else reply

    def _page(
        self, given: _Given, items: list[Members], key: Callable[[Members], str]
    ) -> tuple[Sequence[Members], str | None]:
        try:
            return paged(self._client.pager, str(given.type_name), items, key, given.next_token, given.max_results)
        except Refusal as refusal:
            raise _invalid(refusal.message) from None

    def cancel_resource_request(self, given: _Given) -> Members:
        event = self.get_resource_request_status(given)["ProgressEvent"]
        if event["OperationStatus"] != "IN_PROGRESS":
            message = (
                f"Cannot cancel the request {event['RequestToken']}, which is in the status {event['OperationStatus']}"
            )
            raise Refusal("ConcurrentModificationException", message)
        event["OperationStatus"] = "CANCEL_IN_PROGRESS"
        self._tasks[event["RequestToken"]].cancel()
        return {"ProgressEvent": event}

    def get_resource_request_status(self, given: _Given) -> Members:
        self._client.timeline.note_poll()
        if (token := given.text("request_token")) not in self._requests:
            raise Refusal("RequestTokenNotFoundException", f"Request with token {token:.200} was not found")
        return {"ProgressEvent": self._requests[token][1]}

    def list_resource_requests(self, given: _Given) -> Members:
        events = [event for _, event in self._requests.values()]
        for name, member in (("Operations", "Operation"), ("OperationStatuses", "OperationStatus")):
            if wanted := given.resource_request_status_filter.get(name):
                events = [event for event in events if event[member] in wanted]
        shown, token = self._page(given, events, lambda event: str(event["RequestToken"]))
        return {"ResourceRequestStatusSummaries": shown} | ({"NextToken": token} if token else {})

    def _start(
        self,
        given: _Given,
        operation: str,
        action: Callable[[Order], Awaitable[None]],
        key: str | None,
        new: Properties,
        old: Properties,
    ) -> Members:
        for _, other in self._requests.values() if key else ():
            if other.get("Identifier") == key and other["OperationStatus"] in _UNDER_WAY:
                raise Refusal("ConcurrentOperationException", f"Request {other['RequestToken']} is at work on {key}.")
        provider, timeline = given.provider, self._client.timeline
        resource = StackResource(provider.type.rpartition(":")[2], provider.type, Desired(new))
        event: Members = {"TypeName": provider.type, "RequestToken": request_id(), "Operation": operation}

        def report(status: str, **members: Any) -> None:
            event.update(members, OperationStatus=status, EventTime=timeline.now)
            if key or resource.physical_id:
                event["Identifier"] = key or provider.identifier_of(resource)

        async def work() -> None:
            order = Order(self._client, resource, Desired(new), Desired(old), None)
            try:
                await action(order)
            except Cancelled:
                report("CANCEL_COMPLETE")
            except ResourceError as error:
                report("FAILED", ErrorCode=error.code, StatusMessage=error.message)
            except Exception as error:
                report("FAILED", ErrorCode="InternalFailure", StatusMessage=report_fault(error))
            else:
                report("SUCCESS", **({"StatusMessage": " ".join(order.notes)} if order.notes else {}))
            del self._tasks[event["RequestToken"]]

        report("IN_PROGRESS")
        self._tasks[event["RequestToken"]] = self._client.tasks.spawn(work)
        timeline.after(0, lambda: report(event["OperationStatus"]))  # By then a creation has its identifier.
        self._requests[event["RequestToken"]] = given, event
        if len(self._requests) > MAX_REQUESTS:
            self._requests.popitem(last=False)
        return {"ProgressEvent": event}


def _description(provider: Provider, model: Properties) -> Members:
    return {"Identifier": provider.identifier(model), "Properties": json.dumps(model)}


def _recall(order: Order, provider: Provider, model: Properties) -> None:
    """What a stack would have kept from the creation."""
    order.resource.physical_id, order.resource.attributes = provider.physical_id(model), dict(model)


def _settable(provider: Provider, model: Properties) -> Properties:
    return {name: value for name, value in model.items() if name not in schemas.of(provider.type).read_only}


def _conformed(provider: Provider, properties: Any, tolerated: Collection[validation.Problem] = ()) -> Properties:
    conformed, problems = validation.conform(schemas.of(provider.type), properties)
    if new := [problem for problem in problems if problem not in tolerated]:
        raise Refusal(
            "ValidationException", f"Model validation failed ({chr(10).join(map(str, new))})", hint=new[0].hint
        )
    return conformed


def _patched(provider: Provider, current: Properties, patch: list[Any]) -> Properties:
    base, schema = copy.deepcopy(current), schemas.of(provider.type)
    if isinstance(provider, PcsProvider):  # PCS shows no empty list, but a client that sent one will patch it by index.
        base = {"Tags": {}, "SlurmConfiguration": {}} | base
        for *outer, name in (path.split(".") for path, value in provider.clearing_values.items() if value == []):
            schemas.at(base, outer).setdefault(name, [])
    if len(patch) > MAX_PATCH_OPERATIONS or sum(schemas.at(step, ["op"]) == "copy" for step in patch) > 5:
        raise _invalid(f"A PatchDocument may have at most {MAX_PATCH_OPERATIONS} operations, 5 of them copies.")
    try:
        patched = _conformed(provider, jsonpatch.apply_patch(base, patch), validation.conform(schema, current)[1])
    except (jsonpatch.JsonPatchException, jsonpointer.JsonPointerException, TypeError, RecursionError) as error:
        raise _invalid(f"Invalid patch update: {error!s:.300}") from None
    for path in schema.create_only:
        if schemas.at(patched, path) != schemas.at(current, path):
            name = "/".join(path)
            message = f"Invalid patch update: createOnlyProperties [/properties/{name}] cannot be updated"
            raise Refusal("NotUpdatableException", message)
    # Terraform's awscc provider diffs outputs too, and so removes those that its plan does not know yet.
    for name in sorted(schema.read_only & patched.keys()):
        if patched[name] != current.get(name):
            raise _invalid(f"Invalid patch update: readOnlyProperties [/properties/{name}] cannot be updated")
    return patched
