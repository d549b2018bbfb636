"""sacctmgr add. What exists stays as it is."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product

from pcs_emulator.slurm.cli.sacctmgr import limits, settings
from pcs_emulator.slurm.cli.sacctmgr.request import Clause, ManagerRequest, section
from pcs_emulator.slurm.model.accounts import (
    ROOT,
    AssociationChange,
    AssociationFilter,
    AssociationKey,
    ChargeAccount,
    Qos,
    QosChange,
    RecordFilter,
    at_most_a_full_database,
)
from pcs_emulator.slurm.model.errors import SlurmError

_ACCOUNT_NAMES = ("Accounts/1 Names/1 Acct", "Clusters/1")
_USER_NAMES = ("Users/1 Names/1", "Accounts/2 Acct", "Clusters/1", "Partitions/1", "WCKeys/1")
_NOT_SETTINGS = {"Accounts", "Clusters", "Partitions", "Users", "WCKeys"}
_ADVICE = "Make sure the accounts requested here have been added to the system/cluster. (sacctmgr add account...)"


def accounts(request: ManagerRequest) -> None:
    given = request.additions((*_ACCOUNT_NAMES, *settings.OF_ACCOUNTS))
    shared = settings.of_associations(request, given)
    names = given.lower_names("Accounts") or request.refuse(" Need name of account to add.")
    _check(request, given)
    taken = _taken_keys(request)
    parent = shared.parent_account or ROOT
    if AssociationKey(parent) not in taken:
        request.refuse(f" error: Parent account '{parent}' doesn't exist on cluster {request.cluster}")
    new = [name for name in names if AssociationKey(name) not in taken]
    old = [name for name in names if AssociationKey(name) in taken]
    lines = [f" Already existing account {name} on cluster {request.cluster}" for name in old]
    if not new:
        request.give_up(*lines)

    description = (given.text("Description") or "").lower()
    organization = given.name("Organization").lower()
    inherited = "" if parent == ROOT else parent
    records = [ChargeAccount(name, description or name, organization or inherited or name) for name in new]
    changes = [replace(shared, key=AssociationKey(name)) for name in new]
    if added := request.target().add_accounts(request.user, records, changes):
        own = {"Description": description or "Account Name", "Organization": organization or "Parent/Account Name"}
        lines += [*section("Adding Account(s)", added), *_settings(own, 15)]
    request.conclude([*lines, *_associations(request, given, changes)])


def users(request: ManagerRequest) -> None:
    given = request.additions((*_USER_NAMES, *settings.OF_USERS))
    shared = settings.of_associations(request, given)
    own = settings.of_user(request, given)
    names = given.names("Users") or request.refuse(" Need name of user to add.")
    named_accounts = dict.fromkeys(filter(None, [*given.lower_names("Accounts"), own.default_account]))
    named_wckeys = dict.fromkeys(filter(None, [*given.names("WCKeys"), own.default_wckey]))
    if not named_accounts and not named_wckeys:
        request.refuse(" Need name of account to add user to.")
    _check(request, given)

    taken = _taken_keys(request)
    known = [account for account in named_accounts if AssociationKey(account) in taken]
    missing = [account for account in named_accounts if AssociationKey(account) not in taken]
    lines = [f"No account {account} on cluster {request.cluster}, skipping." for account in missing]
    every_key = at_most_a_full_database(product(known, names, given.names("Partitions") or [""]))
    changes = [replace(shared, key=key) for key in map(AssociationKey._make, every_key) if key not in taken]
    held = {(wckey.name, wckey.user) for wckey in request.database.wckeys(RecordFilter())}
    wckeys = [pair for pair in at_most_a_full_database(product(named_wckeys, names)) if pair not in held]
    if missing and not changes:
        request.give_up(*lines, "Nothing added.", _ADVICE)
    if not changes and not wckeys:
        request.give_up(" Nothing added.")

    existing = {user.name for user in request.database.users(RecordFilter(names=frozenset(names)))}
    records = [replace(own, name=name) for name in names if name not in existing]
    # Of a user who exists, only the defaults change.
    records += [replace(own, name=name, admin_level=None) for name in names if name in existing]
    if added := request.target().add_users(request.user, records, changes, wckeys):
        shown = {"Default Account": own.default_account, "Default WCKey": own.default_wckey}
        lines += [*section("Adding User(s)", added), *_settings(shown | {"Admin Level": own.admin_level or ""}, 15)]
    lines += section("Wckeys =", (f"C = {request.cluster:10} W = {name:10} U = {user:9}" for name, user in wckeys))
    request.conclude([*lines, *_associations(request, given, changes)])


def _check(request: ManagerRequest, given: Clause) -> None:
    try:
        request.database.check_administrator(request.user)
    except SlurmError:
        request.refuse(" error: Only admins/operators/coordinators can add accounts")
    request.check_clusters(given)


def _taken_keys(request: ManagerRequest) -> set[AssociationKey]:
    return {report.association.key for report in request.database.associations(AssociationFilter(with_inherited=False))}


def _associations(request: ManagerRequest, given: Clause, changes: list[AssociationChange]) -> list[str]:
    lines = section("Associations =", (change.key.text(request.cluster) for change in changes))
    if not changes or _NOT_SETTINGS.issuperset(given.terms):
        return lines
    shared = changes[0]
    shown = {
        "Fairshare": "NONE" if shared.shares == -1 else shared.shares,
        **limits.described(shared.limits),
        "Parent": shared.parent_account,
        "QOS": ",".join(shared.qos),
        "DefQOS": shared.default_qos,
        "Comment": shared.comment,
    }
    return lines + _settings({name.removesuffix("PerJob"): value for name, value in shown.items()}, 13)


def _settings(values: Mapping[str, object], width: int) -> list[str]:
    return [" Settings", *_assignments(values, width)]


def _assignments(values: Mapping[str, object], width: int) -> list[str]:
    return [f"  {name:{width}} = {value}" for name, value in values.items() if value not in (None, "")]


def qos(request: ManagerRequest) -> None:
    given = request.additions(("Names/1", *settings.OF_QOS))
    shared = settings.of_qos(request, given, Qos(0, ""))
    names = given.lower_names("Names") or request.refuse(" Need name of qos to add.")
    existing = {found.name for found in request.database.qos(RecordFilter())}
    new = [name for name in names if name not in existing]
    if not new:
        request.give_up(" Nothing new added.")
    changes = [replace(shared, name=name, description=shared.description or name) for name in new]
    request.target().put_qos(request.user, changes)
    request.conclude([*section("Adding QOS(s)", new), *_qos_settings(changes[0])])


def _qos_settings(change: QosChange) -> list[str]:
    shown = {
        "Flags": settings.flag_names(change.flags or ()),
        **limits.described(change.limits),
        "Preempt": ",".join(change.preempts or ()),
        "PreemptMode": ",".join(change.preempt_modes or ()),
    }
    return [*_settings({"Description": change.description}, 14), *_assignments(shown, 24)]
