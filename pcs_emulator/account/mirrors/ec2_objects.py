"""moto's EC2 objects for PCS's records."""

import copy
import datetime
from types import SimpleNamespace
from typing import Any

from moto.ec2.models.elastic_block_store import BlockDeviceType, Volume, VolumeAttachment
from moto.ec2.models.elastic_network_interfaces import NetworkInterface
from moto.ec2.models.instances import Instance as MotoInstance
from moto.ec2.models.instances import Reservation, StateReason
from moto.ec2.models.security_groups import SecurityGroup
from moto.ec2.models.subnets import Subnet

from pcs_emulator.account.lookups import moto_subnet
from pcs_emulator.pcs.store.records import Cluster, Group, Instance

_MANAGED_TAG = {"AWSPCSManaged": "true"}
_TRUSTED_VPC = SimpleNamespace(id="vpc-00000000000000000", enable_dns_hostnames=True)
_LIFECYCLES = {
    "SPOT": "spot",
    "CAPACITY_BLOCK": "capacity-block",
    "INTERRUPTIBLE_CAPACITY_RESERVATION": "interruptible-capacity-reservation",
}
_ROOT_DISK_GIB = 8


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


def write_template(ec2: Any, group: Group, template: Any) -> Any:
    """The one that PCS derives from the user's. It gets a version for each update that replaces nodes."""
    launch = group.launch
    data = launch.template | {
        "ImageId": launch.image_id,
        "IamInstanceProfile": {"Arn": group.view.iam_instance_profile_arn},
    }
    data |= {} if data.get("NetworkInterfaces") else {"SecurityGroupIds": list(launch.security_group_ids)}
    data |= {"KeyName": launch.key_name} if launch.key_name else {}
    if template:
        template.create_version(data, "")
        return template
    name = f"pcs-{group.id}-do-not-delete"
    ec2.launch_template_name_to_ids.pop(name, None)
    return ec2.create_launch_template(name, "", data, {"launch-template": _MANAGED_TAG | _pcs_tags(group)})


def _pcs_tags(group: Group) -> dict[str, str]:
    return {"aws:pcs:cluster-id": group.cluster.id, "aws:pcs:compute-node-group-id": group.id}


def _template_tags(record: Instance, kind: str) -> dict[str, str]:
    specifications = (
        each for each in record.launch.template.get("TagSpecifications", []) if each.get("ResourceType") == kind
    )
    return {tag["Key"]: tag.get("Value", "") for each in specifications for tag in each.get("Tags", [])}


def _part_id(record: Instance, prefix: str, index: int) -> str:
    return f"{prefix}-0{(int(record.id[2:], 16) + index) % 2**64:016x}"


def _moment(time: float) -> datetime.datetime:
    return datetime.datetime.fromtimestamp(time, datetime.UTC).replace(tzinfo=None)


def add_instance(ec2: Any, record: Instance) -> Any:
    view, launch, data, trusting = record.view, record.launch, record.launch.template, _Trusting(ec2, record.subnet_id)
    interfaces = _add_interfaces(trusting, record)
    profile = SimpleNamespace(arn=view.iam_instance_profile_arn, id="AIPA" + view.id[4:].upper().ljust(17, "0"))
    market = data.get("InstanceMarketOptions", {}).get("MarketType")
    instance = MotoInstance(
        trusting,
        launch.image_id or "ami-00000000000000000",
        data.get("UserData"),
        interfaces[0]._group_set,
        instance_type=record.type,
        region_name=ec2.region_name,
        subnet_id=record.subnet_id,
        private_ip=interfaces[0].private_ip_address,
        nics=[{"DeviceIndex": index, "NetworkInterfaceId": each.id} for index, each in enumerate(interfaces)],
        key_name=launch.key_name,
        iam_instance_profile=profile,
        lifecycle=_LIFECYCLES.get(view.purchase_option or "", market),
        ebs_optimized=data.get("EbsOptimized", False),
        monitoring_state="enabled" if data.get("Monitoring", {}).get("Enabled") else "disabled",
        metadata_options={"HttpTokens": "required"}
        if view.launch_template_mode == "MANAGED"
        else data.get("MetadataOptions", {}),
    )
    instance.id, instance.launch_time = record.id, _moment(record.launched_at)
    instance.capacity_reservation_id = launch.reservation_id
    placement = data.get("Placement", {})
    instance.placement.group_name, instance.placement.group_id = (
        placement.get("GroupName", ""),
        placement.get("GroupId"),
    )
    instance.placement.tenancy = placement.get("Tenancy", "default")
    for index, interface in enumerate(interfaces):
        interface.attachment_id, interface.attach_time = _part_id(record, "eni-attach", index), instance.launch_time
    _add_disks(ec2, instance, record)
    reservation = ec2.reservations.get(view.id) or Reservation(f"r-0{view.id[4:].encode().hex():.16}", ec2.account_id)
    reservation.instances.append(instance)
    ec2.reservations[view.id] = reservation
    ec2.tags[record.id].update(launch.tags | _pcs_tags(record.group) | _MANAGED_TAG)
    return instance


