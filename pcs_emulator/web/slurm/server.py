"""slurmrestd's HTTP: which cluster is meant, who calls, and the envelope around each answer."""

import functools
import logging
import re
from typing import Any
from urllib.parse import parse_qs, unquote

from pydantic_core import from_json, to_json

from pcs_emulator.core.lock import Core
from pcs_emulator.kernel.log import log_line, report_fault
from pcs_emulator.kernel.timeline import TooManySteps
from pcs_emulator.kernel.wire import Reply, Request
from pcs_emulator.pcs.access import REST_PORT, serves_rest
from pcs_emulator.pcs.store.records import Cluster
from pcs_emulator.pcs.store.state import State
from pcs_emulator.slurm import scheduler, tokens
from pcs_emulator.slurm.description import Dropped, Members
from pcs_emulator.slurm.errors import Code, SlurmError
from pcs_emulator.slurm.jobs import User
from pcs_emulator.web.slurm import accounts, cluster, job_history, jobs  # noqa: F401
from pcs_emulator.web.slurm.call import ROUTES, RestRequest, Route

MAX_BODY = 4 * 1024 * 1024
_RELEASES = {"25.05": (43, 7), "25.11": (44, 7), "26.05": (45, 3)}  # The newest API version, and the patch level.
_OLDEST_VERSION = 43
_PATH = re.compile(r"/(slurm|slurmdb)/v0\.0\.([0-9]{2})/+([^/]+)(?:/([^/]+))?/?")
_SPECIFICATIONS = ("/openapi", "/openapi.json", "/openapi/v3")
_UNKNOWN_PATH = (
    "Unable to find requested URL endpoint. Please query the '/openapi/v3' endpoint or visit "
    "'https://slurm.schedmd.com/rest_api.html' for the OpenAPI specification which includes a list of all possible "
    "slurmrestd endpoints."
)
_STATUSES = {
    Code.NONE: 200,
    Code.AUTHENTICATION: 511,
    Code.JOB_ID: 404,
    Code.DATABASE: 502,
    Code.QUERY: 422,
    Code.PATH: 422,
}
_NOBODY = User("nobody", None)


class _Refused(Exception):
    """With a status and plain text."""


def serve(core: Core, request: Request) -> Reply:
    try:
        with core as world:
            reply, outcome = _answer(world.state, request)
    except _Refused as refusal:
        status, outcome = refusal.args
        reply = Reply(status, [("Content-Type", "text/plain")], outcome.encode())
    except Exception as error:
        outcome = str(error) if isinstance(error, TooManySteps) else report_fault(error)
        reply = Reply(500, [("Content-Type", "text/plain")], outcome.encode())
    log_line(logging.INFO, "slurm", request.method, request.path, str(reply.status), outcome)
    return reply


def _token(headers: dict[str, str]) -> str:
    scheme, _, bearer = headers.get("authorization", "").partition(" ")
    if (scheme == "Bearer") == ("x-slurm-user-token" in headers):
        raise _Refused(401, "Authentication failure")
    return headers.get("x-slurm-user-token", bearer)


def _find_cluster(state: State, host: str, token: str) -> tuple[Cluster, dict[str, Any] | None]:
    """By the address that was called, and among those that have it, or else among all, by the token's key."""
    every = [cluster for region in state.regions.values() for cluster in region.clusters]
    address = host.removesuffix(f":{REST_PORT}").strip("[]")
    candidates = [each for each in every if address in (each.interface.address, each.interface.ipv6_address)] or every
    signed = next(
        ((each, claims) for each in candidates if (claims := tokens.claims_for(each, token)) is not None), None
    )
    found = signed or next(((each, None) for each in candidates if serves_rest(each)), None)
    if not (found and serves_rest(found[0])):
        raise _Refused(503, "No such cluster serves the REST API. It needs slurmRest mode STANDARD and must be usable.")
    return found


def _answer(state: State, request: Request) -> tuple[Reply, str]:
    cluster, claims = _find_cluster(state, request.headers.get("host", ""), _token(request.headers))
    user = tokens.user_of(state, cluster, claims) if claims else None
    if user and request.headers.get("x-slurm-user-name", user.name) != user.name:
        user = None  # PCS supports no impersonation.
    accepted = request.headers.get("accept", "*/*")
    if not ("json" in accepted or "*/*" in accepted or "application/*" in accepted or "yaml" in accepted):
        raise _Refused(415, "HTTP Accept header content type is unknown or unsupported")
    own = scheduler.of(state, cluster)
    if request.method == "GET" and request.path.rstrip("/") in _SPECIFICATIONS:
        return _reply(200, _specification(own), accepted), ""
    root, version, name, found = _find_route(own, request)
    if "," in request.query:
        raise _Refused(500, "Unspecified error")
    own.purge()
    call = RestRequest(
        own,
        version,
        user or _NOBODY,
        bool(user),
        name,
        parse_qs(request.query) if request.query else {},
        _body(request),
    )
    members = _run(call, root, found)
    errors = [
        {
            "description": each.description or found.failure.format(name),
            "error_number": each.code.number,
            "error": each.code.text,
        }
        | {"source": each.source or found.source}
        for each in call.reader.errors
    ]
    warnings = [{"description": description, "source": source} for description, source in call.reader.warnings[:100]]
    envelope = {
        "meta": _meta(root, version, own.config.version, cluster.name, own.config.has_accounting),
        "errors": errors[:100],
        "warnings": warnings,
    }
    return _reply(_status(call), members | envelope, accepted), str(call.reader.errors[-1]) if errors else ""


