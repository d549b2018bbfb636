"""What `add` and `modify` can set, as the database's changes."""

from pcs_emulator.slurm.cli.keywords import spelled
from pcs_emulator.slurm.cli.sacctmgr import limits
from pcs_emulator.slurm.cli.sacctmgr.request import Clause, ManagerRequest
from pcs_emulator.slurm.model.accounts import AdminLevel, AssociationChange, AssociationKey, Qos, QosChange, UserChange
from pcs_emulator.slurm.rest.entries import MAX_QOS

_OF_ASSOCIATIONS = ("Comment/2", "DefaultQOS/8", "FairShare/1 Shares/1", "QosLevel/1", *limits.ASSOCIATION_KEYWORDS)
OWN_OF_ACCOUNTS = ("Description/1", "Organization/1")
OWN_OF_USERS = ("AdminLevel/2", "DefaultAccount/8", "DefaultWCKey/8")
OF_ACCOUNTS = (*OWN_OF_ACCOUNTS, "Parent/1", *_OF_ASSOCIATIONS, "Flags/2", "RawUsage/7")
OF_USERS = (*OWN_OF_USERS, *_OF_ASSOCIATIONS, "NewName/4", "RawUsage/7")
OF_QOS = ("Description/1", "Flags/2", "Preempt/7", "PreemptMode/8", *limits.QOS_KEYWORDS, "RawUsage/7")
_WITHOUT_EFFECT = ("FairShare", "Flags", "Preempt", "PreemptMode")  # Besides the limits.

# The database has them by the REST API's names.
QOS_FLAGS = {
    "DenyOnLimit": "DENY_LIMIT",
    "EnforceUsageThreshold": "ENFORCE_USAGE_THRESHOLD",
    "NoDecay": "NO_DECAY",
    "NoReserve": "NO_RESERVE",
    "OverPartQOS": "OVERRIDE_PARTITION_QOS",
    "PartitionMaxNodes": "PARTITION_MAXIMUM_NODE",
    "PartitionMinNodes": "PARTITION_MINIMUM_NODE",
    "PartitionTimeLimit": "PARTITION_TIME_LIMIT",
    "Relative": "RELATIVE",
    "RequiresReservation": "REQUIRED_RESERVATION",
    "UsageFactorSafe": "USAGE_FACTOR_SAFE",
}
_PREEMPT_MODES = {"cancel": "CANCEL", "gang": "GANG", "requeue": "REQUEUE", "suspend": "SUSPEND"}
_LEVELS = {"None": AdminLevel.NONE, "Operator": AdminLevel.OPERATOR, "Administrator": AdminLevel.ADMINISTRATOR}
_LIFTED = "-1"
NO_CHANGE = AssociationChange(AssociationKey(""))


def of_associations(request: ManagerRequest, clause: Clause) -> AssociationChange:
    """Its key is for the caller to replace."""
    request.refuse_lacking(clause, "Flags", "NewName", "RawUsage")
    qos = tuple(sign + name.lower() for sign, name in clause.signed_names("QosLevel", MAX_QOS))
    if "QosLevel" in clause.terms and qos in ((), (_LIFTED,)):
        request.invocation.refuse_lacking("a way to clear a list of QOS")
    if clause.text("DefaultQOS") in ("", _LIFTED):
        request.invocation.refuse_lacking("a way to clear a default QOS")
    _note_unapplied(request, clause)
    return AssociationChange(
        key=NO_CHANGE.key,
        parent_account=clause.name("Parent").lower(),
        comment=clause.text("Comment"),
        shares=_shares(request, clause.text("FairShare")),
        qos=qos,
        default_qos=clause.name("DefaultQOS").lower(),
        limits=limits.read(request, clause),
    )


def _note_unapplied(request: ManagerRequest, clause: Clause) -> None:
    request.note_unapplied(keyword for keyword in _WITHOUT_EFFECT if keyword in clause.terms)


def _shares(request: ManagerRequest, text: str | None) -> int | None:
    if text is None:
        return None
    if text.lower() == "parent":
        request.invocation.refuse_lacking("FairShare=parent")
    return -1 if text == _LIFTED else limits.count(request, "FairShare", text)


def of_user(request: ManagerRequest, clause: Clause) -> UserChange:
    """Its name is for the caller to replace."""
    level = clause.text("AdminLevel")
    return UserChange(
        name="",
        admin_level=None if level is None else admin_level(request, level),
        default_account=clause.name("DefaultAccount").lower(),
        default_wckey=clause.name("DefaultWCKey"),
    )


def admin_level(request: ManagerRequest, text: str) -> AdminLevel:
    name = spelled(text, ["None/1", "Operator/1", "Administrator/1 SuperUser/1"])
    return _LEVELS[name] if name else request.refuse(f" Unknown admin level: {text}")


def of_qos(request: ManagerRequest, clause: Clause, old: Qos) -> QosChange:
    request.refuse_lacking(clause, "RawUsage")
    _note_unapplied(request, clause)
    description = clause.text("Description")
    flags = _changed(clause, "Flags", [name.lower() for name, stored in QOS_FLAGS.items() if stored in old.flags])
    modes = _changed(clause, "PreemptMode", [mode.lower() for mode in old.preempt_modes])
    return QosChange(
        name=old.name,
        description=None if description is None else description.lower(),
        flags=None if flags is None else tuple(_flag(request, name) for name in flags),
        preempts=_changed(clause, "Preempt", list(old.preempts)),
        preempt_modes=None if modes is None else _preempt_modes(request, modes),
        limits=limits.read(request, clause, is_of_qos=True),
    )


def _changed(clause: Clause, keyword: str, old: list[str]) -> tuple[str, ...] | None:
    if keyword not in clause.terms:
        return None
    replaces = any(not term.sign for term in clause.terms[keyword])
    given = [(sign, name.lower()) for sign, name in clause.signed_names(keyword, MAX_QOS)]
    removed = {_LIFTED, *(name for sign, name in given if sign == "-")}
    names = dict.fromkeys([*([] if replaces else old), *(name for _, name in given)])
    return tuple(name for name in names if name not in removed)


def _flag(request: ManagerRequest, text: str) -> str:
    if not (name := spelled(text, QOS_FLAGS)):
        request.refuse(
            " Unknown QOS flag used in:", f"  '{text}'", " Valid QOS flags are", f"  '{','.join(QOS_FLAGS)}'"
        )
    return QOS_FLAGS[name]


def _preempt_modes(request: ManagerRequest, names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        if name == "within":
            request.invocation.refuse_lacking("PreemptMode=within")
        if name not in (*_PREEMPT_MODES, "cluster", "disabled", "off"):
            request.invocation.fail(f"Unknown preempt_mode given '{name}'")
    return tuple(_PREEMPT_MODES[name] for name in names if name in _PREEMPT_MODES)


def flag_names(flags: tuple[str, ...]) -> str:
    return ",".join(name for name, stored in QOS_FLAGS.items() if stored in flags)
