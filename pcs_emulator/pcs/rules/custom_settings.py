"""Checks of custom Slurm settings: each against its rule, then against each other."""

import re
from collections.abc import Iterable, Sequence

from pcs_emulator.api import models
from pcs_emulator.api.errors import ValidationException, invalid
from pcs_emulator.pcs.rules import setting_rules
from pcs_emulator.pcs.rules.quotas import MAX_JOBS
from pcs_emulator.pcs.rules.setting_rules import Rule

SLURM_FIELD = "slurmConfiguration.slurmCustomSettings"
MIN_JOB_AGE = 5

Setting = models.SlurmCustomSetting | models.SlurmdbdCustomSetting | models.CgroupCustomSetting


def options(value: str) -> set[str]:
    """The names in a value such as `a,b=1`."""
    return {option.partition("=")[0].strip().lower() for option in value.split(",")}


def check_pairs(pairs: Iterable[tuple[str, str]], rules: dict[str, Rule], version: str, field: str) -> dict[str, str]:
    """Refuse what the rules do not allow, naming every offender. Gives the values by their listed spelling."""
    spellings = {name.lower(): name for name in rules}
    values = {}
    problems = []
    for given, value in pairs:
        if not (name := spellings.get(given.lower())):
            problems.append(f"{given} is not supported in {field}")
        elif problem := _problem(name, value, rules[name], version):
            problems.append(problem)
        else:
            values[name] = value
    if problems:
        messages = [f"Slurm custom settings parameter {problem}" for problem in problems]
        fields = [{"name": field, "message": message} for message in messages]
        raise ValidationException("; ".join(messages), "fieldValidationFailed", fieldList=fields)
    return values


def _problem(name: str, value: str, rule: Rule, version: str) -> str | None:
    if version < rule.since:
        return f"{name} is only supported for Slurm version {rule.since} or later"
    if not re.fullmatch(rule.pattern, value, re.IGNORECASE | re.ASCII):
        return f"{name} must be {rule.expected}, not '{value}'"
    for option in sorted(options(value) & rule.gates.keys()):
        if version < rule.gates[option]:
            return f"{name}={value} is only supported for Slurm version {rule.gates[option]} or later"
    return None


def check(
    settings: Sequence[Setting] | None, rules: dict[str, Rule], version: str, field: str = SLURM_FIELD
) -> dict[str, str]:
    pairs = [(setting.parameter_name, setting.parameter_value) for setting in settings or ()]
    return check_pairs(pairs, rules, version, field)


def refuse(message: str) -> ValidationException:
    return invalid(SLURM_FIELD, f"Slurm custom settings parameter {message}")


def check_cluster(slurm: models.ClusterSlurmConfiguration, version: str, size: str) -> None:
    check(slurm.slurmdbd_custom_settings, setting_rules.SLURMDBD, version, "slurmConfiguration.slurmdbdCustomSettings")
    check(slurm.cgroup_custom_settings, setting_rules.CGROUP, version, "slurmConfiguration.cgroupCustomSettings")
    values = check(slurm.slurm_custom_settings, setting_rules.CLUSTER, version)
    chosen = {name: options(value) for name, value in values.items()}
    if "AccountingStorageEnforce" in values and not (slurm.accounting and slurm.accounting.mode == "STANDARD"):
        raise refuse("AccountingStorageEnforce needs accounting mode STANDARD")
    if int(values.get("MaxArraySize", 0)) > MAX_JOBS[size]:
        raise refuse(f"MaxArraySize must be at most {MAX_JOBS[size]} on a {size} cluster, not {values['MaxArraySize']}")
    if int(values.get("MinJobAge", MIN_JOB_AGE)) < MIN_JOB_AGE:
        raise refuse(f"MinJobAge must be at least {MIN_JOB_AGE}, not {values['MinJobAge']}")
    if chosen.get("HealthCheckNodeState", set()) > {"reboot_only"}:
        raise refuse("HealthCheckNodeState can't combine REBOOT_ONLY with another value")
    is_contained = "contain" in chosen.get("PrologFlags", ["contain"])
    if "enable_stepmgr" in chosen.get("SlurmctldParameters", ()) and not is_contained:
        raise refuse("SlurmctldParameters=enable_stepmgr needs PrologFlags to be absent or to include Contain")
    if version >= "26.05" and "enable_job_state_cache" in chosen.get("SchedulerParameters", ()):
        raise refuse("SchedulerParameters=enable_job_state_cache must be removed for Slurm version 26.05 or later")
