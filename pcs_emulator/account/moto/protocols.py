"""Requests and replies of any service, read and written by its model through moto's parsers and serializers."""

import functools
from contextlib import suppress
from typing import Any

from botocore.awsrequest import HeadersDict
from botocore.exceptions import BotoCoreError
from botocore.model import OperationNotFoundError
from botocore.parsers import create_parser
from botocore.validate import ParamValidator
from moto.backend_index import backend_url_patterns
from moto.core.parse import PROTOCOL_PARSERS
from moto.core.request import Request as MotoRequest
from moto.core.request import determine_request_protocol
from moto.core.routing import NotFound, get_service_router
from moto.core.serialize import get_serializer_class
from moto.core.utils import get_service_model, service_name_from_moto_package_name

from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply, Request, request_id

Members = dict[str, Any]


@functools.lru_cache(maxsize=500)
def model_of(signing_name: str) -> Any:
    url = f"https://{signing_name}.us-east-1.amazonaws.com"
    package = next((name for name, pattern in backend_url_patterns if pattern.match(url)), signing_name)
    for name in (signing_name, service_name_from_moto_package_name(package)):
        with suppress(BotoCoreError):
            return get_service_model(name)
    return None


def _for_moto(request: Request) -> Any:
    url = f"http://{request.headers.get('host', 'localhost')}{request.path}?{request.query}"
    return MotoRequest.from_primitives(request.method, url, request.headers, request.body)


def match_route(service: str, request: Request) -> tuple[str, Members]:
    """The action of a REST request and the members in its path. The action is empty if no route matches."""
    if model := model_of(service):
        try:
            operation, in_path = get_service_router(model.service_name).match(_for_moto(request._replace(body=b"")))
        except (NotFound, NotImplementedError, OperationNotFoundError, ValueError):
            return "", {}
        return operation.name, in_path
    return "", {}


def read_members(service: str, action: str, request: Request, in_path: Members) -> Members:
    """In botocore's names and types, with each required one present."""
    model, given = model_of(service), _for_moto(request)
    if not model or action not in model.operation_names:
        raise Refusal("InvalidAction", f"{service} has no action {action}.")
    operation, code = (
        model.operation_model(action),
        "InvalidParameterValue" if service == "ec2" else "ValidationException",
    )
    parts = {"method": given.method, "values": given.values, "headers": given.headers, "body": given.data}
    try:
        parser = PROTOCOL_PARSERS[determine_request_protocol(model, given)](operation, map_type=dict)
        members: Members = parser.parse(parts | {"url_path": given.path, "url_params": in_path})
    except Exception as error:  # The parsers meet what is malformed with whichever exception comes first.
        raise Refusal(code, f"The {action} request cannot be read: {error!s:.300}") from None
    if operation.input_shape and (report := ParamValidator().validate(members, operation.input_shape)).has_errors():
        raise Refusal(code, report.generate_report()[:1000])
    return members


def read_error(service: str, request: Request, reply: Reply) -> tuple[str, str]:
    """The code and the message that a client would read."""
    error: Members = {}
    if model := model_of(service):
        with suppress(Exception):  # The parsers meet what is malformed with whichever exception comes first.
            protocol = determine_request_protocol(model, _for_moto(request._replace(body=b"")))
            response = {"status_code": reply.status, "headers": HeadersDict(reply.headers), "body": reply.body}
            error = create_parser(protocol).parse(response, None)["Error"]
    status = f"HTTP {reply.status}"
    return error.get("Code") or status, error.get("Message") or status


def write_reply(service: str, action: str, request: Request, result: Members) -> Reply:
    model = model_of(service)
    protocol = determine_request_protocol(model, _for_moto(request._replace(body=b"")))
    written = get_serializer_class(model.service_name, protocol)(model.operation_model(action)).serialize(result)
    headers, body = [*written["headers"].items(), ("x-amzn-RequestId", request_id())], written["body"]
    return Reply(written["status_code"], headers, body.encode() if isinstance(body, str) else body)
