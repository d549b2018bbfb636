"""Finds, changes and removes associations."""

from collections.abc import Sequence

from pcs_emulator.slurm.accounting.books import DEFAULT_QOS, Books
from pcs_emulator.slurm.model.accounts import (
    ROOT,
    Association,
    AssociationChange,
    AssociationFilter,
    AssociationKey,
    AssociationReport,
    change_limits,
)
from pcs_emulator.slurm.model.config import Config
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.references import admits

MOST_LEVELS = 32  # Of accounts, one above the other.


def find(books: Books, config: Config, wanted: AssociationFilter) -> list[AssociationReport]:
    """In the order of the tree."""
    if not admits(wanted.clusters, config.cluster_name):
        return []
    named = (association for association in books.associations.values() if _is_named(books, association, wanted))
    reports = (books.report(association, wanted.with_inherited) for association in named)
    return sorted((report for report in reports if _has_settings(report, wanted)), key=lambda report: report.lineage)


def _is_named(books: Books, association: Association, wanted: AssociationFilter) -> bool:
    account, user, partition = association.key
    accounts = books.accounts_from(account) if wanted.with_sub_accounts else [account]
    return (
        admits(wanted.accounts, *accounts)
        and admits(wanted.ids, str(association.id))
        and admits(wanted.parent_accounts, association.parent_account)
        and admits(wanted.partitions, partition)
        and admits(wanted.users, user)
    )


def _has_settings(report: AssociationReport, wanted: AssociationFilter) -> bool:
    return (
        admits(wanted.default_qos, report.association.default_qos)
        and admits(wanted.qos, *report.qos)
        and (report.is_default or not wanted.only_defaults)
    )


def check(books: Books, changes: Sequence[AssociationChange], new_accounts: set[str]) -> None:
    accounts = books.accounts.keys() | new_accounts
    parents = {key.account: found.parent_account for key, found in books.associations.items() if not key.user}
    for change in changes:
        key = change.key
        if key.account not in accounts or (change.parent_account and change.parent_account not in accounts):
            raise SlurmError(Code.ACCOUNT)
        if key.partition and not key.user:
            raise SlurmError(Code.QUERY, "Only a user's association can be for a partition")
        named_qos = [name[1:] if name[0] in "+-" else name for name in change.qos]
        if any(name not in books.qos for name in named_qos) or (change.default_qos or DEFAULT_QOS) not in books.qos:
            raise SlurmError(Code.QOS)
        if change.parent_account and not key.user:
            parents[key.account] = change.parent_account
    _check_tree(parents)


def _check_tree(parents: dict[str, str]) -> None:
    if parents[ROOT]:
        raise SlurmError(Code.ACCOUNT, "The root account has no parent")
    for account in parents:
        for _ in range(MOST_LEVELS):
            account = parents.get(account) or ROOT
            if account == ROOT:
                break
        else:
            raise SlurmError(Code.ACCOUNT, f"Accounts form a circle, or have more than {MOST_LEVELS} levels")


def apply(books: Books, change: AssociationChange) -> None:
    association = books.associate(change.key)
    if change.parent_account and not change.key.user:
        association.parent_account = change.parent_account
    if change.comment is not None:
        association.comment = change.comment
    if change.shares is not None:
        association.shares = change.shares if change.shares >= 0 else 1  # As with limits, -1 takes it back.
    if change.qos:
        association.qos = _changed_qos(books.report(association).qos, change.qos)
    association.default_qos = change.default_qos or association.default_qos
    if change.is_default and change.key.user:
        books.users[change.key.user].default_account = change.key.account
    change_limits(association.limits, change.limits)


def _changed_qos(old: list[str], given: tuple[str, ...]) -> list[str]:
    names = {name for name in given if name[0] not in "+-"} or set(old)
    names |= {name[1:] for name in given if name[0] == "+"}
    names -= {name[1:] for name in given if name[0] == "-"}
    return sorted(names)


def with_those_below(books: Books, keys: set[AssociationKey]) -> list[Association]:
    accounts = {key.account for key in keys if not key.user}
    return [
        association
        for key, association in books.associations.items()
        if key in keys or (accounts and not accounts.isdisjoint(books.accounts_from(key.account)))
    ]


def defaults_lost(books: Books, doomed: list[Association]) -> list[AssociationKey]:
    """Those that are for the default account of a user who keeps only others."""
    kept = books.associations.keys() - {association.key for association in doomed}
    stranded = {key.user for key in kept if key.user}
    stranded -= {key.user for key in kept if key.user and key.account == books.users[key.user].default_account}
    keys = (association.key for association in doomed)
    return [key for key in keys if key.user in stranded and key.account == books.users[key.user].default_account]


def remove(books: Books, doomed: list[Association]) -> None:
    """A user who loses the default account gets another of theirs, if there is one."""
    for association in doomed:
        del books.associations[association.key]
    remaining: dict[str, list[str]] = {}
    for key in books.associations:
        remaining.setdefault(key.user, []).append(key.account)
    for name in {association.key.user for association in doomed} - {""}:
        accounts = remaining.get(name, [""])
        if books.users[name].default_account not in accounts:
            books.users[name].default_account = accounts[0]
