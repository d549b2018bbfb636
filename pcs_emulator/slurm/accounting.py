"""Accounts, users, associations and QOS, as far as AccountingStorageEnforce needs them."""

import itertools
from dataclasses import dataclass, field

from pcs_emulator.slurm.description import Members
from pcs_emulator.slurm.errors import Code, SlurmError

MAX_ENTRIES = 10_000  # Of each kind.


@dataclass
class Association:
    id: int
    account: str
    user: str  # Empty for the account's own.
    qos: list[str] | None = None  # None to inherit.
    default_qos: str = ""


@dataclass
class AccountUser:
    default_account: str = ""
    is_administrator: bool = False


@dataclass
class Accounting:
    accounts: dict[str, Members] = field(default_factory=dict)
    users: dict[str, AccountUser] = field(default_factory=dict)
    associations: dict[tuple[str, str], Association] = field(default_factory=dict)
    qos: dict[str, Members] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._association_ids, self._qos_ids = itertools.count(1), itertools.count(1)
        self.accounts["root"] = {"description": "default root account", "organization": "root"}
        self.associate("root", "")
        self.associate("root", "root")
        self.users["root"].is_administrator = True
        self.put_qos("normal", {"description": "Normal QOS default"})

    def put_qos(self, name: str, given: Members) -> None:
        self.qos[name] = (self.qos.get(name) or {"id": next(self._qos_ids)}) | given

    def associate(self, account: str, user: str) -> Association:
        if (account, user) not in self.associations:
            self.associations[account, user] = Association(next(self._association_ids), account, user)
        if user:
            known = self.users.setdefault(user, AccountUser())
            known.default_account = known.default_account or account
        return self.associations[account, user]

    def allowed_qos(self, association: Association) -> list[str]:
        parents = (self.associations.get((association.account, "")), self.associations.get(("root", "")))
        return next((each.qos for each in (association, *parents) if each and each.qos), ["normal"])

    def resolve(self, user: str, account: str, qos: str, enforced: set[str]) -> tuple[str, str]:
        """The account and the QOS of a job."""
        account = account.lower() or self.users.get(user, AccountUser()).default_account
        association = self.associations.get((account, user))
        if not association and enforced & {"associations", "limits", "qos", "safe"}:
            raise SlurmError(Code.ACCOUNT)
        qos = qos.lower() or (association and association.default_qos) or "normal"
        if association and "qos" in enforced and not (qos in self.qos and qos in self.allowed_qos(association)):
            raise SlurmError(Code.QOS)
        return account, qos
