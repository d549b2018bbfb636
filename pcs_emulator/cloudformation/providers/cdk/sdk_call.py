"""AwsCustomResource: one SDK call for each of Create, Update and Delete, with its reply flattened."""

import datetime
import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from pcs_emulator.cloudformation.account_client import AccountClient, acting_as
from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.kernel import patterns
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


class _Call(BaseModel):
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


def answer(client: AccountClient, event: dict[str, Any]) -> dict[str, Any]:
    properties, kind = event["ResourceProperties"], event["RequestType"]
    calls = {
        name: _Call.model_validate_json(properties[name])
        for name in ("Create", "Update", "Delete")
        if properties.get(name)
    }
    fixed = [call.physical_resource_id.get("id") for name, call in calls.items() if kind in ("Create", name)]
    physical_id = next(filter(None, fixed), event.get("PhysicalResourceId") or event["LogicalResourceId"])
    if not (call := calls.get(kind)):
        return {"PhysicalResourceId": physical_id}
    try:
        flat = dict(_flattened(_invoke(client, call, _with_id(call.parameters, physical_id))))
    except ResourceError as error:
        if not _is_ignored(call, error):
            raise
        flat = {}
    paths = (
        (call.output_path,) if call.output_path else ("",) if call.output_paths is None else tuple(call.output_paths)
    )
    if path := call.physical_resource_id.get("responsePath"):
        physical_id = flat.get(path, physical_id)
    return {
        "PhysicalResourceId": physical_id,
        "Data": {key: value for key, value in flat.items() if key.startswith(paths)},
    }


def _is_ignored(call: _Call, error: ResourceError) -> bool:
    try:
        pattern = call.ignore_error_codes_matching
        return bool(pattern and patterns.matches(pattern, error.cause or "Error", whole=False))
    except (patterns.PatternError, patterns.PatternTooCostly) as problem:
        raise ResourceError(f"ignoreErrorCodesMatching: {problem}") from None


def _plain(name: str) -> str:
    return re.sub("[^a-z0-9]", "", name.lower())


def _invoke(client: AccountClient, call: _Call, parameters: dict[str, Any]) -> dict[str, Any]:
    from pcs_emulator.account.botocore import clients

    wanted, region = _plain(call.service.removeprefix("@aws-sdk/client-")), call.region or client.scope.region
    service = next((name for name in clients.service_names() if _plain(name) == _SERVICES.get(wanted, wanted)), None)
    if not service or not re.fullmatch("[a-z0-9-]{1,40}", region):
        raise ResourceError(f"There is no service {call.service:.100} in {region:.100}.")
    actions = {name.lower(): name for name in clients.model(service, region).operation_names}
    if not (action := actions.get(call.action.lower()) or actions.get(call.action.lower().removesuffix("command"))):
        raise ResourceError(f"Unable to find command named: {call.action:.100}Command in {service}")
    account = next(iter((call.assumed_role_arn or "").split(":")[4:5]), client.scope.account)
    caller = client.caller._replace(scope=Scope(account, region)).in_role(call.assumed_role_arn, "AwsCustomResource")
    with acting_as(caller):
        reply = client.pcs_once(action, **parameters) if service == "pcs" else client.call(service, action, parameters)
    return {"region": region} | {name: value for name, value in reply.items() if name != "ResponseMetadata"}


def _with_id(value: Any, physical_id: str) -> Any:
    if isinstance(value, dict):
        return {key: _with_id(part, physical_id) for key, part in value.items()}
    if isinstance(value, list):
        return [_with_id(item, physical_id) for item in value]
    return physical_id if value == _OWN_ID else value


def _flattened(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(part, f"{path}.{key}" if path else str(key))
    elif isinstance(value, bytes) or hasattr(value, "read"):
        yield path, (value if isinstance(value, bytes) else value.read()).decode(errors="replace")
    else:
        yield path, value.isoformat() if isinstance(value, datetime.datetime) else value
