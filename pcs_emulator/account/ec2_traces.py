"""PCS's network interfaces and instances, copied into moto's EC2 when somebody looks."""

import datetime
from types import SimpleNamespace
from typing import Any

from moto.ec2.models.elastic_network_interfaces import NetworkInterface
from moto.ec2.models.instances import Instance, Reservation
from moto.ec2.models.security_groups import SecurityGroup
from moto.ec2.models.subnets import Subnet

from pcs_emulator.account.backends import overriding
from pcs_emulator.account.lookups import moto_subnet
from pcs_emulator.service import nodes
from pcs_emulator.service.records import Cluster, Group, Node, Region
from pcs_emulator.service.state import State

_MANAGED_TAG = {"AWSPCSManaged": "true"}
_TRUSTED_VPC = SimpleNamespace(id="vpc-00000000000000000", enable_dns_hostnames=True)
_LIFECYCLES = {"SPOT": "spot", "CAPACITY_BLOCK": "capacity-block"}


class Ec2Traces:
    def __init__(self) -> None:
        self._revision = 0
        self._interfaces: set[str] = set()
        self._instances: dict[str, Instance] = {}
        self._stand_ins: dict[str, Subnet] = {}

    def update(self, ec2: Any, region: Region) -> None:
        if self._revision == region.revision:
            return
        clusters = {cluster.interface.id: cluster for cluster in region.clusters}
        wanted = {n.id: n for cluster in region.clusters for group in cluster.groups for n in group.nodes.values()}
        for interface_id in self._interfaces - clusters.keys():
            ec2.enis.pop(interface_id, None)
            ec2.tags.pop(interface_id, None)
        for instance_id in self._instances.keys() - wanted.keys():
            _terminate(ec2, self._instances.pop(instance_id))
        for interface_id, cluster in clusters.items():
            if interface_id not in self._interfaces:
                self._add_interface(ec2, cluster)
        reservations: dict[Group, Reservation] = {}  # One for each launch: moto pages by reservation.
        for instance_id, node in wanted.items():
            if instance_id not in self._instances:
                self._instances[instance_id] = self._launch(ec2, node)
                if node.group not in reservations:
                    reservation = reservations[node.group] = Reservation(node.id.replace("i-", "r-"), ec2.account_id)
                    ec2.reservations[reservation.id] = reservation
                reservations[node.group].instances.append(self._instances[instance_id])
        self._interfaces = set(clusters)
        self._revision = region.revision

    def report_terminations(self, state: State) -> None:
        for instance_id, instance in self._instances.items():
            if instance.state == "terminated" and instance_id in state.nodes:
                nodes.terminated_by_user(state, state.nodes[instance_id])

    def _add_interface(self, ec2: Any, cluster: Cluster) -> None:
        wanted = cluster.interface
        subnet = self._subnet(ec2, wanted.subnet_id)
        with _placed_in(ec2, subnet):
            interface = NetworkInterface(
                ec2,
                subnet,
                None if ":" in wanted.address else wanted.address,
                group_ids=wanted.security_group_ids,
                description=f"AWS PCS controller of {cluster.id}",
                ipv6_addresses=[wanted.ipv6_address] if wanted.ipv6_address else [],
            )
        interface.id, interface.requester_managed, interface.status = wanted.id, True, "in-use"
        ec2.enis[wanted.id] = interface
        ec2.tags[wanted.id].update(_MANAGED_TAG, **{"aws:pcs:cluster-id": cluster.id})

    def _launch(self, ec2: Any, node: Node) -> Instance:
        try:
            instance = _new_instance(ec2, node, self._subnet(ec2, node.subnet_id))
        except StopIteration:  # The subnet is full, and capacity never runs out here.
            instance = _new_instance(ec2, node, self._stand_in(ec2, node.subnet_id))
        instance.id = node.id
        instance.launch_time = datetime.datetime.fromtimestamp(node.launched_at, datetime.UTC).replace(tzinfo=None)
        instance.nics[0].delete_on_termination = True
        pcs_tags = {"aws:pcs:cluster-id": node.group.cluster.id, "aws:pcs:compute-node-group-id": node.group.id}
        ec2.tags[node.id].update(node.group.launch.tags | pcs_tags | _MANAGED_TAG)
        return instance

    def _subnet(self, ec2: Any, subnet_id: str) -> Subnet:
        real = moto_subnet(ec2, subnet_id)
        return real if real and real.cidr_block else self._stand_in(ec2, subnet_id)  # moto needs an IPv4 address.

    def _stand_in(self, ec2: Any, subnet_id: str) -> Subnet:
        """A subnet that moto does not list, so that an id that was only trusted stays so."""
        if subnet_id not in self._stand_ins:
            like = moto_subnet(ec2, subnet_id)
            zone = like._availability_zone if like else ec2.describe_availability_zones()[0]
            vpc_id = like.vpc_id if like else _TRUSTED_VPC.id
            self._stand_ins[subnet_id] = Subnet(ec2, subnet_id, vpc_id, "10.128.0.0/9", None, zone, False, False)
        return self._stand_ins[subnet_id]


def _security_group(ec2: Any, group_id: str) -> Any:
    return type(ec2).get_security_group_from_id(ec2, group_id) or SecurityGroup(ec2, group_id, group_id, group_id)


def _placed_in(ec2: Any, subnet: Subnet) -> Any:
    """Lets moto's constructors take trusted ids, and spares them a scan of every image for each instance."""
    return overriding(
        ec2,
        get_subnet=lambda subnet_id: subnet,
        get_vpc=lambda vpc_id: ec2.vpcs.get(vpc_id, _TRUSTED_VPC),
        get_security_group_from_id=lambda group_id: _security_group(ec2, group_id),
        get_default_security_group=lambda vpc_id: None,
        describe_images=lambda filters: [ec2.amis[filters["image-id"]]] if filters["image-id"] in ec2.amis else [],
    )


def _new_instance(ec2: Any, node: Node, subnet: Subnet) -> Instance:
    view, launch = node.group.view, node.group.launch
    profile = SimpleNamespace(arn=view.iam_instance_profile_arn, id="AIPA" + node.group.id[4:].upper().ljust(17, "0"))
    with _placed_in(ec2, subnet):
        return Instance(
            ec2,
            launch.image_id or "ami-00000000000000000",
            None,
            [_security_group(ec2, group_id) for group_id in launch.security_group_ids],
            instance_type=view.instance_configs[0].instance_type,
            region_name=ec2.region_name,
            subnet_id=node.subnet_id,
            key_name=launch.key_name,
            iam_instance_profile=profile,
            lifecycle=_LIFECYCLES.get(view.purchase_option or ""),
            associate_public_ip=None,
            metadata_options={"HttpTokens": "required"} if view.launch_template_mode == "MANAGED" else {},
        )


def _terminate(ec2: Any, instance: Instance) -> None:
    if instance.state != "terminated":
        instance.terminate()
    while instance._private_ips:
        instance.nics[0].subnet.del_subnet_ip(instance._private_ips.pop())
