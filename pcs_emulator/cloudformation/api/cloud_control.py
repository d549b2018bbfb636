"""The Cloud Control API on the providers that stacks use, for each type that can be read back."""

import json
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, NamedTuple

import pydantic
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_pascal
from pydantic_core import from_json

from pcs_emulator.cloudformation import providers
from pcs_emulator.cloudformation.account_client import AccountClient, acting_as
from pcs_emulator.cloudformation.api.resource_models import conformed, invalid, patched, settable
from pcs_emulator.cloudformation.engine.resource_steps import ProviderStep, create_unless_taken
from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language import schemas
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.base import Order, Provider
from pcs_emulator.cloudformation.providers.handler_call import rely_on_reads
from pcs_emulator.cloudformation.providers.pcs import PcsProvider
from pcs_emulator.cloudformation.records import Desired, Members, StackResource
from pcs_emulator.cloudformation.tasks import Cancelled, Task
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.log import report_fault
from pcs_emulator.kernel.paging import BadToken, Page, Pager
from pcs_emulator.kernel.wire import Reply, Request, json_reply, request_id

MAX_REQUESTS = 1000
_EXCEPTIONS = {
    "NotFound": "ResourceNotFoundException",
    "Throttling": "ThrottlingException",
    "AccessDenied": "AccessDeniedException",
}
_HANDLERS = {
    "CreateResource": ("create", "read"),
    "DeleteResource": ("delete", "read"),
    "GetResource": ("read",),
    "ListResources": ("list",),
    "UpdateResource": ("update", "read"),
}
_UNDER_WAY = ("IN_PROGRESS", "CANCEL_IN_PROGRESS")

_JsonText = Annotated[str, Field(max_length=262_144)]


class _Given(BaseModel):
    model_config = ConfigDict(alias_generator=to_pascal, strict=True)

    type_name: str | None = None
    type_version_id: str | None = None
    role_arn: str | None = None
    identifier: str | None = None
    desired_state: _JsonText | None = None
    patch_document: _JsonText | None = None
    resource_model: _JsonText | None = None
    client_token: str | None = None
    request_token: str | None = None
    next_token: str | None = None
    max_results: Annotated[int, Field(ge=1, le=100)] = 100
    resource_request_status_filter: dict[str, list[str]] = {}

    def text(self, member: str) -> str:
        if not (value := getattr(self, member)):
            raise invalid(f"{to_pascal(member)} is required.")
        return str(value)

    def parsed(self, member: str, kind: type) -> Any:
        try:
            value = from_json(self.text(member), allow_inf_nan=False)
        except ValueError as error:
            raise invalid(f"{to_pascal(member)} is not JSON: {error}") from None
        if not isinstance(value, kind):
            raise invalid(f"{to_pascal(member)} must be a JSON {'array' if kind is list else 'object'}.")
        return value

    @property
    def provider(self) -> Provider:
        name = self.text("type_name")
        if schemas.is_custom(name) or not schemas.find(name):
            raise Refusal("TypeNotFoundException", f"The type '{name:.200}' cannot be found.")
        provider = providers.of(name)
        if not (provider.reader or isinstance(provider, PcsProvider)):
            message = f"The emulator cannot read {name:.200} back, so Cloud Control does not serve it."
            raise Refusal("UnsupportedActionException", message)
        return provider

    @property
    def key(self) -> str:
        """The identifier, which may also be given as a JSON object."""
        text = self.text("identifier")
        return self.provider.identifier(self.parsed("identifier", dict)) if text.startswith("{") else text


class _Accepted(NamedTuple):
    given: _Given
    event: Members
    task: Task


