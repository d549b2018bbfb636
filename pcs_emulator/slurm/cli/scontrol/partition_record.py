"""A partition in full."""

from collections.abc import Mapping

from pcs_emulator.slurm.cli import words
from pcs_emulator.slurm.cli.scontrol.request import NULL, ShownRecord
from pcs_emulator.slurm.model import hostlist, tres
from pcs_emulator.slurm.model.config import Config, Partition, is_on


def partition_record(config: Config, partition: Partition) -> ShownRecord:
    settings = partition.settings
    exclusive = settings.get("exclusive", "").lower()
    return [
        {"PartitionName": partition.name},
        {"AllowGroups": "ALL", **_admitted(partition, "Accounts"), **_admitted(partition, "Qos")},
        {
            "AllocNodes": "ALL",
            "Default": _yes_or_no(partition.name == config.default_partition),
            "QoS": settings.get("qos") or "N/A",
        },
        {
            "DefaultTime": _limit(partition.default_minutes, unset="NONE"),
            "DisableRootJobs": "NO",
            "ExclusiveUser": _yes_or_no(is_on(settings, "exclusiveuser") or exclusive == "user"),
            "ExclusiveTopo": _yes_or_no(exclusive == "topo"),
            "GraceTime": settings.get("gracetime", 0),
            "Hidden": "NO",
        },
        {
            "MaxNodes": "UNLIMITED",
            "MaxTime": _limit(partition.max_minutes, unset="UNLIMITED"),
            "MinNodes": 0,
            "LLN": "NO",
            "MaxCPUsPerNode": "UNLIMITED",
            "MaxCPUsPerSocket": "UNLIMITED",
        },
        {"Nodes": hostlist.compress(partition.nodes) or NULL},
        {
            "PriorityJobFactor": settings.get("priorityjobfactor", 1),
            "PriorityTier": settings.get("prioritytier", 1),
            "RootOnly": "NO",
            "ReqResv": "NO",
            "OverSubscribe": _sharing(partition),
        },
        {
            "OverTimeLimit": settings.get("overtimelimit", "NONE").upper(),
            "PreemptMode": settings.get("preemptmode", config.settings.get("preemptmode", "OFF")).upper(),
        },
        {
            "State": "UP",
            "TotalCPUs": partition.cpu_count,
            "TotalNodes": partition.node_count,
            "SelectTypeParameters": settings.get("selecttypeparameters", "NONE").upper(),
        },
        {"JobDefaults": NULL},
        {"DefMemPerNode": "UNLIMITED", "MaxMemPerNode": "UNLIMITED"},
        {"TRES": tres.text(tres.of_groups(config, partition.hardware)) or NULL},
        {"TRESBillingWeights": settings.get("tresbillingweights")},
        {
            "ResumeTimeout": "GLOBAL",
            "SuspendTimeout": "GLOBAL",
            "SuspendTime": "GLOBAL",
            "PowerDownOnIdle": _yes_or_no(is_on(settings, "powerdownonidle")),
        },
        {"Topology": settings.get("topology")},
    ]


def _admitted(partition: Partition, kind: str) -> Mapping[str, str]:
    """A list of those allowed makes the list of those denied void."""
    allowed = partition.settings.get(f"allow{kind.lower()}")
    denied = partition.settings.get(f"deny{kind.lower()}")
    return {f"Deny{kind}": denied} if denied and not allowed else {f"Allow{kind}": allowed or "ALL"}


def _sharing(partition: Partition) -> str:
    if partition.is_exclusive:
        return "EXCLUSIVE"
    choice = partition.settings.get("oversubscribe", "NO").upper()
    return f"{choice}:4" if choice in ("FORCE", "YES") else choice  # Slurm's default count of jobs.


def _limit(minutes: int | None, unset: str) -> str:
    return unset if minutes is None else words.clock_duration(minutes * 60)


def _yes_or_no(is_so: bool) -> str:
    return "YES" if is_so else "NO"
