"""The paths for accounts, users, associations and QOS under /slurmdb."""

from typing import Any

from pcs_emulator.slurm import hostlist
from pcs_emulator.slurm.accounting import MAX_ENTRIES, AccountUser, Association
from pcs_emulator.slurm.description import Members
from pcs_emulator.slurm.errors import Code, SlurmError
from pcs_emulator.web.slurm.call import RestRequest, route
from pcs_emulator.web.slurm.job_history import TRES_IDS, tres
from pcs_emulator.web.slurm.values import INFINITE, each, number

_PER_ACCOUNT_AND_USER = {"per": each("account user", INFINITE)}
_NO_FACTOR = INFINITE | {"number": 0.0}
_QOS_LIMITS = {
    "grace_time": 0,
    "factor": _NO_FACTOR,
    "min": {"priority_threshold": INFINITE, "tres": {"per": {"job": []}}},
    "max": {
        "accruing": _PER_ACCOUNT_AND_USER,
        "active_jobs": each("accruing count", INFINITE),
        "jobs": {"count": INFINITE, "active_jobs": _PER_ACCOUNT_AND_USER} | _PER_ACCOUNT_AND_USER,
        "tres": {
            "total": [],
            "minutes": {"total": [], "per": each("account job qos user", [])},
            "per": each("account job node user", []),
        },
        "wall_clock": {"per": each("job qos", INFINITE)},
    },
}
_ASSOCIATION_LIMITS = {
    "jobs": {"per": each("accruing count submitted wall_clock", INFINITE)} | each("accruing active total", INFINITE),
    "per": {"account": {"wall_clock": INFINITE}},
    "tres": {
        "total": [],
        "group": each("active minutes", []),
        "minutes": {"total": [], "per": {"job": []}},
        "per": each("job node", []),
    },
}


def _found(call: RestRequest, kind: str, records: list[Members], source: str) -> Members:
    if not records:
        call.warn(f"slurmdb_{kind}_get() found nothing", source)
    return {kind: records}


def _short(call: RestRequest, association: Association) -> Members:
    return {
        "account": association.account,
        "cluster": call.scheduler.cluster.name,
        "partition": "",
        "user": association.user,
        "id": association.id,
    }


def _asked_for(call: RestRequest, member: str, name: str) -> list[Members]:
    associations = (
        call.scheduler.accounting.associations.values() if call.parameter("with_assocs").lower() == "true" else ()
    )
    return [_short(call, each) for each in associations if getattr(each, member) == name]


def _check_administrator(call: RestRequest) -> None:
    accounting = call.scheduler.accounting
    if not (call.user.is_root or accounting.users.get(call.user.name, AccountUser()).is_administrator):
        raise SlurmError(Code.DENIED)


def _check_room(call: RestRequest, added: int) -> None:
    accounting = call.scheduler.accounting
    sizes = len(accounting.accounts), len(accounting.users), len(accounting.associations), len(accounting.qos)
    if added + max(sizes) > MAX_ENTRIES:
        raise SlurmError(Code.NOT_SUPPORTED, f"The emulator keeps {MAX_ENTRIES} entries of a kind")


def _entries(call: RestRequest, member: str, required: str, applied: str) -> list[Members]:
    """The body's list, checked as a whole before any of it is applied."""
    listed = call.reader.fields(call.body, "#/").get(member)
    if not isinstance(listed, list):
        raise SlurmError(Code.PATH, f"Missing required field '{member}' in dictionary", f"#/{member}/")
    _check_room(call, len(listed))
    for index, entry in enumerate(listed):
        for name in required.split():
            if not isinstance(call.reader.fields(entry, f"#/{member}[{index}]/").get(name), str):
                raise SlurmError(
                    Code.PATH, f"Missing required field '{name}' in dictionary", f"#/{member}[{index}]/{name}/"
                )
        _name_ignored(call, entry, f"{required} {applied}")
    _check_administrator(call)
    return listed


