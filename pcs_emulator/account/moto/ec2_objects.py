"""moto's EC2 objects for PCS's records."""

import copy
from ipaddress import ip_address
from types import SimpleNamespace
from typing import Any
from zlib import crc32

from botocore import xform_name
from moto.ec2.models.elastic_block_store import BlockDeviceType, Volume, VolumeAttachment
from moto.ec2.models.elastic_network_interfaces import NetworkInterface
from moto.ec2.models.instances import Instance as MotoInstance
from moto.ec2.models.instances import InstanceState, Reservation, StateReason
from moto.ec2.models.security_groups import SecurityGroup
from moto.ec2.models.subnets import Subnet
from moto.ec2.utils import convert_tag_spec

from pcs_emulator.account.moto.objects import find_subnet, moment, public_address
from pcs_emulator.pcs.store.records import Cluster, Group, Instance

_MANAGED_TAG = {"AWSPCSManaged": "true"}
_TRUSTED_VPC = SimpleNamespace(id="vpc-00000000000000000", enable_dns_hostnames=True)
_LIFECYCLES = {
    "SPOT": "spot",
    "CAPACITY_BLOCK": "capacity-block",
    "INTERRUPTIBLE_CAPACITY_RESERVATION": "interruptible-capacity-reservation",
}
_RECLAIMED = ("Service", "Server.SpotInstanceTermination", "Spot instance termination")
_SHUT_DOWN = ("User", "Client.UserInitiatedShutdown", "User initiated shutdown")
_DISK_OPTIONS = ("Encrypted", "Iops", "KmsKeyId", "SnapshotId", "Throughput", "VolumeType")
_ROOT_DISK_GIB = 8


class _Trusting:
    """The backend as moto's constructors should see it: with ids that PCS took on trust, and no scan of all images."""

    def __init__(self, ec2: Any, subnet_id: str) -> None:
        self._ec2 = ec2
        if not (subnet := find_subnet(ec2, subnet_id)):
            zone = ec2.describe_availability_zones()[0]
            subnet = Subnet(ec2, subnet_id, _TRUSTED_VPC.id, "10.0.0.0/8", None, zone, False, False)
        self.subnet = copy.copy(subnet)  # PCS has taken the address from the real one already.
        self.subnet.request_ip = lambda *_, **__: None
        self.subnet.del_subnet_ip = lambda *_, **__: None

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
    interface.id = interface_id
    interface.status = "in-use"
    interface.mac_address = bytes.fromhex(f"02{interface_id[5:15]}").hex(":")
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


def write_template(ec2: Any, group: Group, template: Any) -> Any:
    """The one that PCS derives from the user's. It gets a version for each update that replaces nodes."""
    launch = group.launch
    data = {**launch.template, "ImageId": launch.image_id}
    data["IamInstanceProfile"] = {"Arn": group.view.iam_instance_profile_arn}
    if not data.get("NetworkInterfaces"):
        data["SecurityGroupIds"] = list(launch.security_group_ids)
    if launch.key_name:
        data["KeyName"] = launch.key_name
    if template:
        template.create_version(data, "")
        return template
    name = f"pcs-{group.id}-do-not-delete"
    ec2.launch_template_name_to_ids.pop(name, None)
    return ec2.create_launch_template(name, "", data, {"launch-template": _MANAGED_TAG | _pcs_tags(group)})


def _pcs_tags(group: Group) -> dict[str, str]:
    return {"aws:pcs:cluster-id": group.cluster.id, "aws:pcs:compute-node-group-id": group.id}


def _template_tags(record: Instance, kind: str) -> Any:
    return convert_tag_spec(record.launch.template.get("TagSpecifications", [])).get(kind, {})


def _part_id(record: Instance, prefix: str, index: int) -> str:
    return f"{prefix}-0{(int(record.id[2:], 16) + index) % 2**64:016x}"


def add_instance(ec2: Any, record: Instance) -> Any:
    view = record.view
    launch = record.launch
    data = launch.template
    trusting = _Trusting(ec2, record.subnet_id)
    interfaces = _add_interfaces(trusting, record)
    profile = SimpleNamespace(arn=view.iam_instance_profile_arn, id="AIPA" + view.id[4:].upper().ljust(17, "0"))
    market = data.get("InstanceMarketOptions", {}).get("MarketType")
    is_managed = view.launch_template_mode == "MANAGED"
    instance = MotoInstance(
        trusting,
        launch.image_id or "ami-00000000000000000",
        data.get("UserData"),
        interfaces[0].group_set,
        instance_type=record.type,
        region_name=ec2.region_name,
        subnet_id=record.subnet_id,
        private_ip=interfaces[0].private_ip_address,
        nics=[{"DeviceIndex": index, "NetworkInterfaceId": made.id} for index, made in enumerate(interfaces)],
        key_name=launch.key_name,
        iam_instance_profile=profile,
        lifecycle=_LIFECYCLES.get(view.purchase_option or "", market),
        ebs_optimized=data.get("EbsOptimized", False),
        monitoring_state="enabled" if data.get("Monitoring", {}).get("Enabled") else "disabled",
        metadata_options={"HttpTokens": "required"} if is_managed else data.get("MetadataOptions", {}),
    )
    instance.id = record.id
    instance.launch_time = moment(record.launched_at)
    instance.capacity_reservation_id = launch.reservation_id
    placement = data.get("Placement", {})
    instance.placement.group_name = placement.get("GroupName", "")
    instance.placement.group_id = placement.get("GroupId")
    instance.placement.tenancy = placement.get("Tenancy", "default")
    for index, interface in enumerate(interfaces):
        interface.attachment_id = _part_id(record, "eni-attach", index)
        interface.attach_time = instance.launch_time
    _add_disks(ec2, instance, record)
    reservation = Reservation(f"r-0{view.id[4:].encode().hex():.16}", ec2.account_id)
    ec2.reservations.setdefault(view.id, reservation).instances.append(instance)
    ec2.tags[record.id].update(launch.tags | _pcs_tags(record.group) | _MANAGED_TAG)
    return instance


