"""slurmrestd's HTTP: which cluster is meant, who calls, and which route answers."""

import dataclasses
import re
from typing import Any, NamedTuple
from urllib.parse import parse_qs, unquote

from pydantic_core import from_json
from werkzeug.exceptions import HTTPException

from pcs_emulator.calls.call import Call
from pcs_emulator.calls.faults import InjectedError
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.scope import DEFAULT_ACCOUNT, DEFAULT_REGION, Caller, Scope
from pcs_emulator.kernel.wire import Reply, Request, WrittenRefusal
from pcs_emulator.pcs.access import REST_PORT, serves_rest
from pcs_emulator.pcs.lifecycle import identifiers
from pcs_emulator.pcs.store.records import Cluster
from pcs_emulator.pcs.store.state import State
from pcs_emulator.slurm.controller import Controller
from pcs_emulator.slurm.model.config import Config
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.users import User
from pcs_emulator.slurm.rest import envelope, tokens
from pcs_emulator.slurm.rest.reader import Dropped, Reader
from pcs_emulator.slurm.rest.request import RestRequest
from pcs_emulator.slurm.rest.routes import specification
from pcs_emulator.slurm.rest.routing import ROUTES, Route
from pcs_emulator.slurm.rest.versions import VERSIONS, ApiVersion, Members
from pcs_emulator.slurm.runner import JobRunner

MAX_BODY = 4 * 1024 * 1024
MAX_NAME = 4096
_PATH = re.compile(r"(slurm|slurmdb)/v0\.0\.([0-9]{2})/([^/]+(?:/[^/]+)?)")
_SPECIFICATION_PATHS = ("openapi", "openapi.json", "openapi/v3")
_UNKNOWN_PATH = (
    "Unable to find requested URL endpoint. Please query the '/openapi/v3' endpoint or visit "
    "'https://slurm.schedmd.com/rest_api.html' for the OpenAPI specification which includes a list of all possible "
    "slurmrestd endpoints."
)
_NO_DATABASE = "Failed to open slurmdbd connection"
_NOBODY = User("nobody", tokens.NOBODYS_UID)


class _Target(NamedTuple):
    route: Route
    version: ApiVersion
    name: str = ""


class SlurmCall(Call[Reply]):
    """IAM has no say here: the token names the user, and Slurm's own rules apply when the request is run."""

    def __init__(self, state: State, runner: JobRunner, request: Request) -> None:
        nobody = Caller(Scope(DEFAULT_ACCOUNT, DEFAULT_REGION), slurm_user=_NOBODY.name)
        super().__init__("slurm", request.method[:100], nobody)
        self.resource = request.path[:200]
        self._state = state
        self._runner = runner
        self._http = request
        self._accepted = request.headers.get("accept", "*/*")

    def read(self) -> None:
        http = self._http
        self._cluster, claims = _find_cluster(self._state, http.headers.get("host", ""), _token(http.headers))
        user = tokens.user_of(self._state, self._cluster, claims) if claims else None
        if user and http.headers.get("x-slurm-user-name", user.name) != user.name:
            user = None  # PCS supports no impersonation.
        self._is_authenticated = user is not None
        self.caller = Caller(self._cluster.region.scope, slurm_user=(user or _NOBODY).name[:200])
        if not any(kind in self._accepted for kind in ("json", "*/*", "application/*", "yaml")):
            raise plain_refusal(415, "HTTP Accept header content type is unknown or unsupported")
        controller = Controller.of(self._state, self._runner, self._cluster)
        self._route, version, name = _find_target(controller.config, http)
        self.action = self._route.operation
        if self._route is specification.ROUTE:
            http = http._replace(query="", body=b"")  # It minds neither.
        self._request = RestRequest(controller, version, user or _NOBODY, http.method, name, _query(http), _body(http))

    def subjects(self) -> set[str]:
        return identifiers(self._cluster) | {self._request.name}

    def run(self) -> Reply:
        if self._route is specification.ROUTE:
            return envelope.reply(200, self._route.run(self._request), self._accepted)
        reply = self._reply(self._answer() if self._is_authenticated else self._answer_stranger())
        if reply.status >= 400:
            raise self._refusal(reply, Code.AUTHENTICATION)
        return reply

    def _answer(self) -> Members:
        try:
            return self._route.run(self._request)
        except SlurmError as error:
            return self._fail(error)
        except Dropped:
            return self._route.empty

    def _answer_stranger(self) -> Members:
        if not self._route.is_of_database:
            return self._fail(SlurmError(Code.AUTHENTICATION))
        explains = self._request.config.release.explains_database_refusal
        return self._fail(SlurmError(Code.DATABASE, f"{_NO_DATABASE}, authentication error" if explains else ""))

    def injected(self, error: InjectedError) -> Refusal:
        code = next(code for code in Code if str(code.number) == error.error)
        self._request = dataclasses.replace(self._request, reader=Reader(), status=None)
        return self._refusal(self._reply(self._fail(SlurmError(code, error.message))), code)

    def _fail(self, error: SlurmError) -> Members:
        """Gives the reply's own members."""
        route = self._route
        if route.unreached and (members := route.unreached(self._request, error.code)) is not None:
            return members
        if error.code is Code.DATABASE:
            error = SlurmError(Code.DATABASE, error.description or _NO_DATABASE, "openapi_get_db_conn")
        self._request.reader.errors.append(error)
        return {} if error.code in (Code.QUERY, Code.DATABASE) else route.empty

    def _refusal(self, reply: Reply, unspoken: Code) -> WrittenRefusal:
        errors = self._request.reader.errors
        error = errors[-1] if errors else SlurmError(unspoken)
        return WrittenRefusal(str(error.code.number), str(error), reply)

    def _reply(self, members: Members) -> Reply:
        document = envelope.wrap(self._request, self._route, members)
        return envelope.reply(envelope.status_of(self._request), document, self._accepted)


