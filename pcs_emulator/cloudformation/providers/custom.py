"""Custom resources, answered by the test, by a built-in answer, over a topic or by the template's own Python."""

import copy
import json
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from pcs_emulator.account.service_call import spellings
from pcs_emulator.calls.call import Call
from pcs_emulator.cloudformation.account_client import AccountClient, Handler, acting_as
from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language.decode import text
from pcs_emulator.cloudformation.providers import cdk
from pcs_emulator.cloudformation.providers.base import Order, Provider
from pcs_emulator.cloudformation.records import StackResource
from pcs_emulator.cloudformation.runtime.invocation import HandlerInvocation
from pcs_emulator.cloudformation.signals import MAX_CALLBACK_BYTES
from pcs_emulator.cloudformation.tasks import Future
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.wire import request_id
from pcs_emulator.policy.needs import Need

Response = dict[str, Any]
MAX_TIMEOUT_SECONDS = 3600


class CustomResourceProvider(Provider):
    volatile_attributes = ".*"

    async def create(self, order: Order) -> None:
        await self._send(order, "Create", {})

    async def update(self, order: Order) -> None:
        if order.properties["ServiceToken"] != order.old["ServiceToken"] and order.desired != order.resource.desired:
            raise ResourceError("Modifying service token is not allowed.")
        old_id = order.id
        await self._send(order, "Update", {"PhysicalResourceId": old_id, "OldResourceProperties": order.old})
        order.has_replaced = order.id != old_id

    async def delete(self, order: Order) -> None:
        await self._send(order, "Delete", {"PhysicalResourceId": order.id})

    def current_attribute(self, client: AccountClient, resource: StackResource, name: str) -> Any:
        return None

    async def _send(self, order: Order, request_type: str, members: dict[str, Any]) -> None:
        event = {
            "RequestType": request_type,
            "ServiceToken": order.properties["ServiceToken"],
            "StackId": order.stack_id,
            "RequestId": request_id(),
            "LogicalResourceId": order.resource.logical_id,
            "ResourceType": order.resource.type,
            "ResourceProperties": order.properties,
            **members,
        }
        response = await _response(order, copy.deepcopy(event))
        has_succeeded = response.get("Status") == "SUCCESS"
        physical_id = response.get("PhysicalResourceId")
        # CloudFormation sends Delete for a creation that answered FAILED, but not for one that never answered.
        if (request_type == "Create" and "Status" in response) or (request_type == "Update" and has_succeeded):
            order.id = text(physical_id) if physical_id else order.id or order.new_name(128)
        if not has_succeeded:
            reason = f"{response.get('Reason')!s:.4000}"
            answered_so = f"Received response status [FAILED] from custom resource. Message returned: {reason}"
            answered_so += f" (RequestId: {event['RequestId']})"
            raise ResourceError(answered_so if "Status" in response else reason)
        data = response.get("Data")
        order.resource.attributes = dict(data) if isinstance(data, dict) else {}


class _InvokeCall(Call[None]):
    """CloudFormation's request that the function be run. Whatever stands in for the function answers later."""

    def __init__(self, client: AccountClient, function_arn: str) -> None:
        super().__init__("lambda", "Invoke", client.caller)
        self._function_arn = function_arn
        self.resource = function_arn[:200]

    def needs(self) -> list[Need]:
        return [Need("lambda:InvokeFunction")]

    def subjects(self) -> set[str]:
        return spellings(self._function_arn)

    def run(self) -> None:
        pass


async def _response(order: Order, event: dict[str, Any]) -> Response:
    client = order.client
    resource = order.resource
    if Arn.parse(event["ServiceToken"]).service == "lambda":
        client.serve(_InvokeCall(client, event["ServiceToken"]))
    if handler := client.handlers.get(resource.logical_id) or client.handlers.get(resource.type):
        return await _outside(order, partial(_call_handler, handler, event))
    if built_in := cdk.answer_for(event):
        return _within_limit(_call_built_in(client, built_in, event))
    if Arn.parse(event["ServiceToken"]).service == "sns":
        return await _over_topic(order, event)
    if not client.settings.run_custom_resources:
        raise ResourceError(
            f"Nothing answers the custom resource {resource.logical_id} ({resource.type}). Give it an answer with "
            "answer_custom_resource or, in this process, a function with register_custom_resource. Or let the "
            "template's own Python run with --run-custom-resources (the setting run_custom_resources)."
        )
    return _within_limit(await _outside(order, partial(_invocation(client, event).run, client.outside)))


