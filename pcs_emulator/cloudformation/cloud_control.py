"""The Cloud Control API for the PCS types, on the providers that stacks use."""

import copy
import json
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from typing import Annotated, Any

import jsonpatch
import jsonpointer
import pydantic
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_pascal, to_snake
from pydantic_core import from_json

from pcs_emulator.cloudformation import providers
from pcs_emulator.cloudformation.account_client import AccountClient
from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language import schemas
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.base import Job
from pcs_emulator.cloudformation.providers.pcs import PcsProvider
from pcs_emulator.cloudformation.records import Desired, Resource
from pcs_emulator.log import report_fault
from pcs_emulator.wire import Refusal, Reply, Request, json_reply, request_id

MAX_REQUESTS = 1000
MAX_PATCH_OPERATIONS = 1000
_OPERATIONS = (
    "CreateResource",
    "DeleteResource",
    "GetResource",
    "GetResourceRequestStatus",
    "ListResourceRequests",
    "ListResources",
    "UpdateResource",
)
_EXCEPTIONS = {"NotFound": "ResourceNotFoundException", "Throttling": "ThrottlingException"}

Members = dict[str, Any]
Document = Annotated[str, Field(max_length=262_144)]


class _Given(BaseModel):
    model_config = ConfigDict(alias_generator=to_pascal, strict=True)

    type_name: str | None = None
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
    def provider(self) -> PcsProvider:
        name = self.text("type_name")
        if isinstance(provider := providers.BY_TYPE.get(name), PcsProvider):
            return provider
        if not schemas.find(name):
            raise Refusal("TypeNotFoundException", f"The type '{name:.200}' cannot be found.")
        raise Refusal(
            "UnsupportedActionException", f"The emulator's Cloud Control serves the PCS types, not {name:.200}."
        )

    @property
    def arn(self) -> str:
        arn = self.text("identifier")
        return str(self.parsed("identifier", dict).get("Arn")) if arn.startswith("{") else arn


def _invalid(message: str) -> Refusal:
    return Refusal("ValidationException", message)


