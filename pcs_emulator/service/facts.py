"""What the service writes into the journal. Times are the emulator's."""

from dataclasses import dataclass

from pcs_emulator.service.records import Cluster, Node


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
class NodeChanged(Fact):
    node: Node
