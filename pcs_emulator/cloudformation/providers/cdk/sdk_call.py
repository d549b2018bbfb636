"""AwsCustomResource: one SDK call for each of Create, Update and Delete, with its reply flattened."""

import datetime
import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from pcs_emulator.cloudformation.account_client import AccountClient, acting_as
from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language.decode import with_leaves
from pcs_emulator.kernel import patterns
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.scope import Scope

_OWN_ID = "PHYSICAL:RESOURCEID:"
# Where the JavaScript SDK's name for a service is not botocore's, spelling aside.
_SERVICES = {
    "cloudwatchevents": "events",
    "cloudwatchlogs": "logs",
    "cognitoidentityprovider": "cognitoidp",
    "cognitoidentityserviceprovider": "cognitoidp",
    "configservice": "config",
    "directoryservice": "ds",
    "elasticloadbalancing": "elb",
    "elasticloadbalancingv2": "elbv2",
    "eventbridge": "events",
    "sfn": "stepfunctions",
}


class _SdkCall(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    service: str
    action: str
    parameters: dict[str, Any] = {}
    physical_resource_id: dict[str, str] = {}
    region: str | None = None
    assumed_role_arn: str | None = None
    ignore_error_codes_matching: str | None = None
    output_path: str | None = None
    output_paths: list[str] | None = None

    def shows(self, path: str) -> bool:
        if self.output_path:
            return path.startswith(self.output_path)
        return self.output_paths is None or path.startswith(tuple(self.output_paths))


def answer(client: AccountClient, event: dict[str, Any]) -> dict[str, Any]:
    properties = event["ResourceProperties"]
    kind = event["RequestType"]
    kinds = [name for name in ("Create", "Update", "Delete") if properties.get(name)]
    calls = {name: _SdkCall.model_validate_json(properties[name]) for name in kinds}
    fixed = [call.physical_resource_id.get("id") for name, call in calls.items() if kind in ("Create", name)]
    physical_id = next(filter(None, fixed), event.get("PhysicalResourceId") or event["LogicalResourceId"])
    call = calls.get(kind)
    if not call:
        return {"PhysicalResourceId": physical_id}
    parameters = with_leaves(call.parameters, lambda value: physical_id if value == _OWN_ID else value)
    try:
        flat = dict(_flattened(_invoke(client, call, parameters)))
    except ResourceError as error:
        if not _is_ignored(call, error):
            raise
        flat = {}
    if path := call.physical_resource_id.get("responsePath"):
        physical_id = flat.get(path, physical_id)
    return {"PhysicalResourceId": physical_id, "Data": {key: value for key, value in flat.items() if call.shows(key)}}


def _is_ignored(call: _SdkCall, error: ResourceError) -> bool:
    try:
        pattern = call.ignore_error_codes_matching
        return bool(pattern and patterns.matches(pattern, error.cause or "Error", whole=False))
    except (patterns.PatternError, patterns.PatternTooCostly) as problem:
        raise ResourceError(f"ignoreErrorCodesMatching: {problem}") from None


def _plain(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name.lower())


def _invoke(client: AccountClient, call: _SdkCall, parameters: dict[str, Any]) -> dict[str, Any]:
    from pcs_emulator.account.botocore import clients

    wanted = _plain(call.service.removeprefix("@aws-sdk/client-"))
    region = call.region or client.scope.region
    service = next((name for name in clients.service_names() if _plain(name) == _SERVICES.get(wanted, wanted)), None)
    if not service or not re.fullmatch("[a-z0-9-]{1,40}", region):
        raise ResourceError(f"There is no service {call.service:.100} in {region:.100}.")
    actions = {name.lower(): name for name in clients.model(service, region).operation_names}
    action = actions.get(call.action.lower()) or actions.get(call.action.lower().removesuffix("command"))
    if not action:
        raise ResourceError(f"Unable to find command named: {call.action:.100}Command in {service}")
    account = Arn.parse(call.assumed_role_arn or "").account or client.scope.account
    caller = client.caller._replace(scope=Scope(account, region)).in_role(call.assumed_role_arn, "AwsCustomResource")
    with acting_as(caller):
        reply = client.pcs_once(action, **parameters) if service == "pcs" else client.call(service, action, parameters)
    reply.pop("ResponseMetadata", None)
    return {"region": region, **reply}


def _flattened(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, list):
        value = dict(enumerate(value))
    elif hasattr(value, "read"):
        value = value.read()
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _flattened(part, f"{path}.{key}" if path else str(key))
    elif isinstance(value, bytes):
        yield path, value.decode(errors="replace")
    else:
        yield path, value.isoformat() if isinstance(value, datetime.datetime) else value
