"""Private boto3 clients that reach moto in process, for providers. They have no way to the network."""

import functools
import io
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from botocore import UNSIGNED, xform_name
from botocore.awsrequest import AWSResponse
from botocore.config import Config
from moto.core.botocore_stubber import MockRawResponse
from moto.core.models import botocore_stubber

from pcs_emulator.account import backends
from pcs_emulator.account.gateway import Gateway
from pcs_emulator.account.intercept import as_request
from pcs_emulator.service.account import Caller, Scope
from pcs_emulator.sessions import isolated_session
from pcs_emulator.wire import Reply, Request

_send: ContextVar[Callable[[Request], Reply]] = ContextVar("send")


@functools.cache
def _session() -> Any:
    session = isolated_session()
    session.unregister("before-send", botocore_stubber)  # Or each call would run twice under mock_aws.
    session.register("before-send", _answer)
    return session


@functools.lru_cache(maxsize=100)
def _client(service: str, region: str) -> Any:
    config = Config(
        signature_version=UNSIGNED,
        retries={"total_max_attempts": 1},
        s3={"addressing_style": "path"},
        inject_host_prefix=False,
        proxies={},
        request_checksum_calculation="when_required",
    )
    return _session().create_client(service, region, endpoint_url="http://localhost", config=config)


def _answer(request: Any, **_: Any) -> Any:
    if isinstance(request.body, io.IOBase):
        request.body = request.body.read()
    status, headers, body = _send.get()(as_request(request))
    return AWSResponse(request.url, status, dict(headers), MockRawResponse(body))


def input_shape(service: str, region: str, operation: str) -> Any:
    with backends.LOCK:
        return _client(service, region).meta.service_model.operation_model(operation).input_shape


def call(gateway: Gateway, caller: Caller, service: str, operation: str, members: dict[str, Any]) -> dict[str, Any]:
    """Raises botocore's exceptions. The caller holds the emulator's lock."""
    with backends.LOCK:
        client = _client(service, caller.scope.region)
        signing_name = client.meta.service_model.signing_name
        signed = (
            f"AWS4-HMAC-SHA256 Credential=cloudformation/20000101/{caller.scope.region}/{signing_name}/aws4_request,"
        )

        def send(request: Request) -> Reply:
            request.headers["authorization"] = signed
            return gateway.serve(caller, signing_name, request)

        token = _send.set(send)
        try:
            reply: dict[str, Any] = getattr(client, xform_name(operation))(**members)
        finally:
            _send.reset(token)
        return reply


def function_code(scope: Scope, function_arn: str) -> bytes:
    """A Lambda function's zip file. The API would only give a URL on AWS's own hosts."""
    with backends.LOCK:
        return bytes(backends.backend("awslambda", scope).get_function(function_arn).code_bytes or b"")
