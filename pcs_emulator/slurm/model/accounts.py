"""The records of the accounting database, the changes to them, and the filter for associations."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from pcs_emulator.slurm.model.tres import Tres

ROOT = "root"
MAX_ENTRIES = 10_000  # Of each kind.
# By sacctmgr's name, such as MaxJobs or GrpTRESMins. In a change, None lifts a limit.
Limits = dict[str, float | Tres]
LimitChanges = Mapping[str, float | Tres | None]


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


@dataclass
class Association:
    id: int
    key: AssociationKey
    parent_account: str = ""  # Of an account's own.
    comment: str = ""
    shares: int = 1
    qos: list[str] = field(default_factory=list)  # Empty to inherit.
    default_qos: str = ""
    limits: Limits = field(default_factory=dict)


class AssociationReport(NamedTuple):
    association: Association  # With what it inherits.
    lineage: str
    is_default: bool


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
    flags: tuple[str, ...] | None = None
    preempts: tuple[str, ...] | None = None
    preempt_modes: tuple[str, ...] | None = None
    limits: LimitChanges = field(default_factory=dict)


class Wckey(NamedTuple):
    id: int
    name: str
    user: str


def change_limits(limits: Limits, changes: LimitChanges) -> None:
    """A TRES that a change leaves out stays as it is, and a negative amount lifts it."""
    for name, value in changes.items():
        if isinstance(value, dict):
            old = limits.get(name)
            merged = old | value if isinstance(old, dict) else value
            value = {kind: amount for kind, amount in merged.items() if amount >= 0} or None
        if value is None:
            limits.pop(name, None)
        else:
            limits[name] = value
