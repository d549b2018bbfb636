"""moto's own server application, called in process."""

from typing import Any
from urllib.parse import unquote

from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.test import EnvironBuilder, run_wsgi_app

from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply, Request

_HOP_BY_HOP = {"connection", "keep-alive", "transfer-encoding", "upgrade"}


def _backend_app(service: Any) -> Any:
    if not service:
        raise NotImplementedError("moto has no such service")
    return create_backend_app(service)


_APPLICATION = DomainDispatcherApplication(_backend_app)


def answer(request: Request, account: str) -> Reply:
    steps = [step for step in unquote(request.path).split("/") if step]
    if steps[:2] == ["moto-api", "recorder"]:
        raise Refusal("NotImplemented", "moto's recorder is off: it would write files and send requests.")
    headers = {name: value for name, value in request.headers.items() if name not in _HOP_BY_HOP}
    headers |= {"x-moto-account-id": account, "content-length": str(len(request.body))}
    environ = EnvironBuilder(
        path=request.path,
        base_url=f"http://{headers.get('host', 'localhost')}",
        query_string=request.query,
        method=request.method,
        headers=list(headers.items()),
        data=request.body,
    ).get_environ()
    environ["CONTENT_LENGTH"] = headers["content-length"]
    chunks, status, reply_headers = run_wsgi_app(_APPLICATION, environ, buffered=True)
    end_to_end = [(name, value) for name, value in reply_headers if name.lower() not in _HOP_BY_HOP]
    return Reply(int(status[:3]), end_to_end, b"".join(chunks))
