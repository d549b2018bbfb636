"""What differs between the API's versions. Records are made with every member, and each version cuts its own."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

Members = dict[str, Any]


@dataclass(frozen=True, eq=False)
class ApiVersion:
    """`adds` and `drops` name members by their kind of record, as against the version before. A dot leads inwards."""

    number: int  # 44 for v0.0.44
    adds: Mapping[str, str] = field(default_factory=dict)
    drops: Mapping[str, str] = field(default_factory=dict)
    lists_failures_of_one_job: bool = True  # DELETE job/ID has `status`, and not `errors`.
    selection_prefix: str = ""
    has_sharing_in_partition_maximums: bool = True
    has_binding_flags: bool = False

    def __str__(self) -> str:
        return f"v0.0.{self.number}"

    def lacks(self, kind: str) -> frozenset[str]:
        return _lacking(self, kind)

    def cut(self, kind: str, record: Members) -> Members:
        """The record itself is changed, and what it holds is not."""
        for path in _lacking(self, kind):
            if "." in path:
                _remove_within(record, path)
            else:
                record.pop(path, None)
        return record


_ROWS = (
    ApiVersion(41, lists_failures_of_one_job=False),
    ApiVersion(
        42,
        adds={
            "description": "oom_kill_step",
            "history": "qosreq restart_cnt",
            "job": "priority_by_partition required_switches",
            "operation": "slurmdb_get_ping",
            "ping": "primary responding",
            "qos": "limits.max.jobs.count limits.max.tres.minutes.total",
        },
        drops={
            "description": "exclusive oversubscribe resv_mpi_ports",
            "job": "exclusive minimum_switches oversubscribe show_flags",
            "submission": "result",
            "update": "job_id job_submit_user_msg step_id",
        },
    ),
    ApiVersion(
        43,
        adds={
            "history": "reservation.requested segment_size",
            "job": "licenses_allocated segment_size stderr_expanded stdin_expanded stdout_expanded",
            "node": "cert_flags tls_cert_last_renewal topology",
            "partition": "topology",
            "step": """step.stderr step.stderr_expanded step.stdin step.stdin_expanded step.stdout step.stdout_expanded
                time.limit""",
        },
    ),
    ApiVersion(
        44,
        adds={
            "description": "step_id",
            "job": "step_id submit_line",
            "operation": "get_resources",
            "user": "default.qos",
        },
    ),
    ApiVersion(
        45,
        adds={
            "description": "container_type",
            "history": "exclusive original_sluid oversubscribe sluid",
            "job": "container_type memory_update_delay memory_update_margin",
            "node": "suspend_time",
            "partition": "flags partition.exclusive partition.oversubscribe preempt_mode",
            "ping": "status",
            "step": "submit_line",
        },
        drops={
            "cluster": "select_plugin",
            "job": "power",
            "node": "external_sensors power tres_weighted",
            "ping": "mode pinged",
            "statistics": "parts_packed",
            "step": "pid",
        },
        selection_prefix="CR_",
        has_sharing_in_partition_maximums=False,
        has_binding_flags=True,
    ),
)
VERSIONS = {version.number: version for version in _ROWS}
NEWEST = _ROWS[-1]


@functools.cache
def _lacking(version: ApiVersion, kind: str) -> frozenset[str]:
    changes = (row.adds if row.number > version.number else row.drops for row in _ROWS)
    return frozenset(path for change in changes for path in change.get(kind, "").split())


def _remove_within(record: Members, path: str) -> None:
    *outer, last = path.split(".")
    for name in outer:
        record[name] = dict(record[name])
        record = record[name]
    del record[last]
