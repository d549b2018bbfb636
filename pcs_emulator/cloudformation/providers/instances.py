"""EC2's instances, and the volumes that are attached to them."""

import base64

import jmespath

from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.base import Order
from pcs_emulator.cloudformation.providers.common import Members, unless_gone
from pcs_emulator.cloudformation.providers.declarative import ApiProvider, Ec2Provider

_ROOT_DISK_GIB = 8  # For a disk that takes its size from the image.
_PLACEMENT = {"AvailabilityZone": "AvailabilityZone", "HostId": "HostId", "PlacementGroupName": "GroupName"}
# For ModifyInstanceAttribute, with what a removed one goes back to.
_WHILE_RUNNING = {"DisableApiTermination": False, "SourceDestCheck": True}
_WHILE_STOPPED = {"EbsOptimized": False, "InstanceType": "m1.small", "UserData": b""}
_ATTRIBUTES = {
    "AvailabilityZone": "Placement.AvailabilityZone",
    "PrivateDnsName": "PrivateDnsName",
    "PrivateIp": "PrivateIpAddress",
    "PublicDnsName": "PublicDnsName",
    "PublicIp": "PublicIpAddress",
    "State": "State",
    "VpcId": "VpcId",
}


class InstanceProvider(Ec2Provider):
    type = "AWS::EC2::Instance"
    create_call = "RunInstances"
    delete_call = "TerminateInstances"
    id_path = "Instances[0].InstanceId"
    ec2_type = "instance"
    trusts_ids = True
    presets = {"MinCount": 1, "MaxCount": 1}
    volatile_attributes = "Public.*"
    configured = (
        *("AvailabilityZone", "IamInstanceProfile", "PlacementGroupName", "PropagateTagsToVolumeOnCreation"),
        *("SecurityGroupIds", "Volumes", *_WHILE_RUNNING, *_WHILE_STOPPED),
    )
    dropped = (
        *("AdditionalInfo", "CpuOptions", "CreditSpecification", "ElasticInferenceAccelerators", "EnclaveOptions"),
        *("Ipv6AddressCount", "Ipv6Addresses", "KernelId", "LicenseSpecifications", "PrivateDnsNameOptions"),
        "RamdiskId",
    )

    def needs_replacement(self, name: str, old: Properties, new: Properties) -> bool:
        return name == "BlockDeviceMappings" and _fixed_parts_of_disks(old) != _fixed_parts_of_disks(new)

    def members(self, order: Order) -> Members:
        given = order.properties
        if not (given.get("ImageId") or given.get("LaunchTemplate")):
            raise ResourceError("An instance needs an ImageId, or a LaunchTemplate that has one.")
        members = super().members(order) | _translated(order)
        members["BlockDeviceMappings"] = _disks(order)
        members["Placement"] = {member: given[name] for name, member in _PLACEMENT.items() if name in given}
        members["NetworkInterfaces"] = [_interface(card) for card in given.get("NetworkInterfaces", [])]
        members["SecurityGroupIds"] = _known_groups(order)
        return members

    def created(self, order: Order, reply: Members) -> None:
        (instance,) = reply["Instances"]
        _remember(order, instance)
        if order.properties.get("PropagateTagsToVolumeOnCreation"):
            volumes = jmespath.search("BlockDeviceMappings[].Ebs.VolumeId", instance)
            self.call(order, "CreateTags", Resources=volumes, Tags=order.tags(order.desired))

    def configure(self, order: Order) -> None:
        for name, default in _WHILE_RUNNING.items():
            if order.properties.get(name, default) != order.old.get(name, default):
                self._modify(order, name, order.properties.get(name, default))
        for volume in order.removed("Volumes"):
            with unless_gone():
                self.call_on(order, "DetachVolume", **volume)
        for volume in order.added("Volumes"):
            self.call_on(order, "AttachVolume", **volume)

    async def update(self, order: Order) -> None:
        if order.changed & _WHILE_STOPPED.keys():
            self._restart_changed(order)
        if "SecurityGroupIds" in order.changed:
            self._regroup(order)
        if "IamInstanceProfile" in order.changed:
            self._change_profile(order)
        await super().update(order)

    def _restart_changed(self, order: Order) -> None:
        wanted = _WHILE_STOPPED | order.properties | _translated(order)
        order.client.check_exist([("instance type", str(wanted["InstanceType"]))])
        self.call_on(order, "StopInstances")
        try:
            for name in sorted(order.changed & _WHILE_STOPPED.keys()):
                self._modify(order, name, wanted[name])
        finally:
            self.call_on(order, "StartInstances")
        _remember(order, self._described(order))
        if "UserData" in order.changed and "UserData" in order.properties:
            order.client.unchecked.add("user data", order.subject, "It does not run.")

    def _regroup(self, order: Order) -> None:
        self.call_on(order, "ModifyInstanceAttribute", Groups=_known_groups(order) or [self._default_group(order)])

    def _default_group(self, order: Order) -> str:
        wanted = {"vpc-id": order.attributes["VpcId"], "group-name": "default"}
        filters = [{"Name": name, "Values": [value]} for name, value in wanted.items()]
        return str(self.call(order, "DescribeSecurityGroups", Filters=filters)["SecurityGroups"][0]["GroupId"])

    def _change_profile(self, order: Order) -> None:
        of_instance = [{"Name": "instance-id", "Values": [order.id]}]
        listed = self.call(order, "DescribeIamInstanceProfileAssociations", Filters=of_instance)
        for association in listed["IamInstanceProfileAssociations"]:
            self.call(order, "DisassociateIamInstanceProfile", **association)
        if profile := _translated(order).get("IamInstanceProfile"):
            self.call_on(order, "AssociateIamInstanceProfile", IamInstanceProfile=profile)

    def _modify(self, order: Order, name: str, value: object) -> None:
        self.call_on(order, "ModifyInstanceAttribute", **{name: {"Value": value}})

    def _described(self, order: Order) -> Members:
        instance: Members = self.call_on(order, "DescribeInstances")["Reservations"][0]["Instances"][0]
        return instance


