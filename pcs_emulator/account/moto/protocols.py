"""Requests and replies of any service, read and written by its model."""

import functools
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from botocore.awsrequest import HeadersDict
from botocore.exceptions import BotoCoreError
from botocore.model import OperationNotFoundError
from botocore.parsers import create_parser
from botocore.serialize import create_serializer
from botocore.validate import ParamValidator
from moto.backends import get_service_from_url
from moto.core.parse import PROTOCOL_PARSERS
from moto.core.request import Request as MotoRequest
from moto.core.request import determine_request_protocol
from moto.core.routing import NotFound, get_service_router
from moto.core.serialize import get_serializer_class
from moto.core.utils import get_service_model, service_name_from_moto_package_name

from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply, Request, request_id

# boto3's names, where the signing name does not lead to one model.
_MODELS = {
    "apigateway": ("apigateway", "apigatewayv2"),
    "cloudcontrolapi": ("cloudcontrol",),
    "elasticloadbalancing": ("elb", "elbv2"),
    "es": ("es", "opensearch"),
    "ses": ("ses", "sesv2"),
}


@functools.lru_cache(maxsize=500)
def _service_models(signing_name: str) -> list[Any]:
    if signing_name in _MODELS:
        return [get_service_model(name) for name in _MODELS[signing_name]]
    package = get_service_from_url(f"https://{signing_name}.us-east-1.amazonaws.com") or signing_name
    for name in (signing_name, service_name_from_moto_package_name(package)):
        with suppress(BotoCoreError):
            return [get_service_model(name)]
    return []


class Codec:
    """For one request, in that request's protocol."""

    def __init__(self, service: str, request: Request, named_action: str) -> None:
        self._service = service
        self._request = request
        self.in_path: dict[str, Any] = {}
        self.action = named_action  # In a REST protocol the route tells. It stays empty if none matches.
        models = _service_models(service)
        self._model: Any = next(filter(self._fits, models), models[0] if models else None)

    def _fits(self, model: Any) -> bool:
        if self.action:
            is_other_version = model.protocol == "query" and model.api_version.encode() not in self._request.body
            return self.action in model.operation_names and not is_other_version
        with suppress(NotFound, NotImplementedError, OperationNotFoundError, ValueError):
            operation, self.in_path = get_service_router(model.service_name).match(self._for_moto(b""))
            self.action = operation.name
        return bool(self.action)

    @property
    def operation(self) -> Any:
        if not self._model or self.action not in self._model.operation_names:
            raise Refusal("InvalidAction", f"{self._service} has no action {self.action}.")
        return self._model.operation_model(self.action)

    def read_members(self) -> dict[str, Any]:
        """In botocore's names and types, with each required one present."""
        operation = self.operation
        code = "InvalidParameterValue" if self._service == "ec2" else "ValidationException"
        given = self._for_moto(self._request.body)
        parts = {"method": given.method, "values": given.values, "headers": given.headers, "body": given.data}
        try:
            parser = PROTOCOL_PARSERS[self._protocol](operation, map_type=dict)
            members: dict[str, Any] = parser.parse({**parts, "url_path": given.path, "url_params": self.in_path})
        except Exception as error:  # The parsers meet what is malformed with whichever exception comes first.
            raise Refusal(code, f"The {self.action} request cannot be read: {error!s:.300}") from None
        if operation.input_shape:
            for name in operation.input_shape.required_members:
                is_structure = operation.input_shape.members[name].type_name == "structure"
                if is_structure and self._protocol in ("ec2", "query"):  # An empty one sends no field.
                    members.setdefault(name, {})
            report = ParamValidator().validate(members, operation.input_shape)
            if report.has_errors():
                raise Refusal(code, report.generate_report()[:1000])
        return members

    def write_request(self, members: dict[str, Any]) -> Request:
        """The same request with other members. Not for the REST protocols, which also have some in the path."""
        serializer = create_serializer(self._protocol, include_validation=False)
        written = serializer.serialize_to_request(members, self.operation)
        body = written["body"]
        if self._service == "sqs" and self._protocol == "query":
            # Its lists had other names, which botocore no longer writes.
            body = {**self._for_moto(self._request.body).values.to_dict(), **body}
        if isinstance(body, dict):
            body = urlencode(body).encode()
        headers = {**self._request.headers, "content-length": str(len(body))}
        headers["content-type"] = written["headers"]["Content-Type"]
        return Request("POST", self._request.path, "", headers, body)

    def read_error(self, reply: Reply) -> tuple[str, str]:
        """The code and the message that a client would read."""
        error = {}
        with suppress(Exception):  # The service has no model, or the reply is malformed.
            response = {"status_code": reply.status, "headers": HeadersDict(reply.headers), "body": reply.body}
            error = create_parser(self._protocol).parse(response, None)["Error"]
        status = f"HTTP {reply.status}"
        return error.get("Code") or status, error.get("Message") or status

    def write_reply(self, result: dict[str, Any]) -> Reply:
        written = get_serializer_class(self._model.service_name, self._protocol)(self.operation).serialize(result)
        headers = [*written["headers"].items(), ("x-amzn-RequestId", request_id())]
        body = written["body"]
        return Reply(written["status_code"], headers, body.encode() if isinstance(body, str) else body)

    @functools.cached_property
    def _protocol(self) -> Any:
        return determine_request_protocol(self._model, self._for_moto(b""))

    def _for_moto(self, body: bytes) -> Any:
        request = self._request
        url = f"http://{request.headers.get('host', 'localhost')}{request.path}?{request.query}"
        return MotoRequest.from_primitives(request.method, url, request.headers, body)
