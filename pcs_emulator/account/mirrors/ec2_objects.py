"""moto's EC2 objects for PCS's records."""

import copy
import datetime
from types import SimpleNamespace
from typing import Any

from moto.ec2.models.elastic_network_interfaces import NetworkInterface
from moto.ec2.models.instances import Instance, Reservation
from moto.ec2.models.security_groups import SecurityGroup
from moto.ec2.models.subnets import Subnet

from pcs_emulator.account.lookups import moto_subnet
from pcs_emulator.service.records import Cluster, Node

_MANAGED_TAG = {"AWSPCSManaged": "true"}
_TRUSTED_VPC = SimpleNamespace(id="vpc-00000000000000000", enable_dns_hostnames=True)
_LIFECYCLES = {"SPOT": "spot", "CAPACITY_BLOCK": "capacity-block"}


class _Trusting:
    """The backend as moto's constructors should see it: with ids that PCS took on trust, and no scan of all images."""

    def __init__(self, ec2: Any, subnet_id: str) -> None:
        self._ec2 = ec2
        if not (subnet := moto_subnet(ec2, subnet_id)):
            zone = ec2.describe_availability_zones()[0]
            subnet = Subnet(ec2, subnet_id, _TRUSTED_VPC.id, "10.0.0.0/8", None, zone, False, False)
        self.subnet = copy.copy(subnet)  # PCS has taken the address from the real one already.
        self.subnet.request_ip = self.subnet.del_subnet_ip = lambda *_, **__: None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._ec2, name)

    def get_subnet(self, subnet_id: str) -> Any:
        return self.subnet

    def get_vpc(self, vpc_id: str) -> Any:
        return self._ec2.vpcs.get(vpc_id, _TRUSTED_VPC)

    def get_security_group_from_id(self, group_id: str) -> Any:
        return self._ec2.get_security_group_from_id(group_id) or SecurityGroup(self._ec2, group_id, group_id, group_id)

    def describe_images(self, filters: dict[str, str]) -> list[Any]:
        return [self._ec2.amis[filters["image-id"]]] if filters["image-id"] in self._ec2.amis else []


def _interface(ec2: _Trusting, interface_id: str, address: str, group_ids: list[str], **members: Any) -> Any:
    address = "0.0.0.0" if ":" in address else address  # moto needs an IPv4 address.
    interface = NetworkInterface(ec2, ec2.subnet, address, group_ids=group_ids, **members)
    interface.id, interface.status = interface_id, "in-use"
    interface.mac_address = ":".join(["02", *(interface_id[n : n + 2] for n in range(5, 15, 2))])
    ec2.enis[interface_id] = interface
    return interface


def add_interface(ec2: Any, cluster: Cluster) -> Any:
    wanted = cluster.interface
    interface = _interface(
        _Trusting(ec2, wanted.subnet_id),
        wanted.id,
        wanted.address,
        wanted.security_group_ids,
        description=f"AWS PCS controller of {cluster.id}",
        ipv6_addresses=[wanted.ipv6_address] if wanted.ipv6_address else [],
    )
    interface.requester_managed = True
    ec2.tags[wanted.id].update(_MANAGED_TAG, **{"aws:pcs:cluster-id": cluster.id})
    return interface


def add_instance(ec2: Any, node: Node) -> Any:
    view, launch, trusting = node.view, node.launch, _Trusting(ec2, node.subnet_id)
    interface = _interface(trusting, node.id.replace("i-", "eni-"), node.address, list(launch.security_group_ids))
    profile = SimpleNamespace(arn=view.iam_instance_profile_arn, id="AIPA" + node.group.id[4:].upper().ljust(17, "0"))
    instance = Instance(
        trusting,
        launch.image_id or "ami-00000000000000000",
        None,
        [trusting.get_security_group_from_id(group_id) for group_id in launch.security_group_ids],
        instance_type=view.instance_configs[0].instance_type,
        region_name=ec2.region_name,
        subnet_id=node.subnet_id,
        private_ip=interface.private_ip_address,
        nics=[{"DeviceIndex": 0, "NetworkInterfaceId": interface.id}],
        key_name=launch.key_name,
        iam_instance_profile=profile,
        lifecycle=_LIFECYCLES.get(view.purchase_option or ""),
        associate_public_ip=None,
        metadata_options={"HttpTokens": "required"} if view.launch_template_mode == "MANAGED" else {},
    )
    instance.id, interface.attachment_id = node.id, node.id.replace("i-", "eni-attach-")
    instance.launch_time = datetime.datetime.fromtimestamp(node.launched_at, datetime.UTC).replace(tzinfo=None)
    interface.delete_on_termination, interface.attach_time = True, instance.launch_time
    reservation = ec2.reservations.get(node.group.id) or Reservation(
        f"r-0{node.group.id[4:].encode().hex():.16}", ec2.account_id
    )
    reservation.instances.append(instance)
    ec2.reservations[node.group.id] = reservation
    pcs_tags = {"aws:pcs:cluster-id": node.group.cluster.id, "aws:pcs:compute-node-group-id": node.group.id}
    ec2.tags[node.id].update(launch.tags | pcs_tags | _MANAGED_TAG)
    return instance


def end_instance(ec2: Any, instance: Any, time: float) -> None:
    if instance.state != "terminated":
        instance.terminate()
    instance._reason = f"User initiated ({datetime.datetime.fromtimestamp(time, datetime.UTC):%Y-%m-%d %H:%M:%S} GMT)"
