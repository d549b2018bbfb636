"""sacctmgr's resources. The only kind is a license that a server hands out."""

from typing import Any

from pcs_emulator.slurm.cli.keywords import spelled
from pcs_emulator.slurm.cli.sacctmgr import fields, limits
from pcs_emulator.slurm.cli.sacctmgr.fields import Cells
from pcs_emulator.slurm.cli.sacctmgr.request import Clause, ManagerRequest, section
from pcs_emulator.slurm.model.licenses import RemoteLicense
from pcs_emulator.slurm.model.references import admits

_CONDITIONS = ("Names/1 Resources/3", "Clusters/2", "Descriptions/1", "Servers/2", "ServerType/7", "Types/1")
_SETTINGS = (
    *("Allowed/1 PercentAllowed/1", "Count/3", "Descriptions/1", "Flags/2", "LastConsumed/1", "ServerType/7"),
    "Types/1",
)
_DEFAULT_SERVER = "slurmdb"
_TYPE = "License"
_ABSOLUTE = "Absolute"


def add(request: ManagerRequest) -> None:
    given = request.additions((*_CONDITIONS, *_SETTINGS))
    names = given.lower_names("Names") or request.refuse(" Need name of resource to add.")
    request.check_clusters(given)
    if "Clusters" in given.terms and "Allowed" not in given.terms:
        request.refuse(" Need to designate the amount that the cluster is allowed, with Allowed=")
    server = given.name("Servers").lower() or _DEFAULT_SERVER
    members = _members(request, given)
    known = {each.label: each for each in request.database.licenses()}

    added = []
    for name in names:
        new = RemoteLicense(name, server, description=name)._replace(**members)
        if not (old := known.get(new.label)):
            if "Count" not in given.terms:
                request.refuse(" Need to designate a resource count to initially add a resource")
            added.append(new)
        elif old.allowed is None and new.allowed is not None:
            added.append(old._replace(allowed=new.allowed))
    if not added:
        request.give_up(" Nothing new added.")
    request.target().put_licenses(request.user, added)
    request.conclude(section("Adding Resource(s)", (each.label for each in added)))


def modify(request: ManagerRequest) -> None:
    where, given = request.modifications(_CONDITIONS, _SETTINGS)
    members = _members(request, given)
    found = _named(request, where)
    if "Allowed" in given.terms:  # Only `add` gives a cluster its part.
        found = [each for each in found if each.allowed is not None]
    if not found:
        request.give_up(" Nothing modified")
    request.target().put_licenses(request.user, [each._replace(**members) for each in found])
    request.conclude(section("Modified server resource ...", (each.label for each in found)))


def remove(request: ManagerRequest) -> None:
    """With a cluster among the conditions, only that cluster's part goes."""
    where = request.removals(_CONDITIONS)
    found = _named(request, where) or request.give_up(" Nothing deleted")
    labels = [each.label for each in found]
    if "Clusters" in where.terms:
        request.target().put_licenses(request.user, [each._replace(allowed=None) for each in found])
        labels = [f"Cluster - {request.cluster}\t- {label}" for label in labels]
    else:
        request.target().remove_licenses(request.user, labels)
    request.conclude(section("Deleting resource(s)...", labels))


def show(request: ManagerRequest) -> None:
    where = request.conditions((*_CONDITIONS, "Format/1"), ["WithClusters/5"])
    has_clusters = "WithClusters" in where.switches or "Clusters" in where.terms
    rows = [_row(request, each, has_clusters) for each in _named(request, where)]
    clusters_part = "Cluster,Allowed," if has_clusters else ""
    layout = f"Name,Server,Type,Count,LastConsumed,Allocated,ServerType,{clusters_part}Flags"
    fields.print_rows(request, where, layout, rows)


def _row(request: ManagerRequest, resource: RemoteLicense, has_clusters: bool) -> Cells:
    part = f"{resource.allowed or 0}{'' if resource.is_absolute else '%'}"
    cells: Cells = {
        "Allocated": part,
        "Count": resource.count_served,
        "Description": resource.description,
        "Flags": _ABSOLUTE if resource.is_absolute else "",
        "LastConsumed": 0,
        "Name": resource.name,
        "Server": resource.server,
        "ServerType": resource.server_type,
        "Type": _TYPE,
    }
    if has_clusters and resource.allowed is not None:
        cells |= {"Allowed": part, "Cluster": request.cluster}
    return cells


def _named(request: ManagerRequest, where: Clause) -> list[RemoteLicense]:
    _check_type(request, where)
    names = where.lower_wanted("Names")
    servers = where.lower_wanted("Servers")
    server_types = where.lower_wanted("ServerType")
    descriptions = where.lower_wanted("Descriptions")
    clusters = where.lower_wanted("Clusters")
    return [
        each
        for each in request.database.licenses()
        if admits(names, each.name)
        and admits(servers, each.server)
        and admits(server_types, each.server_type)
        and admits(descriptions, each.description)
        and (not clusters or (each.allowed is not None and request.cluster.lower() in clusters))
    ]


def _members(request: ManagerRequest, given: Clause) -> dict[str, Any]:
    """Those of a license that the clause sets."""
    request.refuse_lacking(given, "LastConsumed")
    _check_type(request, given)
    members: dict[str, Any] = {}
    for keyword, member in (("Allowed", "allowed"), ("Count", "count_served")):
        for sign, text in given.terms.get(keyword, []):
            if sign:
                request.invocation.refuse_lacking(f"{sign}= for {keyword}")
            members[member] = limits.count(request, keyword, text)
    for keyword, member in (("Descriptions", "description"), ("ServerType", "server_type")):
        if keyword in given.terms:
            members[member] = given.name(keyword).lower()
    for sign, text in given.terms.get("Flags", []):
        if not spelled(text, [f"{_ABSOLUTE}/1"]):
            request.refuse(f" Unknown Server Resource flag used in: '{text}'")
        members["is_absolute"] = sign != "-"
    return members


def _check_type(request: ManagerRequest, clause: Clause) -> None:
    for text in clause.names("Types"):
        if not spelled(text, [f"{_TYPE}/1"]):
            request.refuse(f" Unknown resource type: '{text}'", f" Valid resource type is {_TYPE}")
