"""What every JSON reply carries besides its own members, and its status."""

import functools

from pydantic_core import from_json, to_json

from pcs_emulator.kernel.wire import Reply
from pcs_emulator.pcs.access import REST_PORT
from pcs_emulator.slurm.model.errors import Code
from pcs_emulator.slurm.model.releases import RELEASES
from pcs_emulator.slurm.rest.request import RestRequest
from pcs_emulator.slurm.rest.routing import Route
from pcs_emulator.slurm.rest.versions import ApiVersion, Members

_STATUSES = {
    Code.NONE: 200,
    Code.AUTHENTICATION: 511,
    Code.CONTROLLER: 502,
    Code.JOB_ID: 404,
    Code.DATABASE: 502,
    Code.QUERY: 422,
    Code.PATH: 422,
}
_CONTROLLERS_NUMBERS = range(2000, 3000)
NOT_MODIFIED = 304


def wrap(request: RestRequest, route: Route, members: Members) -> Members:
    config = request.config
    errors = [
        {
            "description": error.description or route.failure.format(request.name),
            "error_number": error.code.number,
            "error": error.code.text,
            "source": error.source or route.source,
        }
        for error in request.reader.errors
    ]
    meta = _meta(route.is_of_database, request.version, config.release.name, config.cluster_name, config.has_accounting)
    return members | {
        "meta": meta,
        "errors": errors,
        "warnings": [warning._asdict() for warning in request.reader.warnings],
    }


def status_of(request: RestRequest) -> int:
    errors = request.reader.errors
    if request.status or not errors:
        return request.status or 200
    code = Code.QUERY if errors[-1].code is Code.QUERY else errors[0].code
    is_refusal = code.number in _CONTROLLERS_NUMBERS or code is Code.JOBS_ACTIVE
    return _STATUSES.get(code, request.config.release.refusal_status if is_refusal else 500)


def reply(status: int, document: Members, accepted: str) -> Reply:
    if status == NOT_MODIFIED:
        return Reply(status, [], b"")
    body = to_json(document, inf_nan_mode="null")
    if "yaml" in accepted and "json" not in accepted:
        import yaml

        return Reply(status, [("Content-Type", "application/yaml")], yaml.safe_dump(from_json(body)).encode())
    return Reply(status, [("Content-Type", "application/json")], body)


@functools.lru_cache(maxsize=64)
def _meta(
    is_database: bool, version: ApiVersion, release_name: str, cluster_name: str, has_accounting: bool
) -> Members:
    daemon = "slurmdbd" if is_database else "slurmctld"
    release = RELEASES[release_name]
    major, minor = release.name.split(".")
    return {
        "plugin": {
            "type": f"openapi/{daemon}",
            "name": f"Slurm OpenAPI {daemon}",
            "data_parser": f"data_parser/{version}",
            "accounting_storage": "accounting_storage/slurmdbd" if has_accounting else "",
        },
        "client": {
            "source": f"localhost:{REST_PORT}",
            "user": "nobody" if is_database else "root",
            "group": "" if is_database else "root",
        },
        "command": [],
        "slurm": {
            "version": {"major": major, "micro": str(release.patch), "minor": minor},
            "release": release.full_name,
            "cluster": cluster_name,
        },
    }
