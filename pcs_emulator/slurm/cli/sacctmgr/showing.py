"""sacctmgr show."""

from pcs_emulator.slurm.cli.sacctmgr import conditions, fields, limits, settings
from pcs_emulator.slurm.cli.sacctmgr.fields import Cells
from pcs_emulator.slurm.cli.sacctmgr.request import Clause, ManagerRequest
from pcs_emulator.slurm.model import hostlist, tres
from pcs_emulator.slurm.model.accounts import QOS_DEFAULTS, ROOT, AssociationFilter, AssociationReport
from pcs_emulator.slurm.model.references import admits

_FORMAT = "Format/1"
_SWITCHES = ("WithAssoc/5 WithAssociations/5", "WithCoordinators/5", "WOPLimits/4")
_CONTROLLER_PORT = 6817

_ASSOCIATION_LIMITS = """Share,Priority,GrpJ,GrpTRES,GrpS,GrpWall,GrpTRESMins,MaxJ,MaxTRES,MaxTRESPerN,MaxS,MaxW,
    MaxTRESMins,QOS,DefaultQOS,GrpTRESRunMins"""
_ACCOUNTS_ASSOCIATIONS = """Cl,ParentN,U,Share,Priority,GrpJ,GrpN,GrpCPUs,GrpMEM,GrpS,GrpWall,GrpCPUMins,MaxJ,MaxN,
    MaxCPUs,MaxS,MaxW,MaxCPUMins,QOS,DefaultQOS"""
_USERS_ASSOCIATIONS = "Cl,Acc,Part,Share,Priority,MaxJ,MaxN,MaxCPUs,MaxS,MaxW,MaxCPUMins,QOS,DefaultQOS"
_CLUSTER_LIMITS = "Fa,GrpJ,GrpTRES,GrpS,MaxJ,MaxTRES,MaxS,MaxW,QOS,DefaultQOS"
_QOS = """Name,Prio,GraceT,Preempt,PreemptE,PreemptM,Flags%40,UsageThres,UsageFactor,GrpTRES,GrpTRESMins,GrpTRESRunMins,
    GrpJ,GrpS,GrpW,MaxTRES,MaxTRESPerN,MaxTRESMins,MaxW,MaxTRESPerUser,MaxJobsPerUser,MaxSubmitJobsPerUser,
    MaxTRESPerAcct,MaxTRESRunMinsPerAcct,MaxTRESRunMinsPerUser,MaxJobsPerAcct,MaxSubmitJobsPerAcct,MinTRES"""


def associations(request: ManagerRequest) -> None:
    switches = ("OnlyDefaults/4", "Tree", "WithSubAccounts/5", "WOLimits/3", "WOPLimits/4")
    where = request.conditions((*conditions.OF_ASSOCIATIONS, _FORMAT), switches)
    rows = _association_rows(request, conditions.associations(request, where))
    if "Tree" in where.switches:
        for row in rows:
            depth = str(row["Lineage"]).count("/") - 1 - bool(row["Partition"])
            row["Account"] = f"{' ' * depth}{row['Account']}"
    layout = "Cluster,Account,User,Part" + ("" if "WOLimits" in where.switches else f",{_ASSOCIATION_LIMITS}")
    fields.print_rows(request, where, layout, rows)


def _association_rows(request: ManagerRequest, reports: list[AssociationReport]) -> list[Cells]:
    own = request.database.associations(AssociationFilter(users=frozenset([""]), with_inherited=False))
    ids = {report.association.key.account: report.association.id for report in own}
    return [_association_row(request, report, ids) for report in reports]


def _association_row(request: ManagerRequest, report: AssociationReport, account_ids: dict[str, int]) -> Cells:
    association = report.association
    account, user, partition = association.key
    return limits.cells(association.limits) | {
        "Account": account,
        "Cluster": request.cluster,
        "Comment": association.comment,
        "DefaultQOS": association.default_qos,
        "ID": association.id,
        "Lineage": report.lineage,
        "ParentID": account_ids.get(account if user else association.parent_account, 0),
        "ParentName": association.parent_account,
        "Partition": partition,
        "QOSLevel": ",".join(report.qos),
        "Share": association.shares,
        "User": user,
    }


