"""The door to a cluster's accounting database. Each change is checked as a whole before any of it is made."""

from collections.abc import Iterable, Sequence
from copy import deepcopy

from pcs_emulator.slurm.accounting import associations, history
from pcs_emulator.slurm.accounting.books import DEFAULT_QOS, Books
from pcs_emulator.slurm.model.accounts import (
    MAX_ENTRIES,
    ROOT,
    AccountUser,
    AdminLevel,
    Association,
    AssociationChange,
    AssociationFilter,
    AssociationKey,
    AssociationReport,
    ChargeAccount,
    Qos,
    QosChange,
    RecordFilter,
    UserChange,
    Wckey,
    change_limits,
)
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.history import HistoryFilter, Record
from pcs_emulator.slurm.model.licenses import RemoteLicense
from pcs_emulator.slurm.model.references import admits
from pcs_emulator.slurm.model.users import User
from pcs_emulator.slurm.scheduling.site import Site

_ROOTS_OWN = {AssociationKey(ROOT), AssociationKey(ROOT, ROOT)}


class Database:
    def __init__(self, site: Site, books: Books) -> None:
        self._site = site
        self._books = books

    def copy(self) -> "Database":
        """For a change that is tried, and not kept."""
        return Database(self._site, deepcopy(self._books))

    # Reading

    def history(self, wanted: HistoryFilter) -> list[Record]:
        return history.find(self._site, wanted)

    def associations(self, wanted: AssociationFilter) -> list[AssociationReport]:
        return associations.find(self._books, self._site.config, wanted)

    def accounts(self, wanted: RecordFilter) -> list[ChargeAccount]:
        return [
            account
            for _, account in sorted(self._books.accounts.items())
            if wanted.admits_name(account.name) and admits(wanted.descriptions, account.description)
        ]

    def users(self, wanted: RecordFilter) -> list[AccountUser]:
        return [
            user
            for _, user in sorted(self._books.users.items())
            if wanted.admits_name(user.name)
            and admits(wanted.admin_levels, user.admin_level.lower())
            and admits(wanted.default_accounts, user.default_account)
            and admits(wanted.default_wckeys, user.default_wckey)
        ]

    def qos(self, wanted: RecordFilter) -> list[Qos]:
        return [
            qos
            for qos in self._books.qos.values()
            if wanted.admits_name(qos.name)
            and admits(wanted.descriptions, qos.description)
            and admits(wanted.ids, str(qos.id))
        ]

    def wckeys(self, wanted: RecordFilter) -> list[Wckey]:
        every = list(self._books.wckeys.values())
        named = [wckey for wckey in every if wanted.admits_name(wckey.name)]
        defaults = {(user.default_wckey, user.name) for user in self._books.users.values()}
        return [
            wckey
            for wckey in named or [wckey for wckey in every if str(wckey.id) == wanted.name]
            if admits(wanted.clusters, self._site.config.cluster_name)
            and admits(wanted.ids, str(wckey.id))
            and admits(wanted.users, wckey.user)
            and ((wckey.name, wckey.user) in defaults or not wanted.only_defaults)
        ]

    def licenses(self) -> list[RemoteLicense]:
        return [each for _, each in sorted(self._books.licenses.items())]

    # Adding and changing

    def put(
        self,
        user: User,
        *,
        accounts: Sequence[ChargeAccount] = (),
        users: Sequence[UserChange] = (),
        changes: Sequence[AssociationChange] = (),
        wckeys: Sequence[tuple[str, str]] = (),
    ) -> None:
        """`wckeys` are pairs of a name and a user."""
        books = self._books
        if accounts or changes or wckeys or not self._are_own_defaults(user, users):
            self.check_administrator(user)
        wckeys = [*wckeys, *((change.default_wckey, change.name) for change in users if change.default_wckey)]
        _check_room(books.accounts, (account.name for account in accounts))
        _check_room(books.users, [*(change.name for change in users), *(change.key.user for change in changes)])
        _check_room(books.associations, (change.key for change in changes))
        _check_room(books.wckeys, wckeys)
        associations.check(books, changes, {account.name for account in accounts})
        if any(change.default_account and change.default_account not in books.accounts for change in users):
            raise SlurmError(Code.ACCOUNT)

        books.accounts.update({account.name: account for account in accounts})
        for change in changes:
            associations.apply(books, change)
        for user_change in users:
            self._change_user(user_change)
        for name, owner in wckeys:
            books.add_wckey(name, owner)
            if known := books.users.get(owner):
                known.default_wckey = known.default_wckey or name

    def _are_own_defaults(self, user: User, changes: Sequence[UserChange]) -> bool:
        """Anybody may choose among the accounts and the wckeys that they have."""
        books = self._books
        if len(changes) != 1 or user.name not in books.users:
            return False
        change = changes[0]
        accounts = {key.account for key in books.associations if key.user == user.name}
        return (
            change.name == user.name
            and change.admin_level is None
            and bool(change.default_account or change.default_wckey)
            and (not change.default_account or change.default_account in accounts)
            and (not change.default_wckey or (change.default_wckey, user.name) in books.wckeys)
        )

    def add_accounts(
        self, user: User, accounts: Sequence[ChargeAccount], changes: Sequence[AssociationChange]
    ) -> list[str]:
        """One that exists stays as it is. Gives the names of the new ones."""
        new = [account for account in accounts if account.name not in self._books.accounts]
        self.put(user, accounts=new, changes=changes)
        return [account.name for account in new]

    def add_users(
        self,
        user: User,
        users: Sequence[UserChange],
        changes: Sequence[AssociationChange],
        wckeys: Sequence[tuple[str, str]],
    ) -> list[str]:
        """Gives the names of the new ones."""
        self.check_administrator(user)
        new = [change.name for change in users if change.name not in self._books.users]
        self.put(user, users=users, changes=changes, wckeys=wckeys)
        return new

    def _change_user(self, change: UserChange) -> None:
        user = self._books.add_user(change.name)
        user.admin_level = change.admin_level or user.admin_level
        user.default_account = change.default_account or user.default_account
        user.default_wckey = change.default_wckey or user.default_wckey

    def put_qos(self, user: User, changes: Sequence[QosChange]) -> None:
        self.check_administrator(user)
        names = {change.name for change in changes}
        _check_room(self._books.qos, names)
        known = names | self._books.qos.keys()
        if not all(known.issuperset(change.preempts or ()) for change in changes):
            raise SlurmError(Code.QOS)
        for change in changes:
            qos = self._books.add_qos(change.name)
            qos.description = qos.description if change.description is None else change.description
            qos.flags = _changed_flags(qos.flags, change.flags)
            qos.preempts = qos.preempts if change.preempts is None else change.preempts
            qos.preempt_modes = qos.preempt_modes if change.preempt_modes is None else change.preempt_modes
            change_limits(qos.limits, change.limits)

    def put_licenses(self, user: User, licenses: Sequence[RemoteLicense]) -> None:
        self.check_administrator(user)
        _check_room(self._books.licenses, (each.label for each in licenses))
        if any(each.is_overallocated for each in licenses):
            raise SlurmError(Code.LICENSE, "You can not allocate more than 100% of a resource")
        self._books.licenses.update({each.label: each for each in licenses})

    # Removing. Each gives what it removed.

    def remove_associations(self, user: User, wanted: AssociationFilter, only_one: bool = False) -> list[Association]:
        """An account's own takes those below it along."""
        self.check_administrator(user)
        keys = {report.association.key for report in self.associations(wanted)}
        if only_one and len(keys) > 1:
            raise SlurmError(Code.QUERY, "The filter matches more than one association. Give its id")
        return self._remove(keys)

    def defaults_lost_with(self, keys: set[AssociationKey]) -> list[AssociationKey]:
        return associations.defaults_lost(self._books, associations.with_those_below(self._books, keys))

    def remove_accounts(self, user: User, names: Sequence[str]) -> list[str]:
        self.check_administrator(user)
        self._remove({AssociationKey(name) for name in names})
        return [name for name in names if self._books.accounts.pop(name, None)]

    def remove_users(self, user: User, names: Sequence[str]) -> list[str]:
        self.check_administrator(user)
        books = self._books
        doomed = books.users.keys() & names
        self._remove({key for key in books.associations if key.user in doomed})
        books.wckeys = {key: wckey for key, wckey in books.wckeys.items() if wckey.user not in doomed}
        return [name for name in names if books.users.pop(name, None)]

    def _remove(self, keys: set[AssociationKey]) -> list[Association]:
        if keys & _ROOTS_OWN:
            raise SlurmError(Code.DENIED)
        doomed = associations.with_those_below(self._books, keys)
        ids = {association.id for association in doomed}
        if any(job.billing.association_id in ids and not job.is_finished for job in self._site.table.known.values()):
            raise SlurmError(Code.JOBS_ACTIVE)
        associations.remove(self._books, doomed)
        return doomed

    def remove_qos(self, user: User, names: Sequence[str]) -> list[str]:
        self.check_administrator(user)
        books = self._books
        defaults = {DEFAULT_QOS, *(association.default_qos for association in books.associations.values())}
        if needed := defaults.intersection(names):
            raise SlurmError(Code.QOS, f"QOS {min(needed)} is a default, and cannot be removed")
        removed = [name for name in names if books.qos.pop(name, None)]
        for association in books.associations.values():
            association.qos = association.qos and [other for other in association.qos if other in books.qos]
        for qos in books.qos.values():
            qos.preempts = tuple(other for other in qos.preempts if other in books.qos)
        return removed

    def remove_wckeys(self, user: User, wanted: RecordFilter) -> list[Wckey]:
        self.check_administrator(user)
        wckeys = self.wckeys(wanted)
        for wckey in wckeys:
            del self._books.wckeys[wckey.name, wckey.user]
            owner = self._books.users.get(wckey.user)
            if owner and owner.default_wckey == wckey.name:
                owner.default_wckey = ""
        return wckeys

    def remove_licenses(self, user: User, labels: Sequence[str]) -> list[str]:
        self.check_administrator(user)
        return [label for label in labels if self._books.licenses.pop(label, None)]

    def check_administrator(self, user: User) -> None:
        if self._books.admin_level(user, self._site.config) is AdminLevel.NONE:
            raise SlurmError(Code.DENIED)


def _changed_flags(old: tuple[str, ...], given: tuple[str, ...] | None) -> tuple[str, ...]:
    if given is None:
        return old
    named = [flag for flag in given if flag not in ("ADD", "REMOVE")]
    if "REMOVE" in given:
        return tuple(flag for flag in old if flag not in named)
    return tuple(dict.fromkeys([*old, *named] if "ADD" in given else named))


def _check_room(stored: Iterable[object], added: Iterable[object]) -> None:
    if len({*stored, *added}) > MAX_ENTRIES:
        raise SlurmError(Code.NOT_SUPPORTED, f"The emulator keeps {MAX_ENTRIES} entries of a kind")