def plain_refusal(status: int, text: str) -> WrittenRefusal:
    return WrittenRefusal(f"HTTP {status}", text, Reply(status, [("Content-Type", "text/plain")], text.encode()))


def _token(headers: dict[str, str]) -> str:
    scheme, _, bearer = headers.get("authorization", "").partition(" ")
    if (scheme == "Bearer") == ("x-slurm-user-token" in headers):
        raise plain_refusal(401, "Authentication failure")
    return headers.get("x-slurm-user-token", bearer)


def _find_cluster(state: State, host: str, token: str) -> tuple[Cluster, dict[str, Any] | None]:
    """By the address that was called, and among those that have it, or else among all, by the token's key."""
    clusters = list(state.clusters())
    address = host.removesuffix(f":{REST_PORT}").strip("[]")
    addressed = [one for one in clusters if address in (one.interface.address, one.interface.ipv6_address)]
    candidates = addressed or clusters
    cluster = next(filter(serves_rest, candidates), None)
    claims = None
    for candidate in candidates:
        if (claims := tokens.claims_for(candidate, token)) is not None:
            cluster = candidate
            break
    if not (cluster and serves_rest(cluster)):
        raise plain_refusal(
            503, "No such cluster serves the REST API. It needs slurmRest mode STANDARD and must be usable."
        )
    return cluster, claims


def _find_target(config: Config, http: Request) -> _Target:
    served = config.release.api_versions
    path = "/".join(filter(None, http.path.split("/")))
    if http.method == "GET" and path in _SPECIFICATION_PATHS:
        return _Target(specification.ROUTE, VERSIONS[served[-1]])
    match = _PATH.fullmatch(path)
    if not match or int(match[2]) not in served:
        raise plain_refusal(404, _UNKNOWN_PATH)
    root, number, rest = match.groups()
    if "," in rest.partition("/")[2] or len(rest) > MAX_NAME:
        raise plain_refusal(404, "Invalid or unknown URL path")
    try:
        route, named = ROUTES.bind("").match(f"/{root}/{unquote(rest)}", http.method)
    except HTTPException:
        raise plain_refusal(404, _UNKNOWN_PATH) from None
    version = VERSIONS[int(number)]
    if not specification.is_served(route, version, config):
        raise plain_refusal(404, _UNKNOWN_PATH)
    return _Target(route, version, named.get("name", ""))


def _query(http: Request) -> dict[str, list[str]]:
    if "," in http.query:
        raise plain_refusal(500, "Unspecified error")
    return parse_qs(http.query, keep_blank_values=True) if http.query else {}


def _body(http: Request) -> Any:
    if not http.body:
        return {}
    if len(http.body) > MAX_BODY:
        raise plain_refusal(413, f"The emulator takes a body of at most {MAX_BODY} bytes.")
    kind = http.headers.get("content-type", "")
    if kind in ("", "application/x-www-form-urlencoded"):
        raise plain_refusal(500, "Unspecified error")
    if kind != "application/json":
        raise plain_refusal(415, "MIME type is unknown to any loaded plugins")
    try:
        return from_json(http.body, allow_inf_nan=False)
    except ValueError:
        raise plain_refusal(400, "Failure during parsing") from None
