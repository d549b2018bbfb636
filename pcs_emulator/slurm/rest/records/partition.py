"""A partition."""

from pcs_emulator.slurm.model import hostlist, tres
from pcs_emulator.slurm.model.config import Config, Partition
from pcs_emulator.slurm.rest.records.values import INFINITE, UNSET, ZERO, all_of, number
from pcs_emulator.slurm.rest.versions import ApiVersion, Members

_NO_MEMORY_LIMITS = {"memory_per_cpu": 0, "partition_memory_per_cpu": UNSET, "partition_memory_per_node": ZERO}


def partition_record(partition: Partition, config: Config, version: ApiVersion) -> Members:
    settings = partition.settings
    jobs_per_cpu = int(version.has_sharing_in_partition_maximums and not partition.is_exclusive)
    record = {
        **all_of("alternate cluster node_sets topology", ""),
        "accounts": {"allowed": settings.get("allowaccounts", ""), "deny": settings.get("denyaccounts", "")},
        "cpus": {"task_binding": [] if version.has_binding_flags else 0, "total": partition.cpu_count},
        "defaults": {**_NO_MEMORY_LIMITS, "time": number(partition.default_minutes), "job": ""},
        "flags": ["DEFAULT"] if partition.name == config.default_partition else [],
        "grace_time": int(settings.get("gracetime", 0)),
        "groups": {"allowed": ""},
        "maximums": {
            **_NO_MEMORY_LIMITS,
            **all_of("cpus_per_node cpus_per_socket nodes", INFINITE),
            "shares": jobs_per_cpu,
            "oversubscribe": {"jobs": jobs_per_cpu, "flags": []},
            "time": number(partition.max_minutes, INFINITE),
            "over_time_limit": UNSET,
        },
        "minimums": {"nodes": 0},
        "name": partition.name,
        "nodes": {
            "allowed_allocation": "",
            "configured": hostlist.compress(partition.nodes),
            "total": partition.node_count,
        },
        "partition": {"state": ["UP"], "exclusive": "NODE" if partition.is_exclusive else "NO", "oversubscribe": "NO"},
        "preempt_mode": ["CLUSTER_GLOBAL"],
        "priority": {
            "job_factor": int(settings.get("priorityjobfactor", 1)),
            "tier": int(settings.get("prioritytier", 1)),
        },
        "qos": {
            "allowed": settings.get("allowqos", ""),
            "deny": settings.get("denyqos", ""),
            "assigned": settings.get("qos", ""),
        },
        "select_type": ["NONE"] if version.has_binding_flags else [],
        "suspend_time": UNSET,
        "timeouts": all_of("resume suspend", UNSET),
        "tres": {
            "billing_weights": settings.get("tresbillingweights", ""),
            "configured": tres.text(tres.of_groups(config, partition.hardware)),
        },
    }
    return version.cut("partition", record)
