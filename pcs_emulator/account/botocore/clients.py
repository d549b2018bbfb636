"""Private boto3 clients that reach moto in process, for providers. They have no way to the network."""

import functools
import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from botocore import UNSIGNED, xform_name
from botocore.config import Config

from pcs_emulator.account.botocore.sessions import isolated_session
from pcs_emulator.account.botocore.wire import as_request, as_response
from pcs_emulator.account.moto import mock
from pcs_emulator.account.moto.patching import setting
from pcs_emulator.kernel.wire import Reply, Request

_send: ContextVar[Callable[[Request], Reply]] = ContextVar("send")
_CREATION_LOCK = threading.Lock()


@functools.cache
def _session() -> Any:
    session = isolated_session()
    session.unregister("before-send", mock.stubber())  # Or each call would run twice under mock_aws.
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


def model(service: str, region: str) -> Any:
    return _client(service, region).meta.service_model


@functools.cache
def service_names() -> list[str]:
    return list(_session().get_available_services())


def call(
    serve: Callable[[str, Request], Reply], service: str, region: str, operation: str, members: dict[str, Any]
) -> dict[str, Any]:
    """`serve` gets the signing name and the request. Raises botocore's exceptions."""
    client = _client(service, region)
    signing_name = client.meta.service_model.signing_name
    signed = f"AWS4-HMAC-SHA256 Credential=cloudformation/20000101/{region}/{signing_name}/aws4_request,"

    def send(request: Request) -> Reply:
        request.headers["authorization"] = signed
        return serve(signing_name, request)

    with setting(_send, send):
        reply: dict[str, Any] = getattr(client, xform_name(operation))(**members)
    return reply