def _add_interfaces(ec2: _Trusting, record: Instance) -> list[Any]:
    cards = record.launch.template.get("NetworkInterfaces") or [{}]
    cards = sorted(cards, key=lambda card: (card.get("NetworkCardIndex", 0), card.get("DeviceIndex", 0)))
    addresses = iter(record.addresses)
    made = []
    for index, card in enumerate(cards):
        kind = card.get("InterfaceType", "interface")
        groups = card.get("Groups") or list(record.launch.security_group_ids)
        address = record.addresses[0] if kind == "efa-only" else next(addresses, record.addresses[0])
        members = {"description": card.get("Description"), "delete_on_termination": True}
        interface = _interface(ec2, _part_id(record, "eni", index), address, groups, **members)
        interface.interface_type = kind
        if kind == "efa-only" and index:
            interface.private_ip_address = None
            interface.private_ip_addresses = []
        # EC2 gives none to an instance with several interfaces.
        if len(cards) == 1 and card.get("AssociatePublicIpAddress", ec2.subnet.map_public_ip_on_launch):
            # By its private address, so that no two of a VPC are alike.
            interface.public_ip = public_address(int(ip_address(address)) + crc32(ec2.subnet.vpc_id.encode()))
        ec2.tags[interface.id].update(_template_tags(record, "network-interface") | _MANAGED_TAG)
        made.append(interface)
    return made


def _add_disks(ec2: Any, instance: Any, record: Instance) -> None:
    """Made directly, since moto's own way searches all instances for each disk."""
    mappings = record.launch.template.get("BlockDeviceMappings", [])
    disks: dict[str, Any] = {instance.root_device_name: {}}
    disks |= {mapping.get("DeviceName"): mapping["Ebs"] for mapping in mappings if "Ebs" in mapping}
    zone = SimpleNamespace(name=instance.placement.zone)
    for index, (device, ebs) in enumerate(disks.items()):
        options = {xform_name(name): ebs[name] for name in _DISK_OPTIONS if name in ebs}
        volume = Volume(ec2, _part_id(record, "vol", index), ebs.get("VolumeSize", _ROOT_DISK_GIB), zone, **options)
        volume.attachment = VolumeAttachment(volume, instance, device, "attached")
        volume.create_time = instance.launch_time
        instance.block_device_mapping[device] = BlockDeviceType(
            volume_id=volume.id,
            status=volume.status,
            size=volume.size,
            attach_time=instance.launch_time,
            delete_on_termination=ebs.get("DeleteOnTermination", True),
        )
        ec2.volumes[volume.id] = volume
        if tags := _template_tags(record, "volume"):
            ec2.tags[volume.id].update(tags)


def end_instance(ec2: Any, instance: Any, record: Instance) -> None:
    _detach_parts(ec2, instance)
    who, code, text = _RECLAIMED if record.was_reclaimed else _SHUT_DOWN
    instance._state = InstanceState("terminated", 48)
    instance._reason = f"{who} initiated ({moment(record.ended_at or 0):%Y-%m-%d %H:%M:%S} GMT)"
    instance.state_reason = StateReason(f"{code}: {text}", code)


def remove_instance(ec2: Any, instance: Any, record: Instance) -> None:
    _detach_parts(ec2, instance)
    listed = ec2.reservations[record.view.id].instances
    listed.remove(instance)
    if not listed:
        del ec2.reservations[record.view.id]


def _detach_parts(ec2: Any, instance: Any) -> None:
    for interface in instance.nics.values():
        interface.public_ip = None
        ec2.enis.pop(interface.id, None)
        ec2.tags.pop(interface.id, None)
    while instance.block_device_mapping:
        _, disk = instance.block_device_mapping.popitem()
        if disk.delete_on_termination:
            ec2.volumes.pop(disk.volume_id, None)
            ec2.tags.pop(disk.volume_id, None)
        elif disk.volume_id in ec2.volumes:
            ec2.volumes[disk.volume_id].attachment = None
