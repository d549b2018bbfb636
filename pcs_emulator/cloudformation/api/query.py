"""CloudFormation's wire protocol: form fields in, read by botocore's model of the API, and XML out."""

import functools
import re
from typing import Any
from urllib.parse import parse_qsl

from pcs_emulator.account.botocore.sessions import isolated_session
from pcs_emulator.cloudformation.engine.stacks import NAME
from pcs_emulator.cloudformation.errors import ValidationError, check_limits, violation
from pcs_emulator.cloudformation.records import Members
from pcs_emulator.kernel.wire import Reply, Request, request_id, xml_reply

MAX_FIELDS = 5000
_NAMESPACE = "http://cloudformation.amazonaws.com/doc/2010-05-15/"
_MAX_STEPS = 8
# What the service enforces although its published model does not say so.
_UNPUBLISHED = {"TemplateBody": {"max": 51_200}, "StackName": {"pattern": f"{NAME}|arn:[-a-zA-Z0-9:/._+]*"}}


@functools.cache
def _model() -> Any:
    return isolated_session().get_service_model("cloudformation")


def parse(action: str, request: Request) -> Members:
    """The members that were sent, in botocore's names and types."""
    try:
        form = f"{request.query}&{request.body.decode()}"
        pairs = parse_qsl(form, keep_blank_values=True, errors="strict", max_num_fields=MAX_FIELDS)
    except ValueError as error:
        raise ValidationError(f"The request is not a UTF-8 form of at most {MAX_FIELDS} fields: {error}") from None
    tree: Members = {}
    for key, value in pairs:
        *outer, last = key.split(".", _MAX_STEPS)
        node = tree
        for step in outer:
            node = node.setdefault(step, {}) if isinstance(node, dict) else node
        if not isinstance(node, dict):
            raise ValidationError(f"{key:.200} is given both as a value and as a structure.")
        node[last] = value
    if action == "CreateStack" and isinstance(tree.get("StackName"), str):
        check_limits(tree["StackName"], {"pattern": NAME}, "stackName")
    return dict(_read(tree, _model().operation_model(action).input_shape, ""))


def _read(value: Any, shape: Any, path: str) -> Any:
    kind = shape.type_name
    has_parts = kind in ("structure", "list", "map")
    if has_parts and value == "":
        value = {}
    if isinstance(value, dict) != has_parts:
        raise violation(value, path, f"be a {kind}")
    if kind == "structure":
        places = {name: f"{path}.{name[0].lower()}{name[1:]}".lstrip(".") for name in shape.members}
        if missing := [name for name in shape.required_members if name not in value]:
            raise violation(None, places[missing[0]], "not be null")
        return {name: _read(value[name], part, places[name]) for name, part in shape.members.items() if name in value}
    if kind == "boolean":
        if value.lower() not in ("true", "false"):
            raise violation(value, path, "be true or false")
        return value.lower() == "true"
    if kind == "list":
        items = value.get("member", {})
        items = items.values() if isinstance(items, dict) else [items]
        value = [_read(item, shape.member, f"{path}.{number}.member") for number, item in enumerate(items, 1)]
    elif kind == "integer":
        if not re.fullmatch("-?[0-9]{1,9}", value):
            raise violation(value, path, "be an integer")
        value = int(value)
    check_limits(value, shape.metadata | _UNPUBLISHED.get(shape.name, {}), path)
    return value


def reply(action: str, result: Members) -> Reply:
    members = {f"{action}Result": _as_xml(result), "ResponseMetadata": {"RequestId": request_id()}}
    return xml_reply({f"{action}Response": {"@xmlns": _NAMESPACE, **members}})


def _as_xml(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _as_xml(part) for name, part in value.items() if part is not None}
    return {"member": [_as_xml(item) for item in value]} if isinstance(value, list) else value
