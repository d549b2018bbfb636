"""Where each log lies: its stream in a log group, and its keys in a bucket."""

import time
from typing import NamedTuple

from pcs_emulator.pcs.store.records import Cluster

AUDIT = "PCS_SCHEDULER_AUDIT_LOGS"
COMPLETION = "PCS_JOBCOMP_LOGS"
SCALING = "PCS_SCALING_LOGS"
SCHEDULER = "PCS_SCHEDULER_LOGS"


class Log(NamedTuple):
    type: str
    version: str = ""  # Of Slurm.


class _Layout(NamedTuple):
    stream: str
    folder: str
    file: str


_LAYOUTS = {
    AUDIT: _Layout(
        "slurmctld_{version}_audit", "scheduler_audit/slurmctld", "PCS_slurmctld_{version}_audit_{hour}_{cluster}"
    ),
    COMPLETION: _Layout("jobcomp_{version}", "jobcomp/{version}", "PCS_jobcomp_{version}_{hour}_{cluster}"),
    SCALING: _Layout("node_lifecycle", "node_lifecycle", "PCS_{cluster}_node_lifecycle_{hour}"),
    SCHEDULER: _Layout("slurmctld_{version}", "slurmctld/{version}", "PCS_slurmctld_{version}_{hour}_{cluster}"),
}


def stream(cluster: Cluster, log: Log) -> str:
    name = _LAYOUTS[log.type].stream.format(version=log.version)
    return f"AWSLogs/PCS/{cluster.id}/{name}.log"


def key(cluster: Cluster, log: Log, when: float, suffix: str) -> str:
    scope = cluster.region.scope
    layout = _LAYOUTS[log.type]
    hour = time.strftime("%Y-%m-%d-%H", time.gmtime(when))
    folder = layout.folder.format(version=log.version)
    file = layout.file.format(version=log.version, hour=hour, cluster=cluster.id)
    root = f"AWSLogs/{scope.account}/PCS/{scope.region}/{cluster.id}"
    return f"{root}/{folder}/{hour.replace('-', '/')}/{file}_{suffix}.log.gz"
