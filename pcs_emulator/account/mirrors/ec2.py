"""PCS's network interfaces and instances in EC2."""

from collections.abc import Iterator
from typing import Any

from pcs_emulator.account.mirrors.base import RecordMirror
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.service.facts import ClusterFact, Fact, NodeChanged
from pcs_emulator.service.records import Cluster, Node


class Ec2Mirror(RecordMirror[Cluster | Node]):
    service, seen_by = "ec2", ("ec2", "tagging")

    def note(self, fact: Fact) -> None:
        if isinstance(fact, ClusterFact):
            self.changed(fact.cluster.region.scope, fact.cluster)
        elif isinstance(fact, NodeChanged):
            self.changed(fact.node.group.cluster.region.scope, fact.node)

    def live(self, scope: Scope) -> Iterator[Cluster | Node]:
        for cluster in self.state.region(scope).clusters:
            yield cluster
            yield from (node for group in cluster.groups for node in group.nodes.values())

    def is_gone(self, record: Cluster | Node) -> bool:
        return record.is_deleted if isinstance(record, Cluster) else record.is_forgotten

    def backend(self, scope: Scope) -> Any:
        from pcs_emulator.account import images

        return images.ec2_backend(self.space, scope, with_default_images=False)

    def write(self, backend: Any, record: Cluster | Node, shown: Any) -> Any:
        from pcs_emulator.account.mirrors import ec2_objects

        if isinstance(record, Cluster):
            return shown or ec2_objects.add_interface(backend, record)
        instance = shown or ec2_objects.add_instance(backend, record)
        if record.ended_at is not None:
            ec2_objects.end_instance(backend, instance, record.ended_at)
        return instance

    def erase(self, backend: Any, record: Cluster | Node, shown: Any) -> None:
        if isinstance(record, Node):
            backend.reservations[record.group.id].instances.remove(shown)
            if not backend.reservations[record.group.id].instances:
                del backend.reservations[record.group.id]
        backend.enis.pop(shown.nics[0].id if isinstance(record, Node) else shown.id, None)
        backend.tags.pop(shown.id, None)