def _name_ignored(call: RestRequest, given: Members, applied: str) -> None:
    unapplied = [name for name in given.keys() - applied.split() if given[name]]
    call.leave_unapplied(unapplied, "an accounting record")


def _part(given: Any, name: str) -> Members:
    return given[name] if isinstance(given, dict) and isinstance(given.get(name), dict) else {}


def _names(call: RestRequest, given: Members, member: str) -> list[str]:
    return [
        name.lower()[:255] for name in call.reader.names(given.get(member) or [], f"#/{member}/").split(",") if name
    ]


def _check_exist(call: RestRequest, accounts: list[str], qos: list[str]) -> None:
    if any(name not in call.scheduler.accounting.accounts for name in accounts):
        raise SlurmError(Code.ACCOUNT)
    if any(name not in call.scheduler.accounting.qos for name in qos):
        raise SlurmError(Code.QOS)


@route("GET /slurmdb/ping")
def ping(call: RestRequest) -> Members:
    newer = {"status": Code.NONE.text} if call.version >= 45 else {}
    return {"pings": [{"hostname": "localhost", "responding": True, "latency": 1000, "primary": True} | newer]}


@route("GET /slurmdb/tres")
def list_tres(call: RestRequest) -> Members:
    return {"TRES": tres(**dict.fromkeys(TRES_IDS, 0))}


@route("GET /slurmdb/clusters")
def clusters(call: RestRequest) -> Members:
    cluster, config = call.scheduler.cluster, call.scheduler.config
    cpus, memory = (
        sum(len(group.nodes) * getattr(each, name) for group, each in config.hardware.items())
        for name in ("cpus", "memory")
    )
    shown = {
        "associations": {"root": _short(call, call.scheduler.accounting.associations["root", ""])},
        "controller": {"host": cluster.interface.address, "port": 6817},
        "flags": [],
        "name": cluster.name,
        "nodes": hostlist.compress(config.nodes.values()),
        "rpc_version": 11264,
        "tres": tres(
            **dict.fromkeys(TRES_IDS, 0) | {"cpu": cpus, "mem": memory, "node": len(config.nodes), "billing": cpus}
        ),
    }
    return {"clusters": [shown | ({"select_plugin": ""} if call.version < 45 else {})]}


@route("GET /slurmdb/accounts", "GET /slurmdb/account/*", empty={"accounts": []})
def accounts(call: RestRequest) -> Members:
    records = [
        account | {"name": name, "associations": _asked_for(call, "account", name), "coordinators": [], "flags": []}
        for name, account in call.scheduler.accounting.accounts.items()
        if call.name in ("", name)
    ]
    return _found(call, "accounts", records, "_dump_accounts")


@route("GET /slurmdb/users", "GET /slurmdb/user/*", empty={"users": []})
def users(call: RestRequest) -> Members:
    records = [
        {"name": name, "old_name": "", "flags": ["NONE"], "associations": _asked_for(call, "user", name)}
        | {
            "administrator_level": ["Administrator" if user.is_administrator else "None"],
            "coordinators": [],
            "wckeys": [],
        }
        | {"default": {"account": user.default_account, "wckey": ""} | ({"qos": 0} if call.version >= 44 else {})}
        for name, user in call.scheduler.accounting.users.items()
        if call.name in ("", name)
    ]
    return _found(call, "users", records, "_dump_users")


def _selected(call: RestRequest) -> list[Association]:
    associations, wanted = (
        call.scheduler.accounting.associations.values(),
        {name: call.listed(name) for name in ("account", "id", "user")},
    )
    return [
        each
        for each in associations
        if all(not names or str(getattr(each, member)) in names for member, names in wanted.items())
    ]


