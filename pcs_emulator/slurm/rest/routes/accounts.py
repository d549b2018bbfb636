"""The paths for accounts."""

from pcs_emulator.slurm.model.accounts import AssociationKey, ChargeAccount, RecordFilter
from pcs_emulator.slurm.rest import entries
from pcs_emulator.slurm.rest.filters import Filters
from pcs_emulator.slurm.rest.request import RestRequest
from pcs_emulator.slurm.rest.routes.associations import added_lines, changes_for, short_associations_by
from pcs_emulator.slurm.rest.routes.listing import found
from pcs_emulator.slurm.rest.routing import route
from pcs_emulator.slurm.rest.versions import Members


@route("GET /slurmdb/accounts", "GET /slurmdb/account/*", empty={"accounts": []})
def list_accounts(request: RestRequest) -> Members:
    filters = Filters(request, "op_handler_accounts")
    wanted = RecordFilter(name=request.name.lower(), descriptions=filters.names("description"))
    with_associations = filters.switch("with_assocs") | filters.flag("WithAssociations")
    filters.pass_over("with_coords", "WithCoordinators")
    filters.leave_unapplied("with_deleted", "DELETED")
    filters.refuse_the_rest()
    by_account = short_associations_by(request, lambda key: key.account) if with_associations else {}
    records = [
        account._asdict() | {"associations": by_account.get(account.name, []), "coordinators": [], "flags": []}
        for account in request.database.accounts(wanted)
    ]
    return found(request, "accounts", records, "_dump_accounts")


@route("POST /slurmdb/accounts", failure="slurmdb_accounts_add() failed", source="_foreach_update_acct")
def put_accounts(request: RestRequest) -> Members:
    accounts = []
    for entry in entries.posted(request, "accounts", ("description", "name", "organization")):
        entry.require("name", "description", "organization")
        name = entry.required_name("name").lower()
        accounts.append(ChargeAccount(name, entry.text("description") or "", entry.name("organization")))
    request.database.put(request.user, accounts=accounts)
    return {}


@route("POST /slurmdb/accounts_association", empty={"added_accounts": ""}, failure="slurmdb_accounts_add_cond() failed")
def add_accounts(request: RestRequest) -> Members:
    body = entries.body_of(request, "account", "association_condition")
    condition = body.part("association_condition", ("accounts", "association", "clusters"))
    condition.require("accounts")
    condition.check_cluster("clusters")
    settings = body.part("account", ("description", "organization"))
    description = settings.text("description")
    organization = settings.name("organization")
    names = condition.lower_names("accounts")
    accounts = [ChargeAccount(name, description or name, organization or name) for name in names]
    changes = changes_for(condition, (AssociationKey(name) for name in names))
    new_names = request.database.add_accounts(request.user, accounts, changes)

    lines = []
    if new_names:
        lines = [" Adding Account(s)", *(f"  {name}" for name in new_names), " Settings"]
        lines.append(f"  Description     = {description or 'Account Name'}")
        lines.append(f"  Organization    = {organization or 'Parent/Account Name'}")
    return {"added_accounts": "".join(f"{line}\n" for line in [*lines, *added_lines(request, changes)])}


@route("DELETE /slurmdb/account/*", failure="slurmdb_accounts_remove failed", source="_delete_account")
def delete_account(request: RestRequest) -> Members:
    Filters(request, "op_handler_account").refuse_the_rest()
    return {"removed_accounts": request.database.remove_accounts(request.user, [request.name.lower()])}
