"""An instance's life, in the statuses and reasons of AWS's scaling log."""

from functools import partial
from typing import NamedTuple

from pcs_emulator.pcs.account import Reservation
from pcs_emulator.pcs.store.facts import InstanceForgotten, NodeChanged
from pcs_emulator.pcs.store.records import Group, Instance, Node
from pcs_emulator.pcs.store.state import State

LISTED_SECONDS = 3600  # For how long EC2 shows an instance that has ended.
_MAY_FOLLOW = {
    "": ("LAUNCHED",),
    "LAUNCHED": ("REGISTERED", "PENDING_REPLACEMENT", "TERMINATED"),
    "REGISTERED": ("ACTIVE", "PENDING_REPLACEMENT", "TERMINATED"),
    "ACTIVE": ("PENDING_REPLACEMENT", "TERMINATED"),
    "PENDING_REPLACEMENT": ("PENDING_REPLACEMENT", "TERMINATED"),
}


class LaunchFailure(NamedTuple):
    reason: str
    error_code: str  # EC2's.
    cause: str | None = None  # Ours, where that code says too little.


_NO_CAPACITY = LaunchFailure("INSUFFICIENT_CAPACITY", "InsufficientInstanceCapacity")
_RESERVATION_FULL = LaunchFailure("INSUFFICIENT_CAPACITY", "ReservationCapacityExceeded")
_NO_ADDRESS = LaunchFailure("LAUNCH_ERROR", "InsufficientFreeAddressesInSubnet")
_MISMATCH = LaunchFailure("LAUNCH_ERROR", "InvalidParameterValue")


def move(state: State, instance: Instance, status: str, reason: str) -> None:
    assert status in _MAY_FOLLOW[instance.status], f"{instance.status} to {status}"
    instance.status = status
    instance.reason = reason
    state.journal.append(NodeChanged(state.timeline.now, instance.node, status, reason, instance))


def launch(state: State, node: Node) -> Instance | LaunchFailure:
    """Each instance type is tried in the first subnet, then in the next. The last failure is the one reported."""
    group = node.group
    group.lacks_a_part = False
    failure = _NO_CAPACITY
    for subnet_id in group.view.subnet_ids:
        if lack := deleted_part(state, group, subnet_id):
            failure = lack
            group.lacks_a_part = True
            continue
        for instance_type in (config.instance_type or "" for config in group.view.instance_configs):
            if obstacle := _obstacle(state, group, instance_type, subnet_id):
                failure = obstacle
            elif (addresses := _take_addresses(state, group, subnet_id)) is None:
                failure = _NO_ADDRESS
            else:
                return _start(state, node, instance_type, subnet_id, addresses)
    now = state.timeline.now
    state.journal.append(NodeChanged(now, node, "LAUNCH_FAILED", failure.reason, None, failure.error_code))
    return failure


def could_launch(state: State, group: Group) -> bool:
    """Addresses are left out of account, since to ask for one is to take it."""
    types = [config.instance_type or "" for config in group.view.instance_configs]
    for subnet_id in group.view.subnet_ids:
        has_room = any(not _obstacle(state, group, instance_type, subnet_id) for instance_type in types)
        if has_room and not deleted_part(state, group, subnet_id):
            return True
    return False


def reservation_of(state: State, group: Group) -> Reservation | None:
    reservation_id = group.launch.reservation_id
    return state.account.reservation(group.scope, reservation_id) if reservation_id else None


def deleted_part(state: State, group: Group, subnet_id: str) -> LaunchFailure | None:
    """For something that the group names and that has been deleted since."""
    if not state.settings.strict:
        return None
    account = state.account
    scope = group.scope
    launch = group.launch
    profile = group.view.iam_instance_profile_arn
    if not account.subnet(scope, subnet_id):
        return _deleted("InvalidSubnetID.NotFound", subnet_id)
    for group_id in launch.security_group_ids:
        if not account.security_group(scope, group_id):
            return _deleted("InvalidGroup.NotFound", group_id)
    if launch.key_name and not account.has_key_pair(scope, launch.key_name):
        return _deleted("InvalidKeyPair.NotFound", launch.key_name)
    if launch.image and launch.image_id and not account.image(scope, launch.image_id):
        return _deleted("InvalidAMIID.NotFound", launch.image_id)
    if account.profile_role_arns(scope, profile) is None:
        return _deleted("InvalidParameterValue", profile)
    return None


