"""sacctmgr modify. An association is changed through its account or its user."""

from dataclasses import replace

from pcs_emulator.slurm.cli.sacctmgr import conditions, settings
from pcs_emulator.slurm.cli.sacctmgr.request import Clause, ManagerRequest, section
from pcs_emulator.slurm.model.accounts import (
    Association,
    AssociationChange,
    AssociationFilter,
    ChargeAccount,
    RecordFilter,
    UserChange,
)

_NOTHING = " Nothing modified"


def accounts(request: ManagerRequest) -> None:
    where, given = request.modifications(conditions.OF_ACCOUNTS, settings.OF_ACCOUNTS)
    shared = settings.of_associations(request, given)
    found = conditions.accounts(request, where)
    description = (given.text("Description") or "").lower()
    organization = given.name("Organization").lower()
    records = [
        ChargeAccount(old.name, description or old.description, organization or old.organization)
        for old in found
        if description or organization
    ]
    names = {account.name for account in found}
    named = [each for each in _associations(request, where, shared) if each.key.account in names]
    changed = [each for each in named if not each.key.user or "Users" in where.terms]
    if not records and not changed:
        request.give_up(_NOTHING)
    request.target().put(request.user, accounts=records, changes=[replace(shared, key=each.key) for each in changed])
    lines = section("Modified accounts...", (record.name for record in records))
    lines += section("Modified account associations...", (each.text(request.cluster) for each in changed))
    request.conclude(lines)


def users(request: ManagerRequest) -> None:
    where, given = request.modifications(conditions.OF_USERS, settings.OF_USERS)
    shared = settings.of_associations(request, given)
    own = settings.of_user(request, given)
    names = dict.fromkeys(user.name for user in conditions.users(request, where))
    records = [replace(own, name=name) for name in names if own != UserChange("")]
    changed = [each for each in _associations(request, where, shared) if each.key.user in names]
    if not records and not changed:
        request.give_up(_NOTHING)
    _check_defaults(request, own, list(names))
    request.target().put(request.user, users=records, changes=[replace(shared, key=each.key) for each in changed])
    lines = section("Modified users...", (record.name for record in records))
    lines += section("Modified user associations...", (each.text(request.cluster) for each in changed))
    request.conclude(lines)


def _associations(request: ManagerRequest, where: Clause, shared: AssociationChange) -> list[Association]:
    """None of them, if nothing of theirs is to be set."""
    if shared == settings.NO_CHANGE:
        return []
    return [report.association for report in conditions.associations(request, where)]


def _check_defaults(request: ManagerRequest, own: UserChange, names: list[str]) -> None:
    if own.default_account:
        reports = request.database.associations(AssociationFilter(accounts=frozenset([own.default_account])))
        members = {report.association.key.user for report in reports}
        _refuse_strangers(request, f"account '{own.default_account}'", names, members)
    if own.default_wckey:
        holders = {wckey.user for wckey in request.database.wckeys(RecordFilter(names=frozenset([own.default_wckey])))}
        _refuse_strangers(request, f"wckey '{own.default_wckey}'", names, holders)


def _refuse_strangers(request: ManagerRequest, default: str, names: list[str], members: set[str]) -> None:
    title = f"Can't modify because these users aren't associated with new default {default}..."
    if lines := section(title, (f"U = {name} C = {request.cluster}" for name in names if name not in members)):
        request.give_up(*lines)


def qos(request: ManagerRequest) -> None:
    where, given = request.modifications(conditions.OF_QOS, settings.OF_QOS)
    changes = [settings.of_qos(request, given, old) for old in conditions.qos(request, where)]
    if not changes:
        request.give_up(_NOTHING)
    request.target().put_qos(request.user, changes)
    request.conclude(section("Modified qos...", (change.name for change in changes)))