class VolumeAttachmentProvider(ApiProvider):
    type = "AWS::EC2::VolumeAttachment"
    create_call = "AttachVolume"
    delete_call = "DetachVolume"
    id_path = "join('|', [VolumeId, InstanceId])"

    def identity(self, order: Order) -> Members:
        return order.properties


def _fixed_parts_of_disks(properties: Properties) -> object:
    """All but whether a disk goes with its instance."""
    of_volume = "[Encrypted, Iops, KmsKeyId, SnapshotId, VolumeSize, VolumeType]"
    return jmespath.search(f"BlockDeviceMappings[].[DeviceName, VirtualName, Ebs.{of_volume}]", properties)


def _remember(order: Order, instance: Members) -> None:
    order.attributes.update({name: jmespath.search(path, instance) or "" for name, path in _ATTRIBUTES.items()})


def _translated(order: Order) -> Members:
    """The properties that the API takes in another form."""
    given = order.properties
    members: Members = {}
    if profile := given.get("IamInstanceProfile"):
        members["IamInstanceProfile"] = {"Arn" if profile.startswith("arn:") else "Name": profile}
    elif "IamInstanceProfile" in given:
        members["IamInstanceProfile"] = None
    if "Monitoring" in given:
        members["Monitoring"] = {"Enabled": given["Monitoring"]}
    if "UserData" in given:
        try:
            members["UserData"] = base64.b64decode("".join(given["UserData"].split()), validate=True)
        except ValueError:
            raise ResourceError("UserData must be in Base64. Put it inside Fn::Base64.") from None
    return members


def _interface(card: Properties) -> Members:
    return card | {"Groups": card.get("GroupSet"), "DeleteOnTermination": card.get("DeleteOnTermination", True)}


def _disks(order: Order) -> list[Members]:
    disks = []
    for mapping in order.properties.get("BlockDeviceMappings", []):
        ebs = mapping.get("Ebs")
        if ebs is None:
            order.note_unapplied([f"BlockDeviceMappings.{mapping['DeviceName']}"])
            continue
        size = {} if "SnapshotId" in ebs else {"VolumeSize": _ROOT_DISK_GIB}
        disks.append({"DeviceName": mapping["DeviceName"], "Ebs": {"DeleteOnTermination": True, **size, **ebs}})
        order.note_unapplied([f"BlockDeviceMappings.{name}" for name in ebs.keys() & {"Iops", "Throughput"}])
    return disks


def _known_groups(order: Order) -> list[str]:
    """moto would refuse one that is taken on trust."""
    client = order.client
    groups = order.properties.get("SecurityGroupIds", [])
    client.check_exist([("security group", group_id) for group_id in groups])
    return [group_id for group_id in groups if client.account.security_group(client.scope, group_id)]