def _deleted(error_code: str, name: str) -> LaunchFailure:
    return LaunchFailure("LAUNCH_ERROR", error_code, f"{name} does not exist.")


def _obstacle(state: State, group: Group, instance_type: str, subnet_id: str) -> LaunchFailure | None:
    launch = group.launch
    facts = state.account.instance_type(instance_type)
    architecture = launch.image and launch.image.architecture
    if facts and architecture and facts.architecture != architecture:
        cause = f"The image {launch.image_id} is for {architecture}, and {instance_type} is {facts.architecture}."
        return _MISMATCH._replace(cause=cause)
    if reservation := reservation_of(state, group):
        subnet = state.account.subnet(group.scope, subnet_id)
        if reservation.instance_type != instance_type or (subnet and subnet.zone != reservation.zone):
            return _MISMATCH
        is_full = state.capacity.reserved[group.launch.reservation_id] >= reservation.count
        if is_full or reservation.state(state.timeline.now) != "active":
            return _RESERVATION_FULL
    return None if state.capacity.has_room(instance_type, subnet_id) else _NO_CAPACITY


def _take_addresses(state: State, group: Group, subnet_id: str) -> list[str] | None:
    """Empty for a subnet that was taken on trust, and None if the subnet has too few."""
    if not state.account.subnet(group.scope, subnet_id):
        return []
    interfaces = group.launch.template.get("NetworkInterfaces") or [{}]
    needed = max(1, sum(interface.get("InterfaceType") != "efa-only" for interface in interfaces))
    taken: list[str] = []
    for _ in range(needed):
        if not (address := state.account.reserve_address(group.scope, subnet_id)):
            _release(state, group, subnet_id, taken)
            return None
        taken.append(address)
    return taken


def _release(state: State, group: Group, subnet_id: str, addresses: list[str]) -> None:
    for address in addresses:
        state.account.release_address(group.scope, subnet_id, address)


def _start(state: State, node: Node, instance_type: str, subnet_id: str, addresses: list[str]) -> Instance:
    group = node.group
    ids = group.cluster.streams.next("instance", group.id, node.number)
    while (instance_id := ids.ec2("i")) in state.instances:
        pass
    addresses = addresses or [f"10.{128 + ids.below(128)}.{ids.below(256)}.{4 + ids.below(250)}"]
    now = state.timeline.now
    instance = Instance(instance_id, node, instance_type, subnet_id, addresses, now, group.view, group.launch)
    instance.is_unused = node.job_count > 0 and not node.is_static
    node.instance = instance
    state.instances[instance_id] = instance
    state.capacity.count(instance, 1)
    move(state, instance, "LAUNCHED", "MAINTAIN_MIN_CAPACITY" if node.is_static else "SCHEDULER_REQUESTED")
    return instance


def end(state: State, instance: Instance, reason: str) -> None:
    for timer in instance.timers:
        state.timeline.cancel(timer)
    instance.node.instance = None
    instance.ended_at = state.timeline.now
    del state.instances[instance.id]
    state.hindered.pop(instance, None)
    state.capacity.count(instance, -1)
    _release(state, instance.group, instance.subnet_id, instance.addresses)
    move(state, instance, "TERMINATED", reason)
    state.timeline.after(LISTED_SECONDS, partial(_forget, state, instance), in_background=True)


def _forget(state: State, instance: Instance) -> None:
    instance.is_forgotten = True
    state.journal.append(InstanceForgotten(state.timeline.now, instance))