def accounts(request: ManagerRequest) -> None:
    where = request.conditions((*conditions.OF_ACCOUNTS, _FORMAT), _SWITCHES)
    rows: list[Cells] = [
        {"Account": account.name, "Description": account.description, "Organization": account.organization}
        for account in conditions.accounts(request, where)
    ]
    _print_owners(request, where, "Account", rows, "Acc,Des,O", _ACCOUNTS_ASSOCIATIONS)


def users(request: ManagerRequest) -> None:
    where = request.conditions((*conditions.OF_USERS, _FORMAT), _SWITCHES)
    rows: list[Cells] = [
        {
            "AdminLevel": user.admin_level,
            "DefaultAccount": user.default_account,
            "DefaultWCKey": user.default_wckey,
            "User": user.name,
        }
        for user in conditions.users(request, where)
    ]
    layout = "U,DefaultA,DefaultW,Ad" if request.invocation.config.tracks_wckeys else "U,DefaultA,Ad"
    _print_owners(request, where, "User", rows, layout, _USERS_ASSOCIATIONS)


def _print_owners(
    request: ManagerRequest, where: Clause, owner: str, rows: list[Cells], layout: str, associations_layout: str
) -> None:
    """Accounts or users, with a line for each of their associations if those are asked for."""
    if "WithAssoc" in where.switches or request.line.has("associations"):
        owned: dict[object, list[Cells]] = {}
        for cells in _association_rows(request, conditions.associations(request, where)):
            owned.setdefault(cells[owner], []).append(cells)
        rows = [row | cells for row in rows for cells in owned.get(row[owner], [{}])]
        layout += f",{associations_layout}"
    elif conditions.names_associations(where, f"{owner}s"):
        request.ask_to_continue("You requested options that are only valid when querying with the withassoc option.")
    if "WithCoordinators" in where.switches:
        layout += ",Coord"
    fields.print_rows(request, where, layout, rows)


def qos(request: ManagerRequest) -> None:
    where = request.conditions((*conditions.OF_QOS, _FORMAT))
    rows = [
        limits.cells(QOS_DEFAULTS | found.limits)
        | {
            "Description": found.description,
            "Flags": settings.flag_names(found.flags),
            "ID": found.id,
            "Name": found.name,
            "Preempt": ",".join(sorted(found.preempts)),
            "PreemptMode": ",".join(mode.lower() for mode in found.preempt_modes if mode != "DISABLED") or "cluster",
        }
        for found in conditions.qos(request, where)
    ]
    fields.print_rows(request, where, _QOS, rows)


def wckeys(request: ManagerRequest) -> None:
    where = request.conditions((*conditions.OF_WCKEYS, _FORMAT))
    rows: list[Cells] = [
        {"Cluster": request.cluster, "ID": wckey.id, "Name": wckey.name, "User": wckey.user, "WCKeys": wckey.name}
        for wckey in conditions.wckeys(request, where)
    ]
    fields.print_rows(request, where, "WCKey,Cluster,User", rows)


def clusters(request: ManagerRequest) -> None:
    where = request.conditions(("Clusters/1 Names/1", _FORMAT), ["WOLimits/3"])
    config = request.invocation.config
    root = request.database.associations(AssociationFilter(accounts=frozenset([ROOT]), users=frozenset([""])))
    row = _association_rows(request, root)[0] | {
        "ClusterNodes": hostlist.compress(config.nodes.values()),
        "ControlHost": config.address,
        "ControlPort": _CONTROLLER_PORT,
        "RPC": config.release.rpc_version,
        "TRES": limits.tres_text(tres.of_groups(config, config.hardware)),
    }
    layout = "Cl,ControlH,ControlP,RPC" + ("" if "WOLimits" in where.switches else f",{_CLUSTER_LIMITS}")
    fields.print_rows(request, where, layout, [row] if admits(where.wanted("Clusters"), request.cluster) else [])


def trackable_resources(request: ManagerRequest) -> None:
    where = request.conditions(("Types/2", "Ids/1", "Names/1", _FORMAT))
    rows: list[Cells] = []
    for label, number in request.invocation.config.tres_ids.items():
        kind, _, name = label.partition("/")
        is_named = admits(where.lower_wanted("Types"), kind, label) and admits(where.lower_wanted("Names"), name)
        if is_named and admits(where.wanted("Ids"), str(number)):
            rows.append({"ID": number, "Name": name, "Type": kind})
    fields.print_rows(request, where, "Type,Name%15,ID", rows)
