"""Custom resources, answered by a function that a test has registered or by the template's own Python."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

from pcs_emulator.cloudformation.account_client import Handler
from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language.decode import text
from pcs_emulator.cloudformation.providers.base import Job, Provider
from pcs_emulator.cloudformation.runtime.invocation import Function, Invocation
from pcs_emulator.cloudformation.tasks import Signal
from pcs_emulator.wire import request_id

Response = dict[str, Any]


class CustomResource(Provider):
    volatile_attributes = ".*"

    async def create(self, job: Job) -> None:
        await self._send(job, "Create", {})

    async def update(self, job: Job) -> None:
        if job.properties["ServiceToken"] != job.old["ServiceToken"] and job.desired != job.resource.desired:
            raise ResourceError("Modifying service token is not allowed.")
        old_id = job.id
        await self._send(job, "Update", {"PhysicalResourceId": old_id, "OldResourceProperties": job.old})
        job.has_replaced = job.id != old_id

    async def delete(self, job: Job) -> None:
        await self._send(job, "Delete", {"PhysicalResourceId": job.id})

    async def _send(self, job: Job, request_type: str, members: dict[str, Any]) -> None:
        event = {
            "RequestType": request_type,
            "ServiceToken": job.properties["ServiceToken"],
            "StackId": job.stack_id,
            "RequestId": request_id(),
            "LogicalResourceId": job.resource.logical_id,
            "ResourceType": job.resource.type,
            "ResourceProperties": job.properties,
            **members,
        }
        answered = Signal()
        job.client.host.outside.start(
            _answerer(job, copy.deepcopy(event)), answered.fire, lambda fault: {"Reason": fault}
        )
        response: Response = await answered
        has_succeeded, physical_id = response.get("Status") == "SUCCESS", response.get("PhysicalResourceId")
        # CloudFormation sends Delete for a creation that answered FAILED, but not for one that never answered.
        if (request_type == "Create" and "Status" in response) or (request_type == "Update" and has_succeeded):
            job.id = text(physical_id) if physical_id else job.id or job.new_name(128)
        if not has_succeeded:
            reason = f"{response.get('Reason')!s:.4000}"
            answered_so = f"Received response status [FAILED] from custom resource. Message returned: {reason}"
            raise ResourceError(answered_so if "Status" in response else reason)
        data = response.get("Data")
        job.resource.attributes = dict(data) if isinstance(data, dict) else {}


def _answerer(job: Job, event: dict[str, Any]) -> Callable[[], Response]:
    host, resource = job.client.host, job.resource
    handlers = job.client.handlers
    if handler := handlers.get(resource.logical_id) or handlers.get(resource.type):
        return partial(_call_handler, handler, event)
    if not host.state.settings.run_custom_resources:
        raise ResourceError(
            f"Nothing answers the custom resource {resource.logical_id} ({resource.type}). Register a function with "
            "Emulator.register_custom_resource, or let the template's own Python run with --run-custom-resources "
            "(the setting run_custom_resources)."
        )
    invocation = Invocation(_function(job, event["ServiceToken"]), event, job.client.scope, host.endpoint_url())
    return partial(invocation.run, host.outside)


def _call_handler(handler: Handler, event: dict[str, Any]) -> Response:
    try:
        result = handler(event) or {}
        if not isinstance(result, dict):
            raise TypeError(f"a handler gives a dict or None, not {type(result).__name__}")
    except BaseException as error:  # pytest's own failures are no Exceptions, and this thread has nobody to tell.
        return {"Status": "FAILED", "Reason": f"{type(error).__name__}: {error}"}
    return {"Status": "SUCCESS"} | (result if result.keys() <= {"PhysicalResourceId", "Data"} else {"Data": result})


def _function(job: Job, arn: str) -> Function:
    try:
        found = job.client.call("lambda", "GetFunctionConfiguration", {"FunctionName": arn})
    except ResourceError:
        raise ResourceError(f"The ServiceToken {arn} is no Lambda function of the emulated account.") from None
    if not found.get("Runtime", "").startswith("python"):
        raise ResourceError(
            f"Only Python functions can run here, and {found['FunctionName']} is for {found.get('Runtime')}. "
            "Answer for it with Emulator.register_custom_resource."
        )
    variables = found.get("Environment", {}).get("Variables", {})
    code = job.client.host.account.function_code(job.client.scope, arn)
    return Function(found["FunctionArn"], code, found["Handler"], found.get("Timeout", 3), variables)
