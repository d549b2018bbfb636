"""`scontrol show config`: the settings that PCS lets a cluster choose, and those of the rest that hold here."""

from collections.abc import Callable

from pcs_emulator.pcs.rules.setting_rules import BOOLEAN, CLUSTER, TIME
from pcs_emulator.slurm.cli import words
from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.scontrol.daemon import HOST
from pcs_emulator.slurm.cli.scontrol.request import NULL
from pcs_emulator.slurm.model import times
from pcs_emulator.slurm.model.config import Config, is_on

_CONSTANT = {
    "AuthType": "auth/slurm",
    "MaxJobId": "67043328",
    "MaxMemPerNode": "UNLIMITED",
    "MaxStepCount": "40000",
    "MaxTasksPerNode": "512",
    "MpiDefault": NULL,
    "PriorityType": "priority/multifactor",
    "ResumeTimeout": "1800 sec",
    "SchedulerType": "sched/backfill",
    "SelectType": "select/cons_tres",
    "SlurmctldPort": "6817",
    "SlurmdPort": "6818",
    "SlurmdTimeout": "300 sec",
    "SuspendTimeout": "10 sec",
}
# Of the custom settings. One that is neither here nor set is left out, as PCS's value is not known.
_DEFAULTS = {
    "AccountingStoreFlags": NULL,
    "EnforcePartLimits": "NO",
    "Licenses": NULL,
    "OverTimeLimit": "0",
    "PreemptMode": "OFF",
    "PreemptType": NULL,
    "PrivateData": "none",
    "SelectTypeParameters": "CR_CPU",
    "TrackWCKey": "no",
}
_IN_CAPITALS = ("EnforcePartLimits", "HealthCheckNodeState", "PreemptMode", "PriorityFlags", "SelectTypeParameters")
_UNITS = {"HealthCheckInterval": " sec", "OverTimeLimit": " min", "UnkillableStepTimeout": " sec"}
_IMPLIED_ENFORCEMENT = {
    "limits": {"associations"},
    "nojobs": {"nosteps"},
    "qos": {"associations"},
    "safe": {"associations", "limits"},
}


def _enforced(config: Config) -> str:
    implied = (_IMPLIED_ENFORCEMENT.get(choice, set()) for choice in config.enforced)
    return ",".join(sorted(config.enforced.union(*implied))) or "none"


def _gres_types(config: Config) -> str:
    names = (device.name for hardware in config.hardware.values() for device in hardware.devices)
    return ",".join(dict.fromkeys(["gpu", *names]))


# None leaves a setting out.
_DERIVED: dict[str, Callable[[Config], object]] = {
    "AccountingStorageEnforce": _enforced,
    "AccountingStorageTRES": lambda config: ",".join(config.tres_ids),
    "AccountingStorageType": lambda config: "accounting_storage/slurmdbd" if config.has_accounting else NULL,
    "ClusterName": lambda config: config.cluster_name,
    "DefMemPerCPU": lambda config: config.default_memory_per_cpu or None,
    "DefMemPerNode": lambda config: None if config.default_memory_per_cpu else "UNLIMITED",
    "FirstJobId": lambda config: config.first_job_id,
    "GresTypes": _gres_types,
    "JobRequeue": lambda config: int(config.requeues),
    "KillWait": lambda config: f"{config.kill_wait} sec",
    "MaxArraySize": lambda config: config.max_array_size,
    "MaxJobCount": lambda config: config.max_jobs,
    "MinJobAge": lambda config: f"{config.min_job_age} sec",
    "SLURM_VERSION": lambda config: config.release.full_name,
    "SlurmctldHost[0]": lambda config: f"{HOST}({config.address})",
    "SuspendTime": lambda config: f"{config.idle_seconds} sec",
}


def lines(invocation: Invocation) -> list[str]:
    config = invocation.config
    values: dict[str, object] = {name: _custom(config, name) for name in CLUSTER}
    values |= _CONSTANT
    values |= {name: derive(config) for name, derive in _DERIVED.items()}
    shown = [f"{name:23} = {values[name]}" for name in sorted(values, key=_place) if values[name] is not None]
    return [f"Configuration data as of {words.moment(invocation, invocation.now)}", *shown]


def _place(name: str) -> str:
    """Slurm has SLURM_VERSION after the other names that start so."""
    return name.lower().replace("_", "~")


def _custom(config: Config, name: str) -> str | None:
    if (text := config.settings.get(name.lower(), _DEFAULTS.get(name))) is None:
        return None
    if CLUSTER[name] is BOOLEAN:
        return "yes" if is_on(config.settings, name.lower()) else "no"
    if CLUSTER[name] is TIME and (minutes := times.minutes(text)) is not None:
        return words.clock_duration(minutes * 60)
    if name in _UNITS and text.isdigit():
        return text + _UNITS[name]
    return text.upper() if name in _IN_CAPITALS else text