def _add_interfaces(ec2: _Trusting, record: Instance) -> list[Any]:
    wanted = record.launch.template.get("NetworkInterfaces") or [{}]
    wanted = sorted(wanted, key=lambda each: (each.get("NetworkCardIndex", 0), each.get("DeviceIndex", 0)))
    addresses, made = iter(record.addresses), []
    for index, each in enumerate(wanted):
        kind, groups = (
            each.get("InterfaceType", "interface"),
            each.get("Groups") or list(record.launch.security_group_ids),
        )
        address = record.addresses[0] if kind == "efa-only" else next(addresses, record.addresses[0])
        members = {"description": each.get("Description"), "delete_on_termination": True}
        interface = _interface(ec2, _part_id(record, "eni", index), address, groups, **members)
        interface.interface_type = kind
        if kind == "efa-only" and index:
            interface.private_ip_address, interface.private_ip_addresses = None, []
        # EC2 gives none to an instance with several interfaces.
        if len(wanted) == 1 and each.get("AssociatePublicIpAddress", ec2.subnet.map_public_ip_on_launch):
            interface.public_ip = f"54.{'.'.join(map(str, bytes.fromhex(record.id[-6:])))}"
        ec2.tags[interface.id].update(_template_tags(record, "network-interface") | _MANAGED_TAG)
        made.append(interface)
    return made


def _add_disks(ec2: Any, instance: Any, record: Instance) -> None:
    """Made directly, since moto's own way searches all instances for each disk."""
    mappings = record.launch.template.get("BlockDeviceMappings", [])
    disks: dict[str, Any] = {instance.root_device_name: {}} | {
        each.get("DeviceName"): each["Ebs"] for each in mappings if "Ebs" in each
    }
    zone = SimpleNamespace(name=instance.placement.zone)
    for index, (device, ebs) in enumerate(disks.items()):
        volume = Volume(
            ec2,
            _part_id(record, "vol", index),
            ebs.get("VolumeSize", _ROOT_DISK_GIB),
            zone,
            *(ebs.get("SnapshotId"), ebs.get("Encrypted", False), ebs.get("KmsKeyId"), ebs.get("VolumeType")),
            *(ebs.get("Iops"), ebs.get("Throughput")),
        )
        volume.attachment, volume.create_time = (
            VolumeAttachment(volume, instance, device, "attached"),
            instance.launch_time,
        )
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
    instance._state.name, instance._state.code = "terminated", 48
    when = f"({_moment(record.ended_at or 0):%Y-%m-%d %H:%M:%S} GMT)"
    if record.was_reclaimed:
        code, text, instance._reason = (
            "Server.SpotInstanceTermination",
            "Spot instance termination",
            f"Service initiated {when}",
        )
    else:
        code, text, instance._reason = (
            "Client.UserInitiatedShutdown",
            "User initiated shutdown",
            f"User initiated {when}",
        )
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
