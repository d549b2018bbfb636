"""What the service writes into the journal. Times are the emulator's."""

from dataclasses import dataclass
from typing import Any

from pcs_emulator.pcs.calls import Entry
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
    job: Any
    state: str
    instances: list[Instance]
    partition: str
    version: str  # Of Slurm.


@dataclass(frozen=True, slots=True)
class CallCompleted(Fact):
    """One that changes something in PCS, or was meant to."""

    entry: Entry
