"""The WSGI application. AWS requests bypass Flask, which would cost more than a PCS operation does."""

import functools
import ipaddress
import re
from collections.abc import Iterable
from http import HTTPStatus
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from pcs_emulator.core.lock import Core, Peer, current_peer
from pcs_emulator.kernel.outside import current_work, work_of
from pcs_emulator.kernel.wire import Reply, Request, json_reply
from pcs_emulator.pcs.access import REST_PORT
from pcs_emulator.web.router import route

HEALTH_PATH = "/_pcs/health"
_SLURM_PATH = re.compile(r"/slurm(db)?/v0\.|/openapi(/v3/?|\.json)?$")
_STATUS_LINES = {status.value: f"{status.value} {status.phrase}" for status in HTTPStatus}
_HEALTHY = Reply(200, [("Content-Type", "application/json")], b'{"status": "ok"}')


class App:
    def __init__(self, core: Core) -> None:
        self._core = core

    @functools.cached_property
    def _own_routes(self) -> WSGIApplication:
        from pcs_emulator.web.routes import create_app

        return create_app(self._core)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        current_work.set(work_of(environ.get("HTTP_X_AMZ_SECURITY_TOKEN", "")))
        current_peer.set(Peer(environ["REMOTE_ADDR"], environ["REMOTE_PORT"], environ.get("HTTP_HOST", "")))
        if _is_from_foreign_page(environ):
            reply = json_reply({"message": "Requests from other web pages are refused."}, 403)
        elif path == HEALTH_PATH:
            reply = _HEALTHY
        elif path.split("/")[1:2] == ["_pcs"] or path == "/moto-api/reset" or _is_browsers_first_visit(environ):
            environ.pop("wsgi.file_wrapper", None)  # The channel takes bytes alone.
            return self._own_routes(environ, start_response)
        elif _is_for_slurm(environ):
            from pcs_emulator.web.slurm import serve

            reply = serve(self._core, _request(environ))
        else:
            reply = route(self._core, _request(environ))
        headers = reply.headers
        if environ["REQUEST_METHOD"] != "HEAD":
            headers = [header for header in headers if header[0] != "Content-Length"]
            headers.append(("Content-Length", str(len(reply.body))))
        start_response(_STATUS_LINES.get(reply.status) or f"{reply.status} Unknown", headers)
        return [reply.body]


def _request(environ: WSGIEnvironment) -> Request:
    headers = {key[5:].replace("_", "-").lower(): value for key, value in environ.items() if key[:5] == "HTTP_"}
    if "CONTENT_TYPE" in environ:
        headers["content-type"] = environ["CONTENT_TYPE"]
    path = environ["REQUEST_URI"].partition("?")[0]
    return Request(environ["REQUEST_METHOD"], path, environ["QUERY_STRING"], headers, environ["wsgi.input"].read())


def _is_for_slurm(environ: dict[str, Any]) -> bool:
    """A request that AWS's clients have signed may be for a bucket of that name."""
    authorization = environ.get("HTTP_AUTHORIZATION", "")
    if authorization.startswith("AWS") or "Signature=" in environ["QUERY_STRING"] or "HTTP_X_AMZ_TARGET" in environ:
        return False
    has_token = "HTTP_X_SLURM_USER_TOKEN" in environ or authorization.startswith("Bearer ")
    return (
        has_token
        or environ.get("HTTP_HOST", "").endswith(f":{REST_PORT}")
        or bool(_SLURM_PATH.match(environ["PATH_INFO"]))
    )


def _is_browsers_first_visit(environ: dict[str, Any]) -> bool:
    if environ["REQUEST_METHOD"] != "GET" or "HTTP_AUTHORIZATION" in environ or environ["QUERY_STRING"]:
        return False
    path = environ["PATH_INFO"]
    return path == "/favicon.ico" or (path == "/" and "text/html" in environ.get("HTTP_ACCEPT", ""))


def _is_from_foreign_page(environ: dict[str, Any]) -> bool:
    if (origin := environ.get("HTTP_ORIGIN")) is not None:
        host = environ.get("HTTP_HOST", "")
        return origin != f"http://{host}" or _is_public_name(host)
    # Images and links carry no Origin. A link may open the page, and nothing else.
    opens_the_page = environ["PATH_INFO"] in ("/", "/_pcs", "/_pcs/") and not environ["QUERY_STRING"]
    return environ.get("HTTP_SEC_FETCH_SITE") in ("cross-site", "same-site") and not opens_the_page


def _is_public_name(host: str) -> bool:
    """Whoever owns such a name can point it at this machine, and so pass for the emulator's own page."""
    name = host.rpartition("]")[0].lstrip("[") or host.partition(":")[0]
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return "." in name and not name.endswith(".localhost")
    return False
