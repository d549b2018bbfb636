"""Takes botocore's requests for AWS before they leave the process, whenever their client was made."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from botocore.awsrequest import AWSPreparedRequest, HeadersDict
from botocore.credentials import Credentials

from pcs_emulator.account.botocore.wire import as_request, as_response
from pcs_emulator.account.exchange import Exchange, Forward, to_moto_app
from pcs_emulator.account.moto import mock
from pcs_emulator.account.moto.patching import Patch, is_intercepted
from pcs_emulator.kernel.wire import Reply, Request, is_aws_host


class _Interception(NamedTuple):
    route: Callable[[Request, Forward | None], Reply]
    is_mock: bool


_active: list[_Interception] = []  # The innermost is last.


@contextmanager
def intercepting(route: Callable[[Request, Forward | None], Reply], *, is_mock: bool = False) -> Iterator[None]:
    _install_patches()
    interception = _Interception(route, is_mock)
    _active.append(interception)
    try:
        yield
    finally:
        _active.remove(interception)


@contextmanager
def mocking(route: Callable[[Request, Forward | None], Reply]) -> Iterator[None]:
    """On top of moto's `mock_aws`. New clients in this process, and in no other, ignore configured endpoints."""
    with mock.mock_aws(), intercepting(route, is_mock=True):
        _install_patch_of_moto()
        yield


@functools.cache
def _install_patches() -> None:
    for target, name, replacement in (
        ("botocore.endpoint:Endpoint", "_do_get_response", _go_before_moto),
        ("botocore.endpoint:Endpoint", "_send", _send),
        ("botocore.signers:RequestSigner", "get_auth_instance", _lend_credentials),
        ("botocore.configprovider:ConfiguredEndpointProvider", "provide", _ignore_endpoint),
    ):
        Patch(target, name, replacement, is_awake=lambda: _active).install()


@functools.cache
def _install_patch_of_moto() -> None:
    """moto also answers `requests`, which would take a presigned URL past IAM, the faults and the log."""

    def is_awake() -> bool:
        return bool(_active) and _active[-1].is_mock and not is_intercepted.get()

    Patch("moto.core.botocore_stubber:BotocoreStubber", "process_request", _take_presigned, is_awake).install()


def _take_presigned(original: Any, stubber: Any, prepared: Any) -> Any:
    if not (_is_taken(prepared) and _is_presigned(prepared)):
        return original(stubber, prepared)
    with mock.standing_back():
        reply = _active[-1].route(as_request(prepared), functools.partial(_to_mock, prepared))
    return reply.status, dict(reply.headers), reply.body


def _is_presigned(prepared: Any) -> bool:
    is_form = str(prepared.headers.get("Content-Type")).startswith("multipart/form-data")
    url = urlsplit(prepared.url)
    return "Signature=" in url.query or (is_form and ".s3" in f".{url.hostname}")


def _is_taken(prepared: Any) -> bool:
    return is_aws_host(urlsplit(prepared.url).hostname or "")


def _go_before_moto(original: Any, endpoint: Any, prepared: Any, *arguments: Any, **options: Any) -> Any:
    with mock.standing_back() if _is_taken(prepared) else nullcontext():
        return original(endpoint, prepared, *arguments, **options)


def _send(original: Any, endpoint: Any, prepared: Any) -> Any:
    if not _is_taken(prepared):
        return original(endpoint, prepared)
    route, is_mock = _active[-1]
    forward = functools.partial(_to_mock, prepared) if is_mock else None
    return as_response(prepared, route(as_request(prepared), forward))


def _lend_credentials(original: Any, signer: Any, *arguments: Any, **options: Any) -> Any:
    """A client that was made at import may have found none."""
    if signer._credentials is None and not options.get("request_credentials"):
        options["request_credentials"] = Credentials("testing", "testing")
    return original(signer, *arguments, **options)


def _ignore_endpoint(original: Any, provider: Any) -> Any:
    return None if _active[-1].is_mock else original(provider)


def _to_mock(prepared: Any, exchange: Exchange) -> Reply:
    request = exchange.request  # It may have been rewritten.
    url = urlsplit(prepared.url)._replace(path=request.path, query=request.query).geturl()
    headers = HeadersDict(prepared.headers)  # These keep the case of their names.
    headers.update({**request.headers, "x-moto-account-id": exchange.scope.account})
    reply = mock.answer(AWSPreparedRequest(request.method, url, headers, request.body, False))
    return reply or to_moto_app(exchange)  # FIPS and dual-stack hosts are new to moto.
