"""slurmrestd's HTTP: which cluster is meant, who calls, and the envelope around each answer."""

import dataclasses
import functools
import re
from typing import Any
from urllib.parse import parse_qs, unquote

from pydantic_core import from_json, to_json
from werkzeug.exceptions import HTTPException

from pcs_emulator.calls.call import Call
from pcs_emulator.calls.chain import as_refusal
from pcs_emulator.calls.faults import InjectedError
from pcs_emulator.core.lock import Core
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.scope import DEFAULT_ACCOUNT, DEFAULT_REGION, Caller, Scope
from pcs_emulator.kernel.wire import Reply, Request, WrittenRefusal
from pcs_emulator.pcs.access import REST_PORT, serves_rest
from pcs_emulator.pcs.lifecycle import identifiers
from pcs_emulator.pcs.store.records import Cluster
from pcs_emulator.pcs.store.state import State
from pcs_emulator.slurm import scheduler, tokens
from pcs_emulator.slurm.answers import Answers
from pcs_emulator.slurm.description import Dropped, Members, Reader
from pcs_emulator.slurm.errors import Code, SlurmError
from pcs_emulator.slurm.jobs import User
from pcs_emulator.web.slurm import accounts, cluster, job_history, jobs  # noqa: F401
from pcs_emulator.web.slurm.call import ROUTES, RestRequest, Route

MAX_BODY = 4 * 1024 * 1024
_RELEASES = {"25.05": (43, 7), "25.11": (44, 7), "26.05": (45, 3)}  # The newest API version, and the patch level.
_OLDEST_VERSION = 43
_PATH = re.compile(r"/(slurm|slurmdb)/v0\.0\.([0-9]{2})/+([^/]+(?:/[^/]+)?)/?")
_SPECIFICATION_PATHS = ("/openapi", "/openapi.json", "/openapi/v3")
_UNKNOWN_PATH = (
    "Unable to find requested URL endpoint. Please query the '/openapi/v3' endpoint or visit "
    "'https://slurm.schedmd.com/rest_api.html' for the OpenAPI specification which includes a list of all possible "
    "slurmrestd endpoints."
)
_STATUSES = {
    Code.NONE: 200,
    Code.AUTHENTICATION: 511,
    Code.CONTROLLER: 502,
    Code.JOB_ID: 404,
    Code.DATABASE: 502,
    Code.QUERY: 422,
    Code.PATH: 422,
}
_NOBODY = User("nobody", tokens.NOBODYS_UID)


def serve(core: Core, request: Request) -> Reply:
    try:
        with core as world:
            return world.chain.serve(SlurmCall(world.state, world.answers, request))
    except WrittenRefusal as refusal:
        if refusal.delay:
            world.ended.wait(refusal.delay)
        return refusal.reply
    except Exception as error:
        return _refused(500, as_refusal(error).message).reply
    finally:
        core.send_deliveries()


def _refused(status: int, text: str) -> WrittenRefusal:
    return WrittenRefusal(f"HTTP {status}", text, Reply(status, [("Content-Type", "text/plain")], text.encode()))


def _token(headers: dict[str, str]) -> str:
    scheme, _, bearer = headers.get("authorization", "").partition(" ")
    if (scheme == "Bearer") == ("x-slurm-user-token" in headers):
        raise _refused(401, "Authentication failure")
    return headers.get("x-slurm-user-token", bearer)


def _find_cluster(state: State, host: str, token: str) -> tuple[Cluster, dict[str, Any] | None]:
    """By the address that was called, and among those that have it, or else among all, by the token's key."""
    every = list(state.clusters())
    address = host.removesuffix(f":{REST_PORT}").strip("[]")
    candidates = [each for each in every if address in (each.interface.address, each.interface.ipv6_address)] or every
    signed = next(
        ((each, claims) for each in candidates if (claims := tokens.claims_for(each, token)) is not None), None
    )
    found = signed or next(((each, None) for each in candidates if serves_rest(each)), None)
    if not (found and serves_rest(found[0])):
        raise _refused(503, "No such cluster serves the REST API. It needs slurmRest mode STANDARD and must be usable.")
    return found


