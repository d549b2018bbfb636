"""Accounts, users, associations, QOS, wckeys and licenses as they are stored, and what they make of a job."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from pcs_emulator.slurm.model.accounts import (
    MAX_ENTRIES,
    ROOT,
    AccountUser,
    AdminLevel,
    Association,
    AssociationKey,
    AssociationReport,
    ChargeAccount,
    Qos,
    Wckey,
)
from pcs_emulator.slurm.model.config import Config
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.job import Billing
from pcs_emulator.slurm.model.licenses import RemoteLicense
from pcs_emulator.slurm.model.spec import JobSpec
from pcs_emulator.slurm.model.users import User

DEFAULT_QOS = "normal"
_NEEDS_AN_ASSOCIATION = {"associations", "limits", "qos", "safe"}


class Books:
    def __init__(self) -> None:
        self.accounts = {ROOT: ChargeAccount(ROOT, "default root account", ROOT)}
        self.users = {ROOT: AccountUser(ROOT, AdminLevel.ADMINISTRATOR)}
        self.associations: dict[AssociationKey, Association] = {}
        self.qos: dict[str, Qos] = {}
        self.wckeys: dict[tuple[str, str], Wckey] = {}  # By name and user.
        self.licenses: dict[str, RemoteLicense] = {}  # By label.
        self._last_ids: Counter[type] = Counter()
        self.add_qos(DEFAULT_QOS).description = "Normal QOS default"
        self.associate(AssociationKey(ROOT)).qos = [DEFAULT_QOS]
        self.associate(AssociationKey(ROOT, ROOT))

    def _next_id(self, kind: type) -> int:
        self._last_ids[kind] += 1
        return self._last_ids[kind]

    # Each of these gives what is there already, if something is.

    def add_user(self, name: str) -> AccountUser:
        return self.users.setdefault(name, AccountUser(name))

    def add_qos(self, name: str) -> Qos:
        if name not in self.qos:
            self.qos[name] = Qos(self._next_id(Qos), name)
        return self.qos[name]

    def add_wckey(self, name: str, user: str) -> None:
        if (name, user) not in self.wckeys and len(self.wckeys) < MAX_ENTRIES:
            self.wckeys[name, user] = Wckey(self._next_id(Wckey), name, user)

    def associate(self, key: AssociationKey) -> Association:
        if key not in self.associations:
            parent = "" if key.user or key.account == ROOT else ROOT
            self.associations[key] = Association(self._next_id(Association), key, parent)
        if key.user:
            user = self.add_user(key.user)
            user.default_account = user.default_account or key.account
        return self.associations[key]

    def admin_level(self, user: User, config: Config) -> AdminLevel:
        if user.is_superuser:
            return AdminLevel.ADMINISTRATOR
        known = self.users.get(user.name)
        return known.admin_level if known and config.has_accounting else AdminLevel.NONE

    def license_totals(self, config: Config) -> dict[str, int]:
        """The cluster's own licenses, then those that the database gives it."""
        remote = self.licenses.values() if config.has_accounting else []
        return config.licenses | {each.label: each.total for each in remote if each.allowed is not None}

    # The tree of accounts

    def accounts_from(self, account: str) -> Iterator[str]:
        """The account, then each above it."""
        while account != ROOT:
            yield account
            own = self.associations.get(AssociationKey(account))
            account = own.parent_account if own else ROOT
        yield ROOT

    def report(self, association: Association, with_inherited: bool = True) -> AssociationReport:
        account, user, partition = association.key
        accounts = list(self.accounts_from(account))
        steps = [*reversed(accounts[:-1]), user and f"0-{user}", partition]
        lineage = "/" + "".join(f"{step}/" for step in steps if step)
        is_default = bool(user) and self.users[user].default_account == account
        if with_inherited:
            association = self._with_inherited(association, accounts)
        return AssociationReport(association, lineage, is_default)

    def _with_inherited(self, association: Association, accounts: list[str]) -> Association:
        """A limit for a group holds for its members together, so they do not inherit it."""
        whole = replace(association, limits=dict(association.limits))
        for account in accounts:
            if parent := self.associations.get(AssociationKey(account)):
                whole.qos = parent.qos if whole.qos is None else whole.qos
                whole.default_qos = whole.default_qos or parent.default_qos
                inherited = {name: value for name, value in parent.limits.items() if not name.startswith("Grp")}
                whole.limits = inherited | whole.limits
        return whole

    # Jobs

    def bill(self, user_name: str, spec: JobSpec, partitions: list[str], config: Config) -> Billing:
        user = self.users.get(user_name) or AccountUser(user_name)
        account = (spec.account or user.default_account).lower()
        association = self._association_for(account, user_name, partitions)
        if not association and config.enforced & _NEEDS_AN_ASSOCIATION:
            raise SlurmError(Code.ACCOUNT)
        association = association or self._association_for(user.default_account, user_name, partitions)
        wckey = spec.wckey or (f"*{user.default_wckey}" if config.tracks_wckeys else "")
        if not association:
            return Billing((spec.account or "").lower(), (spec.qos or DEFAULT_QOS).lower(), wckey=wckey)
        report = self.report(association)
        qos = (spec.qos or _default_qos(report)).lower()
        if "qos" in config.enforced and qos not in report.qos:
            raise SlurmError(Code.QOS)
        return Billing(association.key.account, qos, association.id, association.key.partition, wckey)

    def _association_for(self, account: str, user: str, partitions: list[str]) -> Association | None:
        """One for the partition counts before one for any."""
        keys = (AssociationKey(account, user, partition) for partition in (*partitions, ""))
        return next((self.associations[key] for key in keys if key in self.associations), None)


def _default_qos(report: AssociationReport) -> str:
    return report.association.default_qos or (report.qos[0] if len(report.qos) == 1 else DEFAULT_QOS)