class CloudControl:
    def __init__(self, client: AccountClient) -> None:
        self._client = client
        self._requests: OrderedDict[str, tuple[_Given, Members]] = OrderedDict()

    def serve(self, operation: str, request: Request) -> Reply:
        if operation not in _OPERATIONS:
            raise Refusal("NotImplemented", f"Cloud Control's {operation:.100} is not implemented.")
        try:
            given = _Given.model_validate_json(request.body or b"{}")
        except pydantic.ValidationError as error:
            problem = error.errors()[0]
            raise _invalid(f"{'.'.join(map(str, problem['loc'])) or 'The body'}: {problem['msg']}") from None
        try:
            return json_reply(self._replay(given, operation) or getattr(self, to_snake(operation))(given))
        except ResourceError as error:
            raise Refusal(_EXCEPTIONS.get(error.code, "GeneralServiceException"), error.message) from None

    def _replay(self, given: _Given, operation: str) -> Members | None:
        for earlier, event in self._requests.values() if given.client_token else ():
            if earlier.client_token == given.client_token:
                if earlier != given or not operation.upper().startswith(event["Operation"]):
                    raise Refusal("ClientTokenConflictException", "The client token was used for another request.")
                return {"ProgressEvent": event}
        return None

    def create_resource(self, given: _Given) -> Members:
        provider = given.provider
        properties = _conformed(provider, given.parsed("desired_state", dict))
        if read_only := sorted(properties.keys() & schemas.of(provider.type).read_only):
            raise _invalid(f"Model validation failed (readOnlyProperties [{', '.join(read_only)}] cannot be specified)")
        return self._start(given, "CREATE", provider.create, None, properties, {})

    def get_resource(self, given: _Given) -> Members:
        return {"TypeName": given.type_name, "ResourceDescription": _description(self._read(given))}

    def update_resource(self, given: _Given) -> Members:
        provider, current = given.provider, self._read(given)
        patched = _patched(provider, current, given.parsed("patch_document", list))
        return self._start(given, "UPDATE", provider.update, given.arn, patched, current)

    def delete_resource(self, given: _Given) -> Members:
        async def delete(job: Job) -> None:
            self._read(given)
            await provider.delete(job)

        provider = given.provider
        return self._start(given, "DELETE", delete, given.arn, {}, {})

    def list_resources(self, given: _Given) -> Members:
        provider, members = given.provider, {"maxResults": given.max_results, "nextToken": given.next_token}
        if provider.noun != "Cluster":
            if not given.resource_model or not (cluster := given.parsed("resource_model", dict).get("ClusterId")):
                raise Refusal(
                    "InvalidRequestException", f"Listing {provider.type} needs a ResourceModel with ClusterId."
                )
            members["clusterIdentifier"] = cluster
        models, token = provider.list_page(self._client, **members)
        reply = {"TypeName": provider.type, "ResourceDescriptions": [_description(model) for model in models]}
        return reply | {"NextToken": token} if token else reply

    def get_resource_request_status(self, given: _Given) -> Members:
        self._client.state.timeline.note_poll()
        if (token := given.text("request_token")) not in self._requests:
            raise Refusal("RequestTokenNotFoundException", f"Request with token {token:.200} was not found")
        return {"ProgressEvent": self._requests[token][1]}

    def list_resource_requests(self, given: _Given) -> Members:
        events = [event for _, event in self._requests.values()]
        for name, member in (("Operations", "Operation"), ("OperationStatuses", "OperationStatus")):
            if wanted := given.resource_request_status_filter.get(name):
                events = [event for event in events if event[member] in wanted]
        return {"ResourceRequestStatusSummaries": events}

    def _read(self, given: _Given) -> Properties:
        provider, arn = given.provider, given.arn
        missing = ResourceError(f"{provider.type} with identifier {arn:.200} was not found.", "NotFound")
        if arn.replace(":", "/").split("/")[-2:-1] != [provider.noun.lower()]:
            raise missing
        try:
            return provider.read(self._client, arn)
        except ResourceError as error:
            raise missing if error.code in ("NotFound", "InvalidRequest") else error from None

    def _start(
        self,
        given: _Given,
        operation: str,
        action: Callable[[Job], Awaitable[None]],
        arn: str | None,
        new: Properties,
        old: Properties,
    ) -> Members:
        for _, other in self._requests.values() if arn else ():
            if other.get("Identifier") == arn and other["OperationStatus"] == "IN_PROGRESS":
                raise Refusal("ConcurrentOperationException", f"Request {other['RequestToken']} is at work on {arn}.")
        provider, timeline = given.provider, self._client.state.timeline
        resource = Resource(provider.noun, provider.type, physical_id=arn)
        event: Members = {"TypeName": provider.type, "RequestToken": request_id(), "Operation": operation}

        def report(status: str, **members: Any) -> None:
            event.update(members, OperationStatus=status, EventTime=timeline.now)
            event.update({"Identifier": resource.physical_id} if resource.physical_id else {})

        async def work() -> None:
            try:
                await action(Job(self._client, resource, Desired(new), Desired(old), None))
            except ResourceError as error:
                report("FAILED", ErrorCode=error.code, StatusMessage=error.message)
            except Exception as error:
                report("FAILED", ErrorCode="InternalFailure", StatusMessage=report_fault(error))
            else:
                report("SUCCESS")

        report("IN_PROGRESS")
        self._client.tasks.spawn(work)
        timeline.after(0, lambda: report(event["OperationStatus"]))  # By then a creation has its identifier.
        self._requests[event["RequestToken"]] = given, event
        if len(self._requests) > MAX_REQUESTS:
            self._requests.popitem(last=False)
        return {"ProgressEvent": event}


def _description(model: Properties) -> Members:
    return {"Identifier": model["Arn"], "Properties": json.dumps(model)}


def _conformed(provider: PcsProvider, properties: Any) -> Properties:
    try:
        return schemas.of(provider.type).conform(properties)
    except ResourceError as error:
        raise _invalid(f"Model validation failed ({error.message})") from None


def _patched(provider: PcsProvider, current: Properties, patch: list[Any]) -> Properties:
    # PCS shows no empty list, but a client that sent one will patch it by index.
    base: Properties = {"Tags": {}, "SlurmConfiguration": {}} | copy.deepcopy(current)
    for path, clearing_value in provider.clearing_values.items():
        if clearing_value == []:
            *outer, name = path.split(".")
            schemas.at(base, outer).setdefault(name, [])
    if len(patch) > MAX_PATCH_OPERATIONS or sum(schemas.at(step, ["op"]) == "copy" for step in patch) > 5:
        raise _invalid(f"A PatchDocument may have at most {MAX_PATCH_OPERATIONS} operations, 5 of them copies.")
    try:
        patched = _conformed(provider, jsonpatch.apply_patch(base, patch))
    except (jsonpatch.JsonPatchException, jsonpointer.JsonPointerException, TypeError, RecursionError) as error:
        raise _invalid(f"Invalid patch update: {error!s:.300}") from None
    schema = schemas.of(provider.type)
    for (name,) in schema.create_only:
        if patched.get(name) != current.get(name):
            message = f"Invalid patch update: createOnlyProperties [/properties/{name}] cannot be updated"
            raise Refusal("NotUpdatableException", message)
    # Terraform's awscc provider diffs outputs too, and so removes those that its plan does not know yet.
    for name in sorted(schema.read_only & patched.keys()):
        if patched[name] != current.get(name):
            raise _invalid(f"Invalid patch update: readOnlyProperties [/properties/{name}] cannot be updated")
    return patched