@route("GET /slurmdb/associations", "GET /slurmdb/association", empty={"associations": []})
def associations(call: RestRequest) -> Members:
    accounting, records = call.scheduler.accounting, []
    for found in _selected(call):
        lineage = "/" + "".join(
            f"{step}/" for step in (found.account != "root" and found.account, found.user and f"0-{found.user}") if step
        )
        records.append(
            _short(call, found)
            | {"accounting": [], "comment": "", "default": {"qos": found.default_qos}, "flags": [], "lineage": lineage}
            | {"is_default": bool(found.user) and accounting.users[found.user].default_account == found.account}
            | {
                "max": _ASSOCIATION_LIMITS,
                "min": {"priority_threshold": INFINITE},
                "priority": INFINITE,
                "shares_raw": 1,
            }
            | {
                "parent_account": "" if found.user or found.account == "root" else "root",
                "qos": accounting.allowed_qos(found),
            }
        )
    return _found(call, "associations", records, "_dump_assoc_cond")


@route("GET /slurmdb/qos", "GET /slurmdb/qos/*", empty={"qos": []})
def qos(call: RestRequest) -> Members:
    preempt = {"list": [], "mode": ["DISABLED"], "exempt_time": INFINITE}
    records = [
        {
            "name": name,
            "id": found["id"],
            "description": found.get("description", ""),
            "priority": number(found.get("priority") or 0),
        }
        | {
            "flags": [],
            "limits": _QOS_LIMITS,
            "preempt": preempt,
            "usage_factor": number(1.0),
            "usage_threshold": _NO_FACTOR,
        }
        for name, found in call.scheduler.accounting.qos.items()
        if call.name in ("", name)
    ]
    return _found(call, "qos", records, "_op_handler_qos")


@route("POST /slurmdb/accounts", failure="slurmdb_accounts_add() failed", source="_foreach_update_acct")
def put_accounts(call: RestRequest) -> Members:
    for entry in _entries(call, "accounts", "name description organization", ""):
        call.scheduler.accounting.accounts[entry["name"].lower()] = {
            name: entry[name] for name in ("description", "organization")
        }
    return {}


@route("POST /slurmdb/users", failure="slurmdb_users_add() failed", source="_foreach_update_user")
def put_users(call: RestRequest) -> Members:
    for entry in _entries(call, "users", "name", "administrator_level default"):
        user = call.scheduler.accounting.users.setdefault(entry["name"], AccountUser())
        user.default_account = str(_part(entry, "default").get("account") or user.default_account)
        if "administrator_level" in entry:
            user.is_administrator = entry["administrator_level"] in (["Administrator"], ["Operator"])
    return {}


@route("POST /slurmdb/qos", failure="slurmdb_qos_add() failed", source="_foreach_update_qos")
def put_qos(call: RestRequest) -> Members:
    entries = _entries(call, "qos", "name", "description priority")
    priorities = [call.reader.optional_number(entry.get("priority", 0), "#/qos/priority/") for entry in entries]
    for entry, priority in zip(entries, priorities, strict=True):
        call.scheduler.accounting.put_qos(
            entry["name"].lower(), {"description": str(entry.get("description", "")), "priority": priority}
        )
    return {}


@route("POST /slurmdb/associations", failure="slurmdb_associations_add() failed", source="_foreach_update_assoc")
def put_associations(call: RestRequest) -> Members:
    entries = _entries(call, "associations", "account", "cluster default qos user")
    levels = [_names(call, entry, "qos") for entry in entries]
    _check_exist(call, [entry["account"].lower() for entry in entries], [name for each in levels for name in each])
    for entry, allowed in zip(entries, levels, strict=True):
        association = call.scheduler.accounting.associate(entry["account"].lower(), str(entry.get("user") or ""))
        association.qos = allowed or association.qos
        association.default_qos = str(_part(entry, "default").get("qos") or association.default_qos)
    return {}


