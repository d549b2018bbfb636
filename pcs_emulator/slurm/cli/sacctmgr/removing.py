"""sacctmgr delete. An association or a wckey is removed through its account or its user."""

from dataclasses import replace

from pcs_emulator.slurm.cli.sacctmgr import conditions
from pcs_emulator.slurm.cli.sacctmgr.request import Clause, ManagerRequest, section
from pcs_emulator.slurm.model.accounts import ROOT, Association, AssociationFilter

_NOTHING = " Nothing deleted"


def accounts(request: ManagerRequest) -> None:
    where = request.removals(conditions.OF_ACCOUNTS)
    names = dict.fromkeys(account.name for account in conditions.accounts(request, where))
    if not names:
        request.give_up(_NOTHING)
    named = [report.association for report in conditions.associations(request, where)]
    doomed = [association for association in named if association.key.account in names]
    if any(association.key.account == ROOT and not association.key.user for association in doomed):
        request.refuse(" You are not allowed to remove the root account.", " Use remove cluster instead.")
    database = request.target()
    database.check_administrator(request.user)
    _spare_default_accounts(request, doomed)
    if _is_for_associations(where, "Accounts"):
        removed = database.remove_associations(request.user, _exactly(doomed))
        request.conclude(section("Deleting account associations...", (each.text(request.cluster) for each in removed)))
    else:
        request.conclude(section("Deleting accounts...", database.remove_accounts(request.user, list(names))))


def users(request: ManagerRequest) -> None:
    where = request.removals((*conditions.OF_USERS, "WCKeys/1"))
    names = dict.fromkeys(user.name for user in conditions.users(request, where))
    if not names:
        request.give_up(_NOTHING)
    if "WCKeys" in where.terms:
        _remove_wckeys(request, where, frozenset(names))
    elif _is_for_associations(where, "Users"):
        named = [report.association for report in conditions.associations(request, where)]
        _remove_associations(request, [association for association in named if association.key.user in names])
    else:
        request.conclude(section("Deleting users...", request.target().remove_users(request.user, list(names))))


def _remove_wckeys(request: ManagerRequest, where: Clause, owners: frozenset[str]) -> None:
    if conditions.names_associations(where, "Users"):
        request.refuse(" Mixing Account and WCKeys is not allowed")
    wanted = replace(conditions.wckey_filter(where), users=owners)
    removed = request.target().remove_wckeys(request.user, wanted) or request.give_up(_NOTHING)
    entries = (f"C = {request.cluster:10} W = {wckey.name:20} U = {wckey.user:9}" for wckey in removed)
    request.conclude(section("Deleting user WCKeys...", entries))


def _remove_associations(request: ManagerRequest, doomed: list[Association]) -> None:
    """A user goes with the last of them."""
    database = request.target()
    database.check_administrator(request.user)
    _spare_default_accounts(request, doomed)
    removed = database.remove_associations(request.user, _exactly(doomed))
    remaining = {report.association.key.user for report in database.associations(AssociationFilter())}
    gone = database.remove_users(request.user, sorted({each.key.user for each in removed} - remaining))
    lines = section("Deleting user associations...", (each.text(request.cluster) for each in removed))
    request.conclude(lines + section("Deleting users (No Associations)...", gone))


def qos(request: ManagerRequest) -> None:
    names = [found.name for found in conditions.qos(request, request.removals(conditions.OF_QOS))]
    if not names:
        request.give_up(_NOTHING)
    request.conclude(section("Deleting QOS(s)...", request.target().remove_qos(request.user, names)))


def _is_for_associations(where: Clause, own: str) -> bool:
    return "Clusters" in where.terms or conditions.names_associations(where, own)


def _exactly(associations: list[Association]) -> AssociationFilter:
    """No association has an empty id, so a list of none names none."""
    return AssociationFilter(ids=frozenset(["", *(str(association.id) for association in associations)]))


def _spare_default_accounts(request: ManagerRequest, doomed: list[Association]) -> None:
    if lost := request.database.defaults_lost_with({association.key for association in doomed}):
        request.refuse(
            " Error with request: You can not remove the default account of a user",
            *(f"  {key.text(request.cluster)}" for key in lost),
            " You must change the default account of these users or remove the users completely from the affected"
            " clusters to allow these changes.",
            " Changes Discarded",
        )
