"""What the service writes into the journal. Times are the emulator's."""

from dataclasses import dataclass

from pcs_emulator.calls.log import Entry
from pcs_emulator.pcs.store.records import Cluster, Group, Instance, Node


@dataclass(frozen=True, slots=True)
class Fact:
    time: float


@dataclass(frozen=True, slots=True)
class ClusterFact(Fact):
    cluster: Cluster


class ClusterCreated(ClusterFact):
    pass


class SecretRotated(ClusterFact):
    pass


class ClusterDeleted(ClusterFact):
    pass


@dataclass(frozen=True, slots=True)
class GroupChanged(Fact):
    group: Group


@dataclass(frozen=True, slots=True)
class NodeChanged(Fact):
    """One record of the scaling log. A launch that failed has EC2's error code and no instance."""

    node: Node
    status: str
    reason: str
    instance: Instance | None
    error_code: str | None = None


@dataclass(frozen=True, slots=True)
class InstanceForgotten(Fact):
    instance: Instance


@dataclass(frozen=True, slots=True)
class JobChanged(Fact):
    """A job was submitted, began to run, was requeued or has ended."""

    cluster: Cluster
    version: str  # Of Slurm.
    state: str
    job_id: int
    name: str
    user: str
    uid: int | None
    gid: int
    partition: str
    directory: str
    time_limit: int | None
    submitted_at: float
    begins_at: float
    started_at: float | None
    instances: list[Instance]
    node_count: int
    cpus: int
    exit_code: int
    signal: int


@dataclass(frozen=True, slots=True)
class CallCompleted(Fact):
    """One that changes something in PCS, or was meant to."""

    entry: Entry
