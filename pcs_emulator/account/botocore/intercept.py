"""Takes botocore's requests for AWS before they leave the process, whenever their client was made."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from botocore.awsrequest import AWSPreparedRequest
from botocore.configprovider import ConfiguredEndpointProvider
from botocore.credentials import Credentials
from botocore.endpoint import Endpoint
from botocore.signers import RequestSigner

from pcs_emulator.account.botocore.wire import as_request, as_response
from pcs_emulator.account.exchange import Exchange, Forward
from pcs_emulator.account.gateway import to_moto_app
from pcs_emulator.account.moto.patching import require
from pcs_emulator.kernel.wire import Reply, Request, is_aws_host


class _Interception(NamedTuple):
    route: Callable[[Request, Forward | None], Reply]
    is_mock: bool


_active: list[_Interception] = []  # The innermost is last.


@contextmanager
def intercepting(route: Callable[[Request, Forward | None], Reply]) -> Iterator[None]:
    with _activated(_Interception(route, is_mock=False)):
        yield


@contextmanager
def mocking(route: Callable[[Request, Forward | None], Reply]) -> Iterator[None]:
    """On top of moto's `mock_aws`. New clients in this process, and in no other, ignore configured endpoints."""
    from moto.core.models import MockAWS

    from pcs_emulator.account.moto import isolation  # noqa: F401

    with MockAWS(), _activated(_Interception(route, is_mock=True)):
        yield


@contextmanager
def _activated(interception: _Interception) -> Iterator[None]:
    _active.append(interception)
    try:
        yield
    finally:
        _active.remove(interception)


def _is_taken(prepared: Any) -> bool:
    return bool(_active and is_aws_host(urlsplit(prepared.url).hostname or ""))


def _while_active(target: type, name: str) -> Callable[[Callable[..., Any]], None]:
    original = require(target, name)

    def install(replacement: Callable[..., Any]) -> None:
        @functools.wraps(original)
        def dispatch(*arguments: Any, **options: Any) -> Any:
            return replacement(original, *arguments, **options) if _active else original(*arguments, **options)

        setattr(target, name, dispatch)

    return install


@_while_active(Endpoint, "_do_get_response")
def _do_get_response(original: Any, *arguments: Any, **options: Any) -> Any:
    if stubbers := sys.modules.get("moto.core.botocore_stubber"):  # A test may import moto at any time.
        _go_before(stubbers.BotocoreStubber)
    return original(*arguments, **options)


@functools.cache
def _go_before(stubber: type) -> None:
    @_while_active(stubber, "__call__")
    def _stand_back(original: Any, self: Any, event_name: str, request: Any, **options: Any) -> Any:
        return None if _is_taken(request) else original(self, event_name, request, **options)


@_while_active(Endpoint, "_send")
def _send(original: Any, endpoint: Any, prepared: Any) -> Any:
    if not _is_taken(prepared):
        return original(endpoint, prepared)
    route, is_mock = _active[-1]
    return as_response(
        prepared, route(as_request(prepared), functools.partial(_to_mock, prepared) if is_mock else None)
    )


@_while_active(RequestSigner, "get_auth_instance")
def _get_auth_instance(original: Any, signer: Any, *arguments: Any, **options: Any) -> Any:
    """A client that was made at import may have found no credentials."""
    if signer._credentials is None and not options.get("request_credentials"):
        options["request_credentials"] = Credentials("testing", "testing")
    return original(signer, *arguments, **options)


@_while_active(ConfiguredEndpointProvider, "provide")
def _provide(original: Any, provider: Any) -> Any:
    return None if _active[-1].is_mock else original(provider)


def _to_mock(prepared: Any, exchange: Exchange) -> Reply:
    """Through moto's in-process path, which honours the configuration of an outer `mock_aws`."""
    from moto.core.models import botocore_stubber

    headers = dict(prepared.headers) | {"x-moto-account-id": exchange.scope.account}
    again = AWSPreparedRequest(prepared.method, prepared.url, headers, exchange.request.body, False)
    answer = botocore_stubber.process_request(again)
    if answer is None or answer[2] == "Not yet implemented":  # FIPS and dual-stack hosts are new to moto.
        return to_moto_app(exchange)
    status, reply_headers, body = answer
    return Reply(status, list(dict(reply_headers).items()), body.encode() if isinstance(body, str) else body)