def _associate(call: RestRequest, accounts: list[str], users: list[str]) -> str:
    limits = _part(_part(call.body, "association_condition"), "association")
    _name_ignored(call, limits, "defaultqos qoslevel")
    allowed, default = _names(call, limits, "qoslevel"), _names(call, limits, "defaultqos")[:1]
    _check_administrator(call)
    _check_room(call, len(accounts) * len(users))
    _check_exist(call, accounts if any(users) else [], allowed + default)
    lines = " Associations =\n"
    for account in accounts:
        for user in users:
            association = call.scheduler.accounting.associate(account, user)
            association.qos, association.default_qos = (
                allowed or association.qos,
                "".join(default) or association.default_qos,
            )
            lines += f"  C = {call.scheduler.cluster.name:10} A = {account:20}{f' U = {user:9}' if user else ''}\n"
    return lines


def _condition(call: RestRequest, member: str) -> list[str]:
    if names := _names(call, _part(call.body, "association_condition"), member):
        return names
    raise SlurmError(
        Code.PATH, f"Missing required field '{member}' in dictionary", f"#/association_condition/{member}/"
    )


@route("POST /slurmdb/accounts_association", empty={"added_accounts": ""}, failure="slurmdb_accounts_add_cond() failed")
def add_accounts(call: RestRequest) -> Members:
    names, given = _condition(call, "accounts"), _part(call.body, "account")
    lines = _associate(call, names, [""])
    for name in names:
        call.scheduler.accounting.accounts.setdefault(
            name, {member: str(given.get(member, name)) for member in ("description", "organization")}
        )
    return {"added_accounts": " Adding Account(s)\n" + "".join(f"  {name}\n" for name in names) + f" Settings\n{lines}"}


@route("POST /slurmdb/users_association", empty={"added_users": ""}, failure="slurmdb_users_add_cond() failed")
def add_users(call: RestRequest) -> Members:
    names = _condition(call, "users")
    lines = _associate(call, _condition(call, "accounts"), names)
    _name_ignored(call, _part(call.body, "user"), "")
    return {"added_users": " Adding User(s)\n" + "".join(f"  {name}\n" for name in names) + f" Settings\n{lines}"}


def _remove(call: RestRequest, doomed: list[Association]) -> list[str]:
    _check_administrator(call)
    keys = {(each.account, each.user) for each in doomed}
    if ("root", "") in keys or ("root", "root") in keys:
        raise SlurmError(Code.DENIED)
    if any(job.unfinished and (job.account, job.user.name) in keys for job in call.scheduler.jobs.values()):
        raise SlurmError(Code.JOBS_ACTIVE)
    for key in keys:
        del call.scheduler.accounting.associations[key]
    return [f"C = {call.scheduler.cluster.name:10} A = {each.account:20} U = {each.user}" for each in doomed]


@route(
    "DELETE /slurmdb/account/*",
    failure="slurmdb_accounts_remove failed",
    source="_delete_account",
)
def delete_account(call: RestRequest) -> Members:
    accounting = call.scheduler.accounting
    _remove(call, [each for each in accounting.associations.values() if each.account == call.name])
    return {"removed_accounts": [call.name] if accounting.accounts.pop(call.name, None) else []}


@route("DELETE /slurmdb/user/*", failure="slurmdb_users_remove failed", source="_delete_user")
def delete_user(call: RestRequest) -> Members:
    _remove(call, [each for each in call.scheduler.accounting.associations.values() if each.user == call.name])
    call.scheduler.accounting.users.pop(call.name, None)
    return {}


@route(
    "DELETE /slurmdb/associations",
    "DELETE /slurmdb/association",
    failure="slurmdb_associations_remove failed",
)
def delete_associations(call: RestRequest) -> Members:
    return {"removed_associations": _remove(call, _selected(call))}


@route("DELETE /slurmdb/qos/*", failure="slurmdb_qos_remove failed", source="_delete_qos")
def delete_qos(call: RestRequest) -> Members:
    _check_administrator(call)
    return {"removed_qos": [call.name] if call.scheduler.accounting.qos.pop(call.name, None) else []}