class SlurmCall(Call[Reply]):
    """IAM has no say here: the token names the user, and Slurm's own rules apply when the request is run."""

    def __init__(self, state: State, answers: Answers, request: Request) -> None:
        super().__init__(
            "slurm", request.method[:100], Caller(Scope(DEFAULT_ACCOUNT, DEFAULT_REGION), slurm_user=_NOBODY.name)
        )
        self.resource = request.path[:200]
        self._state = state
        self._answers = answers
        self._request = request
        self._accepted = request.headers.get("accept", "*/*")

    def read(self) -> None:
        request = self._request
        self._cluster, claims = _find_cluster(self._state, request.headers.get("host", ""), _token(request.headers))
        user = tokens.user_of(self._state, self._cluster, claims) if claims else None
        if user and request.headers.get("x-slurm-user-name", user.name) != user.name:
            user = None  # PCS supports no impersonation.
        self.caller = Caller(self._cluster.region.scope, slurm_user=(user or _NOBODY).name[:200])
        if not any(kind in self._accepted for kind in ("json", "*/*", "application/*", "yaml")):
            raise _refused(415, "HTTP Accept header content type is unknown or unsupported")
        own = scheduler.of(self._state, self._answers, self._cluster)
        self._root, version, name, self._route = _find_route(own, request)
        self.action = self._route.operation
        if self._route is _SPECIFICATION:
            request = request._replace(query="", body=b"")  # It minds neither.
        if "," in request.query:
            raise _refused(500, "Unspecified error")
        query = parse_qs(request.query) if request.query else {}
        self._rest = RestRequest(own, version, user or _NOBODY, bool(user), name, query, _body(request))

    def subjects(self) -> set[str]:
        return identifiers(self._cluster) | {self._rest.name}

    def run(self) -> Reply:
        if self._route is _SPECIFICATION:
            return _reply(200, self._route.run(self._rest), self._accepted)
        self._rest.scheduler.purge()
        reply = self._reply(_run(self._rest, self._root, self._route))
        if reply.status >= 400:
            raise self._refusal(reply)
        return reply

    def injected(self, error: InjectedError) -> Refusal:
        code = next(code for code in Code if str(code.number) == error.error)
        self._rest = dataclasses.replace(self._rest, reader=Reader(), status=None)
        self._rest.report(code, error.message, "")
        return self._refusal(self._reply(self._route.empty))

    def _refusal(self, reply: Reply) -> WrittenRefusal:
        if errors := self._rest.reader.errors:
            return WrittenRefusal(str(errors[-1].code.number), str(errors[-1]), reply)
        return WrittenRefusal(f"HTTP {reply.status}", Code.AUTHENTICATION.text, reply)

    def _reply(self, members: Members) -> Reply:
        rest = self._rest
        config = rest.scheduler.config
        errors = [
            {
                "description": error.description or self._route.failure.format(rest.name),
                "error_number": error.code.number,
                "error": error.code.text,
                "source": error.source or self._route.source,
            }
            for error in rest.reader.errors[:100]
        ]
        envelope = {
            "meta": _meta(self._root, rest.version, config.version, self._cluster.name, config.has_accounting),
            "errors": errors,
            "warnings": [{"description": text, "source": source} for text, source in rest.reader.warnings[:100]],
        }
        return _reply(_status(rest), members | envelope, self._accepted)


def _find_route(own: scheduler.Scheduler, request: Request) -> tuple[str, int, str, Route]:
    """The root, the version, the name in the path, and the route."""
    newest = _RELEASES[own.config.version][0]
    if request.method == "GET" and request.path.rstrip("/") in _SPECIFICATION_PATHS:
        return "slurm", newest, "", _SPECIFICATION
    if not (match := _PATH.fullmatch(request.path)):
        raise _refused(404, _UNKNOWN_PATH)
    root, version, path = match[1], int(match[2]), match[3]
    if "," in path.partition("/")[2]:
        raise _refused(404, "Invalid or unknown URL path")
    try:
        found, named = ROUTES.bind("").match(f"/{root}/{unquote(path)}", request.method)
    except HTTPException:
        raise _refused(404, _UNKNOWN_PATH) from None
    if not max(_OLDEST_VERSION, found.since) <= version <= newest or (
        root != "slurm" and not own.config.has_accounting
    ):
        raise _refused(404, _UNKNOWN_PATH)
    return root, version, named.get("name", "")[:200], found


def _body(request: Request) -> Any:
    if not request.body:
        return {}
    if len(request.body) > MAX_BODY:
        raise _refused(413, f"The emulator takes a body of at most {MAX_BODY} bytes.")
    kind = request.headers.get("content-type", "")
    if kind in ("", "application/x-www-form-urlencoded"):
        raise _refused(500, "Unspecified error")
    if kind != "application/json":
        raise _refused(415, "MIME type is unknown to any loaded plugins")
    try:
        return from_json(request.body, allow_inf_nan=False)
    except ValueError:
        raise _refused(400, "Failure during parsing") from None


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


def _specification(request: RestRequest) -> Members:
    """The paths that are served, without schemas."""
    own = request.scheduler
    paths: dict[str, Members] = {}
    for version in range(_OLDEST_VERSION, request.version + 1):
        for rule in ROUTES.iter_rules():
            _, root, path = rule.rule.replace("<name>", "{name}").split("/", 2)
            method = "".join(rule.methods or ())
            if version >= rule.endpoint.since and (root == "slurm" or own.config.has_accounting):
                entry = paths.setdefault(f"/{root}/v0.0.{version}/{path}", {})
                entry[method.lower()] = {"responses": {"default": {"description": "Slurm's reply"}}}
    return {
        "openapi": "3.0.3",
        "info": {"title": "Slurm REST API", "version": f"Slurm-{_release(own.config.version)}"},
        "paths": paths,
    }


_SPECIFICATION = Route(_specification, {}, "", "", 0, "get_openapi")
