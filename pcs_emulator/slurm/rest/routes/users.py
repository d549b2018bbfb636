"""The paths for the database's users."""

from collections.abc import Iterable
from itertools import product

from pcs_emulator.slurm.model.accounts import (
    AccountUser,
    AdminLevel,
    AssociationKey,
    RecordFilter,
    UserChange,
    at_most_a_full_database,
)
from pcs_emulator.slurm.rest import entries
from pcs_emulator.slurm.rest.entries import PostedEntry
from pcs_emulator.slurm.rest.filters import Filters
from pcs_emulator.slurm.rest.records.accounts import wckey_record
from pcs_emulator.slurm.rest.request import RestRequest
from pcs_emulator.slurm.rest.routes.associations import (
    added_lines,
    changes_for,
    short_associations_by,
)
from pcs_emulator.slurm.rest.routes.listing import found
from pcs_emulator.slurm.rest.routing import route
from pcs_emulator.slurm.rest.versions import Members

_NO_LEVEL = "Not Set"
_USER = ("administrator_level", "default.account", "default.wckey", "flags", "name", "wckeys")
_CONDITION = ("accounts", "association", "clusters", "partitions", "users", "wckeys")


@route("GET /slurmdb/users", "GET /slurmdb/user/*", empty={"users": []})
def list_users(request: RestRequest) -> Members:
    filters = Filters(request, "op_handler_users")
    wanted = RecordFilter(
        name=request.name,
        admin_levels=filters.lower_names("admin_level") - {_NO_LEVEL.lower()},
        default_accounts=filters.lower_names("default_account"),
        default_wckeys=filters.names("default_wckey"),
    )
    with_associations = filters.switch("with_assocs")
    with_wckeys = filters.switch("with_wckeys")
    filters.pass_over("with_coords")
    filters.leave_unapplied("with_deleted", "without_defaults")
    filters.refuse_the_rest()
    users = request.database.users(wanted)
    return found(request, "users", _records(request, users, with_associations, with_wckeys), "_dump_users")


def _records(
    request: RestRequest, users: list[AccountUser], with_associations: bool, with_wckeys: bool
) -> list[Members]:
    """Slurm takes a user's defaults from the lists that were asked for."""
    associations = short_associations_by(request, lambda key: key.user) if with_associations else {}
    wckeys: dict[str, list[Members]] = {}
    if with_wckeys:
        for wckey in request.database.wckeys(RecordFilter()):
            wckeys.setdefault(wckey.user, []).append(wckey_record(wckey, request.config))
    records = []
    for user in users:
        record = {
            "administrator_level": [user.admin_level],
            "associations": associations.get(user.name, []),
            "coordinators": [],
            "default": {
                "qos": 0,
                "account": user.default_account if with_associations else "",
                "wckey": user.default_wckey if with_wckeys else "",
            },
            "flags": ["NONE"],
            "name": user.name,
            "old_name": "",
            "wckeys": wckeys.get(user.name, []),
        }
        records.append(request.version.cut("user", record))
    return records


@route("POST /slurmdb/users", failure="slurmdb_users_add() failed", source="_foreach_update_user")
def put_users(request: RestRequest) -> Members:
    users = []
    wckeys = []
    for entry in entries.posted(request, "users", _USER):
        name = entry.required_name("name")
        if set(entry.names("flags")) - {"NONE"}:
            request.leave_unapplied(["flags"], "an accounting record")
        level = _level(entry, "administrator_level")
        users.append(UserChange(name, level, entry.name("default.account").lower(), entry.name("default.wckey")))
        for wckey in entry.entries("wckeys", ("cluster", "id", "name", "user")):
            wckeys.append((wckey.required_name("name"), name))
    request.database.put(request.user, users=users, wckeys=wckeys)
    return {}


def _level(entry: PostedEntry, member: str) -> AdminLevel | None:
    chosen = entry.flags(member, [*AdminLevel, _NO_LEVEL])
    return AdminLevel(chosen[0]) if chosen and chosen[0] != _NO_LEVEL else None


@route("POST /slurmdb/users_association", empty={"added_users": ""}, failure="slurmdb_users_add_cond() failed")
def add_users(request: RestRequest) -> Members:
    body = entries.body_of(request, "association_condition", "user")
    condition = body.part("association_condition", _CONDITION)
    condition.require("users")
    condition.check_cluster("clusters")
    settings = body.part("user", ("adminlevel", "defaultaccount", "defaultwckey"))
    names = condition.names("users")
    default_account = settings.name("defaultaccount").lower()
    accounts = dict.fromkeys(filter(None, [*condition.lower_names("accounts"), default_account]))
    if not accounts and not condition.names("wckeys"):
        raise entries.missing("accounts", "#/association_condition/")
    keys: Iterable[tuple[str, str, str]] = product(accounts, names, condition.names("partitions") or [""])
    changes = changes_for(condition, (AssociationKey(*key) for key in keys))
    level = _level(settings, "adminlevel")
    users = [UserChange(name, level, default_account, settings.name("defaultwckey")) for name in names]
    wckeys = at_most_a_full_database(product(condition.names("wckeys"), names))
    new_names = request.database.add_users(request.user, users, changes, wckeys)

    lines = [" Adding User(s)", *(f"  {name}" for name in new_names), " Settings"] if new_names else []
    return {"added_users": "".join(f"{line}\n" for line in [*lines, *added_lines(request, changes)])}


@route("DELETE /slurmdb/user/*", failure="slurmdb_users_remove failed", source="_delete_user")
def delete_user(request: RestRequest) -> Members:
    Filters(request, "op_handler_user").refuse_the_rest()
    request.database.remove_users(request.user, [request.name])
    return {}
