"""/openapi/v3: the paths that are served, without schemas."""

from pcs_emulator.slurm.model.config import Config
from pcs_emulator.slurm.rest.request import RestRequest
from pcs_emulator.slurm.rest.routing import ROUTES, Route
from pcs_emulator.slurm.rest.versions import VERSIONS, ApiVersion, Members


def is_served(route: Route, version: ApiVersion, config: Config) -> bool:
    if route.is_of_database and not config.has_accounting:
        return False
    return route.operation not in version.lacks("operation")


def _specification(request: RestRequest) -> Members:
    release = request.config.release
    paths: dict[str, Members] = {}
    for version in (VERSIONS[number] for number in release.api_versions):
        for rule in ROUTES.iter_rules():
            if not is_served(rule.endpoint, version, request.config):
                continue
            _, root, path = rule.rule.replace("<name>", "{name}").split("/", 2)
            methods = paths.setdefault(f"/{root}/{version}/{path}", {})
            for method in rule.methods or ():
                methods[method.lower()] = {"responses": {"default": {"description": "Slurm's reply"}}}
    info = {"title": "Slurm REST API", "version": f"Slurm-{release.full_name}"}
    return {"openapi": "3.0.3", "info": info, "paths": paths}


ROUTE = Route("get_openapi", _specification, {})
