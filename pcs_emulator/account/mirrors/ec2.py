"""PCS's network interfaces, launch templates and instances in EC2."""

from collections.abc import Iterator
from typing import Any

from pcs_emulator.account.mirrors.base import RecordMirror
from pcs_emulator.account.moto import amis
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.pcs.store.facts import ClusterFact, Fact, GroupChanged, InstanceForgotten, NodeChanged
from pcs_emulator.pcs.store.records import Cluster, Group, Instance

Record = Cluster | Group | Instance


class Ec2Mirror(RecordMirror[Record]):
    service = "ec2"
    seen_by = ("ec2", "ssm:DescribeInstanceInformation", "ssm:SendCommand", "tagging")

    def note(self, fact: Fact) -> None:
        if isinstance(fact, ClusterFact):
            self.changed(fact.cluster.region.scope, fact.cluster)
        elif isinstance(fact, GroupChanged):
            self.changed(fact.group.scope, fact.group)
        elif isinstance(fact, NodeChanged | InstanceForgotten) and fact.instance:
            self.changed(fact.instance.group.scope, fact.instance)

    def live(self, scope: Scope) -> Iterator[Record]:
        for cluster in self.state.region(scope).clusters:
            yield cluster
            for group in cluster.groups:
                if group.nodes_made_from:
                    yield group
                yield from group.instances

    def is_gone(self, record: Record) -> bool:
        return record.is_forgotten if isinstance(record, Instance) else record.is_deleted

    def backend(self, scope: Scope) -> Any:
        return amis.ec2_backend(self.space, scope, with_default_images=False)

    def write(self, backend: Any, record: Record, shown: Any) -> Any:
        from pcs_emulator.account.moto import ec2_objects

        if isinstance(record, Cluster):
            return shown or ec2_objects.add_interface(backend, record)
        if isinstance(record, Group):
            return ec2_objects.write_template(backend, record, shown)
        instance = shown or ec2_objects.add_instance(backend, record)
        if record.ended_at is not None:
            ec2_objects.end_instance(backend, instance, record)
        return instance

    def erase(self, backend: Any, record: Record, shown: Any) -> None:
        from pcs_emulator.account.moto import ec2_objects

        if isinstance(record, Instance):
            ec2_objects.remove_instance(backend, shown, record)
        elif isinstance(record, Cluster):
            backend.enis.pop(shown.id, None)
        elif shown.id in backend.launch_templates:
            backend.delete_launch_template(None, shown.id)
        backend.tags.pop(shown.id, None)
