"""Takes botocore's requests before they leave the process, on top of moto's `mock_aws`."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from moto.core.models import MockAWS, botocore_stubber

from pcs_emulator.account import backends
from pcs_emulator.account.gateway import Forward
from pcs_emulator.service.account import Scope
from pcs_emulator.wire import Reply, Request

_AWS_HOST = re.compile(r"\.(aws|amazon(aws|webservices)\.(com|com\.cn|eu)|(ic|sgov)\.gov|adc-e\.uk|scloud)$")


def as_request(prepared: Any) -> Request:
    url = urlsplit(prepared.url)
    headers = {name.lower(): _text(value) for name, value in prepared.headers.items()} | {"host": url.netloc}
    body = prepared.body.encode() if isinstance(prepared.body, str) else prepared.body
    return Request(prepared.method, url.path or "/", url.query, headers, body if isinstance(body, bytes) else b"")


def _text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


@contextmanager
def intercepting(route: Callable[[Request, Forward], Reply]) -> Iterator[None]:
    motos_own = botocore_stubber.process_request

    def process_request(prepared: Any) -> Any:
        request = as_request(prepared)
        if not _AWS_HOST.search(request.headers["host"].partition(":")[0]):
            return motos_own(prepared)

        def forward(request: Request, account: str) -> Reply:
            prepared.headers["x-moto-account-id"] = account
            answer = motos_own(prepared)
            if answer is None or answer[2] == "Not yet implemented":  # FIPS and dual-stack hosts are new to moto.
                from pcs_emulator.account import moto_app

                body = prepared.body.read() if hasattr(prepared.body, "read") else request.body
                return moto_app.forward(request._replace(body=body), account)
            status, headers, body = answer
            return Reply(status, list(dict(headers).items()), body.encode() if isinstance(body, str) else body)

        status, headers, body = route(request, forward)
        return status, dict(headers), body

    with MockAWS(), backends.overriding(botocore_stubber, process_request=process_request):
        try:
            yield
        finally:
            if MockAWS._nested_count > 1:  # An outer mock_aws goes on, and expects moto's default images.
                for account, regions in backends.in_use("ec2").items():
                    for region in regions:
                        from pcs_emulator.account import images

                        images.ec2_backend(Scope(account, region), with_default_images=True)
