"""moto's own server application, called in process."""

import functools
from typing import Any
from urllib.parse import unquote

from moto.core import responses
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.test import EnvironBuilder, run_wsgi_app

from pcs_emulator.account.exchange import Exchange
from pcs_emulator.account.moto import isolation  # noqa: F401
from pcs_emulator.account.moto.patching import patches
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply

_HOP_BY_HOP = {"connection", "keep-alive", "transfer-encoding", "upgrade"}
_INVOCATIONS = ("Invoke", "InvokeAsync", "InvokeWithResponseStream")


@functools.cache
def _application() -> Any:
    application = DomainDispatcherApplication(_backend_app)
    application.get_backend_for_host = functools.lru_cache(1000)(application.get_backend_for_host)
    return application


@patches(responses)
@functools.cache
def method_names_from_class(original: Any, response_class: type) -> frozenset[str]:
    """This and the look-up of a host, both made anew for each request, would take half of a short call's time."""
    return frozenset(original(response_class))


def _backend_app(service: Any) -> Any:
    if not service:
        raise NotImplementedError("moto has no such service")
    return create_backend_app(service)


def forward(exchange: Exchange) -> Reply:
    request, account = exchange.request, exchange.scope.account
    if exchange.service == "lambda" and exchange.action in _INVOCATIONS:
        raise Refusal("NotImplemented", "The emulator does not invoke Lambda functions: moto would need Docker.")
    if [step for step in unquote(request.path).split("/") if step][:2] == ["moto-api", "recorder"]:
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
    chunks, status, reply_headers = run_wsgi_app(_application(), environ, buffered=True)
    kept = [(name, value) for name, value in reply_headers if name.lower() not in _HOP_BY_HOP]
    return Reply(int(status[:3]), kept, b"".join(chunks))