class CloudControl:
    def __init__(self, client: AccountClient, pager: Pager) -> None:
        self._client = client
        self._timeline = client.timeline
        self._tasks = client.tasks
        self._pager = pager
        self._requests: dict[str, _Accepted] = {}

    def serve(self, action: str, request: Request) -> Reply:
        if action not in _ACTIONS:
            raise Refusal("NotImplemented", f"Cloud Control's {action:.100} is not implemented.")
        try:
            given = _Given.model_validate_json(request.body or b"{}")
        except pydantic.ValidationError as error:
            problem = error.errors()[0]
            raise invalid(f"{'.'.join(map(str, problem['loc'])) or 'The body'}: {problem['msg']}") from None
        if given.type_version_id:
            message = "The member TypeVersionId is not implemented: only AWS's own types exist here."
            raise Refusal("NotImplemented", message)
        if given.role_arn:
            self._client.check_role(given.role_arn)
        try:
            with acting_as(self._client.caller.in_role(given.role_arn, "CloudControl")):
                if action in _HANDLERS:
                    rely_on_reads(self._client, given.provider.type, *_HANDLERS[action])
                reply = self._replay(given, action) or _ACTIONS[action](self, given)
        except ResourceError as error:
            handler = f"HandlerErrorCode: {error.code}, RequestToken: {request_id()}"
            message = f"{given.type_name} Handler returned status FAILED: {error.message} ({handler})"
            raise Refusal(_EXCEPTIONS.get(error.code, "GeneralServiceException"), message) from None
        return json_reply({name: value for name, value in reply.items() if value is not None})

    def _replay(self, given: _Given, action: str) -> Members | None:
        if not given.client_token:
            return None
        for token, earlier in self._requests.items():
            if earlier.given.client_token == given.client_token:
                if earlier.given == given and action.upper().startswith(earlier.event["Operation"]):
                    return {"ProgressEvent": earlier.event}
                message = f"ClientToken {given.client_token} is already associated with an existing operation"
                raise Refusal("ClientTokenConflictException", f"{message} with RequestToken {token}")
        return None

    def create_resource(self, given: _Given) -> Members:
        provider = given.provider
        properties = conformed(provider, given.parsed("desired_state", dict))
        if read_only := sorted(properties.keys() & schemas.of(provider.type).read_only):
            raise invalid(f"Model validation failed (readOnlyProperties [{', '.join(read_only)}] cannot be specified)")
        return self._start(given, "CREATE", partial(create_unless_taken, provider), self._order(provider, properties))

    def get_resource(self, given: _Given) -> Members:
        model = given.provider.read(self._client, given.key)
        return {"TypeName": given.type_name, "ResourceDescription": _description(given.provider, model)}

    def update_resource(self, given: _Given) -> Members:
        provider = given.provider
        current = provider.read(self._client, given.key)
        wanted = patched(provider, current, given.parsed("patch_document", list))
        order = self._order(provider, settable(provider, wanted), settable(provider, current))
        _recall(order, provider, current)
        return self._start(given, "UPDATE", provider.update, order)

    def delete_resource(self, given: _Given) -> Members:
        provider = given.provider

        async def delete(order: Order) -> None:
            model = provider.read(self._client, given.key)
            _recall(order, provider, model)
            order.desired = Desired(settable(provider, model))
            await provider.delete(order)

        return self._start(given, "DELETE", delete, self._order(provider, {}))

    def list_resources(self, given: _Given) -> Members:
        provider = given.provider
        wanted = given.parsed("resource_model", dict) if given.resource_model else {}
        if not isinstance(provider, PcsProvider):
            every = provider.read_all(self._client)
            found = [model for model in every if all(model.get(name) == value for name, value in wanted.items())]
            models, token = self._page(given, found, provider.identifier)
        elif provider.noun != "Cluster" and not wanted.get("ClusterId"):
            raise Refusal("InvalidRequestException", f"Listing {provider.type} needs a ResourceModel with ClusterId.")
        else:
            members = {"maxResults": given.max_results, "nextToken": given.next_token}
            models, token = provider.list_page(self._client, clusterIdentifier=wanted.get("ClusterId"), **members)
        shown = [_description(provider, model) for model in models]
        return {"TypeName": provider.type, "ResourceDescriptions": shown, "NextToken": token}

    def _page(self, given: _Given, items: list[Members], name: Callable[[Members], str]) -> Page[Members]:
        try:
            return self._pager.page(given.type_name, items, given.next_token, given.max_results, name=name)
        except BadToken:
            raise invalid(f"{given.next_token} is not a valid NextToken") from None

    def cancel_resource_request(self, given: _Given) -> Members:
        event = self.get_resource_request_status(given)["ProgressEvent"]
        token = event["RequestToken"]
        if event["OperationStatus"] != "IN_PROGRESS":
            message = f"Cannot cancel the request {token}, which is in the status {event['OperationStatus']}"
            raise Refusal("ConcurrentModificationException", message)
        event["OperationStatus"] = "CANCEL_IN_PROGRESS"
        self._requests[token].task.cancel()
        return {"ProgressEvent": event}

    def get_resource_request_status(self, given: _Given) -> Members:
        self._timeline.note_poll()
        token = given.text("request_token")
        if token not in self._requests:
            raise Refusal("RequestTokenNotFoundException", f"Request with token {token:.200} was not found")
        return {"ProgressEvent": self._requests[token].event}

    def list_resource_requests(self, given: _Given) -> Members:
        events = [accepted.event for accepted in self._requests.values()]
        for name, member in (("Operations", "Operation"), ("OperationStatuses", "OperationStatus")):
            if wanted := given.resource_request_status_filter.get(name):
                events = [event for event in events if event[member] in wanted]
        shown, token = self._page(given, events, lambda event: str(event["RequestToken"]))
        return {"ResourceRequestStatusSummaries": shown, "NextToken": token}

    def _order(self, provider: Provider, new: Properties, old: Properties | None = None) -> Order:
        resource = StackResource(provider.type.rpartition(":")[2], provider.type, Desired(new))
        return Order(self._client, resource, Desired(new), Desired(old or {}), None)

    def _start(self, given: _Given, verb: str, step: ProviderStep, order: Order) -> Members:
        key = None if verb == "CREATE" else given.key
        for token, other in self._requests.items():
            if key and other.event.get("Identifier") == key and other.event["OperationStatus"] in _UNDER_WAY:
                raise Refusal("ConcurrentOperationException", f"Request {token} is at work on {key}.")
        event: Members = {"TypeName": given.type_name, "RequestToken": request_id(), "Operation": verb}

        def report(status: str, **members: Any) -> None:
            event.update(members, OperationStatus=status, EventTime=self._timeline.now)
            if key or order.id:
                event["Identifier"] = key or given.provider.identifier_of(order.resource)

        async def work() -> None:
            try:
                await step(order)
            except Cancelled:
                report("CANCEL_COMPLETE")
            except ResourceError as error:
                report("FAILED", ErrorCode=error.code, StatusMessage=error.message)
            except Exception as error:
                report("FAILED", ErrorCode="InternalFailure", StatusMessage=report_fault(error))
            else:
                if order.notes:
                    event["StatusMessage"] = " ".join(order.notes)
                report("SUCCESS")

        report("IN_PROGRESS")
        self._requests[event["RequestToken"]] = _Accepted(given, event, self._tasks.spawn(work))
        self._timeline.after(0, lambda: report(event["OperationStatus"]))  # By then a creation has its identifier.
        if len(self._requests) > MAX_REQUESTS:
            del self._requests[next(iter(self._requests))]
        return {"ProgressEvent": event}


_ACTIONS = {
    "CancelResourceRequest": CloudControl.cancel_resource_request,
    "CreateResource": CloudControl.create_resource,
    "DeleteResource": CloudControl.delete_resource,
    "GetResource": CloudControl.get_resource,
    "GetResourceRequestStatus": CloudControl.get_resource_request_status,
    "ListResourceRequests": CloudControl.list_resource_requests,
    "ListResources": CloudControl.list_resources,
    "UpdateResource": CloudControl.update_resource,
}


def _description(provider: Provider, model: Properties) -> Members:
    return {"Identifier": provider.identifier(model), "Properties": json.dumps(model)}


def _recall(order: Order, provider: Provider, model: Properties) -> None:
    """What a stack would have kept from the creation."""
    order.resource.physical_id = provider.physical_id(model)
    order.resource.attributes = dict(model)
