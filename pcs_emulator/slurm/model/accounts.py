"""The records of the accounting database, the changes to them, and the filter for associations."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import islice
from typing import NamedTuple, TypeVar

from pcs_emulator.slurm.model.references import admits
from pcs_emulator.slurm.model.tres import Tres

T = TypeVar("T")

ROOT = "root"
MAX_ENTRIES = 10_000  # Of each kind.
# By sacctmgr's name, such as MaxJobs or GrpTRESMins. In a change, None lifts a limit.
Limits = dict[str, float | Tres]
LimitChanges = Mapping[str, float | Tres | None]
QOS_DEFAULTS: Limits = {"GraceTime": 0, "Priority": 0, "UsageFactor": 1}


class AdminLevel(StrEnum):
    NONE = "None"
    OPERATOR = "Operator"
    ADMINISTRATOR = "Administrator"


class ChargeAccount(NamedTuple):
    name: str
    description: str
    organization: str


@dataclass
class AccountUser:
    name: str
    admin_level: AdminLevel = AdminLevel.NONE
    default_account: str = ""
    default_wckey: str = ""


@dataclass(frozen=True)
class UserChange:
    name: str
    admin_level: AdminLevel | None = None
    default_account: str = ""
    default_wckey: str = ""


class AssociationKey(NamedTuple):
    account: str
    user: str = ""  # Empty for the account's own.
    partition: str = ""

    def text(self, cluster: str) -> str:
        """As the database reports a change."""
        line = f"C = {cluster:10} A = {self.account:20}"
        if self.user:
            line += f" U = {self.user:9}"
        return f"{line} P = {self.partition}" if self.partition else line


@dataclass
class Association:
    id: int
    key: AssociationKey
    parent_account: str = ""  # Of an account's own.
    comment: str = ""
    shares: int = 1
    qos: list[str] | None = None  # None to inherit.
    default_qos: str = ""
    limits: Limits = field(default_factory=dict)

    def text(self, cluster: str) -> str:
        if self.parent_account:
            return f"C = {cluster:10} A = {self.key.account} of {self.parent_account}"
        return self.key.text(cluster)


class AssociationReport(NamedTuple):
    association: Association  # With what it inherits.
    lineage: str
    is_default: bool

    @property
    def qos(self) -> list[str]:
        return self.association.qos or []


@dataclass(frozen=True)
class AssociationChange:
    """It makes the association if there is none."""

    key: AssociationKey
    parent_account: str = ""
    comment: str | None = None
    shares: int | None = None
    qos: tuple[str, ...] = ()  # Or additions and removals, as in +high and -normal.
    default_qos: str = ""
    is_default: bool = False
    limits: LimitChanges = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class AssociationFilter:
    accounts: frozenset[str] = frozenset()
    clusters: frozenset[str] = frozenset()
    default_qos: frozenset[str] = frozenset()
    ids: frozenset[str] = frozenset()
    parent_accounts: frozenset[str] = frozenset()
    partitions: frozenset[str] = frozenset()
    qos: frozenset[str] = frozenset()
    users: frozenset[str] = frozenset()
    only_defaults: bool = False
    with_sub_accounts: bool = False
    with_inherited: bool = True


@dataclass(frozen=True, kw_only=True)
class RecordFilter:
    """For accounts, users, QOS and wckeys. Each kind minds the parts that it has."""

    name: str = ""  # A wckey may also be named by its id.
    names: frozenset[str] = frozenset()
    admin_levels: frozenset[str] = frozenset()  # In lower case.
    clusters: frozenset[str] = frozenset()
    default_accounts: frozenset[str] = frozenset()
    default_wckeys: frozenset[str] = frozenset()
    descriptions: frozenset[str] = frozenset()
    ids: frozenset[str] = frozenset()
    users: frozenset[str] = frozenset()
    only_defaults: bool = False

    def admits_name(self, name: str) -> bool:
        return self.name in ("", name) and admits(self.names, name)


@dataclass
class Qos:
    id: int
    name: str
    description: str = ""
    flags: tuple[str, ...] = ()
    preempts: tuple[str, ...] = ()
    preempt_modes: tuple[str, ...] = ()
    limits: Limits = field(default_factory=dict)


@dataclass(frozen=True)
class QosChange:
    name: str
    description: str | None = None
    flags: tuple[str, ...] | None = None  # With ADD or REMOVE among them, a change to those that it has.
    preempts: tuple[str, ...] | None = None
    preempt_modes: tuple[str, ...] | None = None
    limits: LimitChanges = field(default_factory=dict)


class Wckey(NamedTuple):
    id: int
    name: str
    user: str


def at_most_a_full_database(combinations: Iterable[T]) -> list[T]:
    """And one more, so that the database refuses them."""
    return list(islice(combinations, MAX_ENTRIES + 1))


def change_limits(limits: Limits, changes: LimitChanges) -> None:
    """A TRES that a change leaves out stays as it is, and a negative amount lifts it."""
    for name, value in changes.items():
        if isinstance(value, dict):
            value = _merged(limits.get(name), value) or None
        if value is None:
            limits.pop(name, None)
        else:
            limits[name] = value


def _merged(old: float | Tres | None, given: Tres) -> Tres:
    """Stored amounts are never changed in place, so the associations of one request can share theirs."""
    merged = old | given if isinstance(old, dict) else given
    if all(amount >= 0 for amount in merged.values()):
        return merged
    return {kind: amount for kind, amount in merged.items() if amount >= 0}