def _find_route(own: scheduler.Scheduler, request: Request) -> tuple[str, int, str, Route]:
    if match := _PATH.fullmatch(request.path):
        root, version, path, name = match[1], int(match[2]), match[3], unquote(match[4] or "")[:200]
        if "," in (match[4] or ""):
            raise _Refused(404, "Invalid or unknown URL path")
        literal = ROUTES.get((request.method, root, f"{path}/{name}" if name else path)) if name != "*" else None
        found = literal or (name and ROUTES.get((request.method, root, f"{path}/*")))
        is_served = _OLDEST_VERSION <= version <= _RELEASES[own.config.version][0] and (
            root == "slurm" or own.config.has_accounting
        )
        if found and is_served and version >= found.since:
            return root, version, "" if literal else name, found
    raise _Refused(404, _UNKNOWN_PATH)


def _body(request: Request) -> Any:
    if not request.body:
        return {}
    if len(request.body) > MAX_BODY:
        raise _Refused(413, f"The emulator takes a body of at most {MAX_BODY} bytes.")
    kind = request.headers.get("content-type", "")
    if kind in ("", "application/x-www-form-urlencoded"):
        raise _Refused(500, "Unspecified error")
    if kind != "application/json":
        raise _Refused(415, "MIME type is unknown to any loaded plugins")
    try:
        return from_json(request.body, allow_inf_nan=False)
    except ValueError:
        raise _Refused(400, "Failure during parsing") from None


def _run(call: RestRequest, root: str, found: Route) -> Members:
    try:
        if not call.is_authenticated and root == "slurmdb":
            raise SlurmError(
                Code.DATABASE, "Failed to open slurmdbd connection, authentication error", "openapi_get_db_conn"
            )
        if not call.is_authenticated and found.run is cluster.partitions:
            call.status = 511  # With no word of why.
            return found.empty
        if not call.is_authenticated and found.run is not cluster.ping:
            raise SlurmError(Code.AUTHENTICATION)
        return found.run(call)
    except SlurmError as error:
        call.reader.errors.append(error)
        if error.code in (Code.QUERY, Code.DATABASE):
            return {}
    except Dropped:
        pass
    return found.empty


def _status(call: RestRequest) -> int:
    if call.status or not call.reader.errors:
        return call.status or 200
    code = call.reader.errors[0].code if call.reader.errors[-1].code is not Code.QUERY else Code.QUERY
    is_callers_fault = code.number in range(2000, 3000) or code is Code.JOBS_ACTIVE
    return _STATUSES.get(code, 422 if is_callers_fault and call.is_new_release else 500)


def _reply(status: int, document: Members, accepted: str) -> Reply:
    body = to_json(document, inf_nan_mode="null")
    if status == 304:
        return Reply(status, [], b"")
    if "yaml" in accepted and "json" not in accepted:
        import yaml

        return Reply(status, [("Content-Type", "application/yaml")], yaml.safe_dump(from_json(body)).encode())
    return Reply(status, [("Content-Type", "application/json")], body)


def _release(version: str) -> str:
    return f"{version}.{_RELEASES[version][1]}"


@functools.lru_cache(maxsize=64)
def _meta(root: str, version: int, slurm_version: str, cluster_name: str, has_accounting: bool) -> Members:
    daemon, release = "slurmctld" if root == "slurm" else "slurmdbd", _release(slurm_version)
    return {
        "plugin": {
            "type": f"openapi/{daemon}",
            "name": f"Slurm OpenAPI {daemon}",
            "data_parser": f"data_parser/v0.0.{version}",
        }
        | {"accounting_storage": "accounting_storage/slurmdbd" if has_accounting else ""},
        "client": {"source": f"localhost:{REST_PORT}", "user": "root", "group": "root"},
        "command": [],
        "slurm": {
            "version": dict(zip(("major", "minor", "micro"), release.split("."), strict=True)),
            "release": release,
            "cluster": cluster_name,
        },
    }


def _specification(own: scheduler.Scheduler) -> Members:
    """The paths that are served, without schemas."""
    paths: dict[str, Members] = {}
    for version in range(_OLDEST_VERSION, _RELEASES[own.config.version][0] + 1):
        for (method, root, path), found in ROUTES.items():
            if version >= found.since and (root == "slurm" or own.config.has_accounting):
                entry = paths.setdefault(f"/{root}/v0.0.{version}/{path.replace('*', '{name}')}", {})
                entry[method.lower()] = {"responses": {"default": {"description": "Slurm's reply"}}}
    return {
        "openapi": "3.0.3",
        "info": {"title": "Slurm REST API", "version": f"Slurm-{_release(own.config.version)}"},
        "paths": paths,
    }
