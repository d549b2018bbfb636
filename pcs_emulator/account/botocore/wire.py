"""Between botocore's requests and responses and ours."""

import io
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from botocore.awsrequest import AWSResponse

from pcs_emulator.kernel.wire import Reply, Request


class _Body(io.BytesIO):
    def stream(self, **_: Any) -> Iterator[bytes]:
        yield self.read()


def as_request(prepared: Any) -> Request:
    url = urlsplit(prepared.url)
    headers = {name.lower(): _text(value) for name, value in prepared.headers.items()}
    headers["host"] = url.netloc
    body = prepared.body.read() if hasattr(prepared.body, "read") else prepared.body or b""
    content = body.encode() if isinstance(body, str) else bytes(body)
    return Request(prepared.method, url.path or "/", url.query, headers, content)


def as_response(prepared: Any, reply: Reply) -> Any:
    return AWSResponse(prepared.url, reply.status, dict(reply.headers), _Body(reply.body))


def _text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)