async def _outside(order: Order, work: Callable[[], Response]) -> Response:
    answered = Future(can_be_left=False)  # Only its answer tells what there is to delete.
    order.client.outside.start(work, answered.fire, lambda fault: {"Reason": fault})
    return dict(await answered)


def _within_limit(response: Response) -> Response:
    if len(json.dumps(response.get("Data"), separators=(",", ":"), default=str)) > MAX_CALLBACK_BYTES:
        return {"Reason": "Response object is too long."}
    return response


def _call_built_in(client: AccountClient, answer: cdk.Answer, event: dict[str, Any]) -> Response:
    try:
        role = client.call("lambda", "GetFunctionConfiguration", {"FunctionName": event["ServiceToken"]})["Role"]
    except ResourceError:
        role = None
    try:
        function = client.caller.in_role(role, event["ServiceToken"].rpartition(":")[2])
        with acting_as(function._replace(reads_as_on_aws=True, origin=function.origin._replace(is_redirected=False))):
            return {"Status": "SUCCESS"} | answer(client, event)
    except ResourceError as error:
        return {"Status": "FAILED", "Reason": str(error)}


async def _over_topic(order: Order, event: dict[str, Any]) -> Response:
    client = order.client
    timeout = text(order.properties.get("ServiceTimeout", MAX_TIMEOUT_SECONDS))
    if not (timeout.isdecimal() and 1 <= int(timeout[:9]) <= MAX_TIMEOUT_SECONDS):
        raise ResourceError(f"ServiceTimeout must be from 1 to {MAX_TIMEOUT_SECONDS}, not {timeout:.100}.")
    answered = Future()
    logical_id = order.resource.logical_id
    url = client.callbacks.open(client.endpoint_url(), event["StackId"], logical_id, client.timeline.now, answered.fire)
    try:
        message = json.dumps(event | {"ResponseURL": url})
        client.publish(event["ServiceToken"], "AWS CloudFormation custom resource request", message)
        response = await client.tasks.wait(answered, int(timeout))
    finally:
        client.callbacks.close(url)
    silence = "CloudFormation did not receive a response from your Custom Resource."
    return dict(response or {"Reason": f"{silence} Please check your logs for requestId [{event['RequestId']}]."})


def _call_handler(handler: Handler, event: dict[str, Any]) -> Response:
    try:
        result = handler(event) or {}
        if not isinstance(result, dict):
            raise TypeError(f"a handler gives a dict or None, not {type(result).__name__}")
    except BaseException as error:  # pytest's own failures are no Exceptions, and this thread has nobody to tell.
        return {"Status": "FAILED", "Reason": f"{type(error).__name__}: {error}"}
    if result.keys() <= {"PhysicalResourceId", "Data"}:
        return {"Status": "SUCCESS", **result}
    return {"Status": "SUCCESS", "Data": result}


def _invocation(client: AccountClient, event: dict[str, Any]) -> HandlerInvocation:
    if sys.platform == "win32":
        raise ResourceError("A template's Python runs in a fork, which Windows lacks. Use answer_custom_resource.")
    arn = event["ServiceToken"]
    try:
        found = client.call("lambda", "GetFunctionConfiguration", {"FunctionName": arn})
    except ResourceError:
        raise ResourceError(f"The ServiceToken {arn} is no Lambda function of the emulated account.") from None
    if not found.get("Runtime", "").startswith("python"):
        raise ResourceError(
            f"Only Python functions can run here, and {found['FunctionName']} is for {found.get('Runtime')}. "
            "Give it an answer with answer_custom_resource, which works on a server too."
        )
    if client.settings.enforce_iam and client.account.shuts_out(client.scope, found["Role"], "lambda"):
        raise ResourceError("The role defined for the function cannot be assumed by Lambda.")
    code = client.account.function_code(client.scope, arn)
    access_key = client.account.key_for_role(client.scope, found["Role"], found["FunctionName"])
    return HandlerInvocation(found, code, event, client.scope, access_key, client.endpoint_url())
