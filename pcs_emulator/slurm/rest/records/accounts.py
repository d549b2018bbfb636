"""Associations, QOS and wckeys. The tables give sacctmgr's name for each limit, by its place in the record."""

from typing import Any

from pcs_emulator.slurm.model.accounts import QOS_DEFAULTS, Association, AssociationReport, Limits, Qos, Wckey
from pcs_emulator.slurm.model.config import Config
from pcs_emulator.slurm.rest.entries import TRES_MARK
from pcs_emulator.slurm.rest.records.values import INFINITE, number, tres_list
from pcs_emulator.slurm.rest.versions import ApiVersion, Members

ASSOCIATION_LIMITS = {
    "max.jobs.accruing": "MaxJobsAccrue",
    "max.jobs.active": "MaxJobs",
    "max.jobs.per.accruing": "GrpJobsAccrue",
    "max.jobs.per.count": "GrpJobs",
    "max.jobs.per.submitted": "GrpSubmitJobs",
    "max.jobs.per.wall_clock": "MaxWallDurationPerJob",
    "max.jobs.total": "MaxSubmitJobs",
    "max.per.account.wall_clock": "GrpWall",
    "max.tres.group.active": "GrpTRESRunMins",
    "max.tres.group.minutes": "GrpTRESMins",
    "max.tres.minutes.per.job": "MaxTRESMinsPerJob",
    "max.tres.minutes.total": "MaxTRESRunMins",
    "max.tres.per.job": "MaxTRESPerJob",
    "max.tres.per.node": "MaxTRESPerNode",
    "max.tres.total": "GrpTRES",
    "min.priority_threshold": "MinPrioThresh",
    "priority": "Priority",
}
QOS_LIMITS = {
    "limits.factor": "LimitFactor",
    "limits.grace_time": "GraceTime",
    "limits.max.accruing.per.account": "MaxJobsAccruePerAccount",
    "limits.max.accruing.per.user": "MaxJobsAccruePerUser",
    "limits.max.active_jobs.accruing": "GrpJobsAccrue",
    "limits.max.active_jobs.count": "GrpJobs",
    "limits.max.jobs.active_jobs.per.account": "MaxJobsPerAccount",
    "limits.max.jobs.active_jobs.per.user": "MaxJobsPerUser",
    "limits.max.jobs.count": "GrpSubmitJobs",
    "limits.max.jobs.per.account": "MaxSubmitJobsPerAccount",
    "limits.max.jobs.per.user": "MaxSubmitJobsPerUser",
    "limits.max.tres.minutes.per.account": "MaxTRESRunMinsPerAccount",
    "limits.max.tres.minutes.per.job": "MaxTRESMinsPerJob",
    "limits.max.tres.minutes.per.qos": "GrpTRESRunMins",
    "limits.max.tres.minutes.per.user": "MaxTRESRunMinsPerUser",
    "limits.max.tres.minutes.total": "GrpTRESMins",
    "limits.max.tres.per.account": "MaxTRESPerAccount",
    "limits.max.tres.per.job": "MaxTRESPerJob",
    "limits.max.tres.per.node": "MaxTRESPerNode",
    "limits.max.tres.per.user": "MaxTRESPerUser",
    "limits.max.tres.total": "GrpTRES",
    "limits.max.wall_clock.per.job": "MaxWallDurationPerJob",
    "limits.max.wall_clock.per.qos": "GrpWall",
    "limits.min.priority_threshold": "MinPrioThresh",
    "limits.min.tres.per.job": "MinTRESPerJob",
    "preempt.exempt_time": "PreemptExemptTime",
    "priority": "Priority",
    "usage_factor": "UsageFactor",
    "usage_threshold": "UsageThreshold",
}
_FRACTIONS = ("LimitFactor", "UsageFactor", "UsageThreshold")


def short_association(association: Association, config: Config) -> Members:
    return association.key._asdict() | {"cluster": config.cluster_name, "id": association.id}


def association_record(report: AssociationReport, config: Config) -> Members:
    association = report.association
    return {
        **short_association(association, config),
        **_limits(ASSOCIATION_LIMITS, association.limits, config),
        "accounting": [],
        "comment": association.comment,
        "default": {"qos": association.default_qos},
        "flags": [],
        "is_default": report.is_default,
        "lineage": report.lineage,
        "parent_account": association.parent_account,
        "qos": report.qos,
        "shares_raw": association.shares,
    }


def qos_record(qos: Qos, config: Config, version: ApiVersion) -> Members:
    record = _limits(QOS_LIMITS, QOS_DEFAULTS | qos.limits, config)
    record.update(description=qos.description, flags=qos.flags, id=qos.id, name=qos.name)
    record["preempt"].update(list=qos.preempts, mode=qos.preempt_modes or ["DISABLED"])
    return version.cut("qos", record)


def wckey_record(wckey: Wckey, config: Config) -> Members:
    return wckey._asdict() | {"accounting": [], "cluster": config.cluster_name, "flags": []}


def _limits(names_by_path: dict[str, str], limits: Limits, config: Config) -> Members:
    record: Members = {}
    for path, name in names_by_path.items():
        *outer, last = path.split(".")
        inner = record
        for step in outer:
            inner = inner.setdefault(step, {})
        inner[last] = _limit(name, limits, config)
    return record


def _limit(name: str, limits: Limits, config: Config) -> Any:
    value = limits.get(name)
    if isinstance(value, dict) or TRES_MARK in name:
        return tres_list(config, value) if isinstance(value, dict) else []
    if name in _FRACTIONS:
        return INFINITE | {"number": 0.0} if value is None else number(float(value))
    if value is None:
        return INFINITE
    return int(value) if name == "GraceTime" else number(int(value))
