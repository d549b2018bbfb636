"""Private boto3 clients that reach moto in process, for providers. They have no way to the network."""

import functools
import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from botocore import UNSIGNED, xform_name
from botocore.config import Config
from moto.core.models import botocore_stubber

from pcs_emulator.account.botocore_wire import as_request, as_response
from pcs_emulator.account.gateway import Gateway
from pcs_emulator.kernel.scope import Caller
from pcs_emulator.sessions import isolated_session
from pcs_emulator.wire import Reply, Request

_send: ContextVar[Callable[[Request], Reply]] = ContextVar("send")
_CREATION_LOCK = threading.Lock()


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
    with _CREATION_LOCK:  # A botocore session is not thread-safe.
        return _session().create_client(service, region, endpoint_url="http://localhost", config=config)


def _answer(request: Any, **_: Any) -> Any:
    return as_response(request, _send.get()(as_request(request)))


def input_shape(service: str, region: str, operation: str) -> Any:
    return _client(service, region).meta.service_model.operation_model(operation).input_shape


def call(gateway: Gateway, caller: Caller, service: str, operation: str, members: dict[str, Any]) -> dict[str, Any]:
    """Raises botocore's exceptions. The caller holds the world's lock."""
    client = _client(service, caller.scope.region)
    signing_name = client.meta.service_model.signing_name
    signed = f"AWS4-HMAC-SHA256 Credential=cloudformation/20000101/{caller.scope.region}/{signing_name}/aws4_request,"

    def send(request: Request) -> Reply:
        request.headers["authorization"] = signed
        return gateway.serve(gateway.parse(caller, signing_name, request))

    token = _send.set(send)
    try:
        reply: dict[str, Any] = getattr(client, xform_name(operation))(**members)
    finally:
        _send.reset(token)
    return reply
