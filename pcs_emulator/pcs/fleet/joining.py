"""Whether an instance could join its cluster: by its image, its role and its security groups."""

from collections.abc import Iterable
from functools import partial
from ipaddress import ip_network
from typing import NamedTuple

from pcs_emulator.calls import permissions
from pcs_emulator.kernel.scope import Caller
from pcs_emulator.pcs.account import FirewallRule, SecurityGroup
from pcs_emulator.pcs.store.records import Instance
from pcs_emulator.pcs.store.state import State
from pcs_emulator.policy.needs import condition_keys, on_pcs

CONTROLLER_PORT = 6817
NODE_PORT = 6818
# These two are not scaled by the timing, or a boot loop would spin.
JOIN_TIMEOUT_SECONDS = 1800
REGISTER_TIMEOUT_SECONDS = 600  # Then the agent shuts the instance down.
_REGISTER = "pcs:RegisterComputeNodeGroupInstance"


class Obstacle(NamedTuple):
    cause: str
    seconds: int  # From the launch until the instance ends.
    has_registered: bool = False


class _Side(NamedTuple):
    groups: dict[str, SecurityGroup]  # By id.
    blocks: list[str]  # Where its addresses are.


def obstacle(state: State, instance: Instance) -> Obstacle | None:
    launch = instance.launch
    if launch.image and launch.image.has_agent is False and not launch.has_user_data:
        cause = f"The image {launch.image_id} is a stock one, and no user data installs PCS's agent and Slurm."
        return Obstacle(cause, JOIN_TIMEOUT_SECONDS)
    if denial := _denial(state, instance):
        return Obstacle(denial, REGISTER_TIMEOUT_SECONDS)
    if blockage := _blockage(state, instance):
        return Obstacle(blockage, JOIN_TIMEOUT_SECONDS, has_registered=True)
    _list_lacking_route(state, instance)
    return None


def caller_for(state: State, instance: Instance) -> Caller:
    """An instance calls under the role of its profile."""
    scope = instance.group.scope
    profile = instance.view.iam_instance_profile_arn
    roles = state.account.profile_role_arns(scope, profile) or [profile]
    return Caller(scope).in_role(roles[0], instance.id)._replace(instance_id=instance.id)


def _denial(state: State, instance: Instance) -> str | None:
    scope = instance.group.scope
    profile = instance.view.iam_instance_profile_arn
    roles = state.account.profile_role_arns(scope, profile)
    if roles is None or not state.settings.enforce_iam:
        return None
    if not roles:
        return f"The instance profile {profile} has no role."
    if state.account.shuts_out(scope, roles[0], "ec2"):
        return f"The role {roles[0]} does not trust ec2.amazonaws.com."
    cluster = instance.group.cluster
    need = on_pcs(_REGISTER, cluster.view.arn, scope, condition_keys("aws:resourcetag", cluster.tags))
    if permissions.denial(state, caller_for(state, instance), [need]):
        return f"The role {roles[0]} is not allowed {_REGISTER}, which the policy AWSPCSComputeNodePolicy gives."
    return None


def _blockage(state: State, instance: Instance) -> str | None:
    if not (sides := _sides(state, instance)):
        return None
    node, controller = sides
    if missing := _missing_rule(node, controller, CONTROLLER_PORT):
        return f"The node cannot reach the controller: {missing}."
    if missing := _missing_rule(controller, node, NODE_PORT):
        subject = f"security groups of the group {instance.group.name}"
        detail = f"The controller cannot reach its nodes: {missing}. They join here all the same."
        state.unchecked.add("setting", subject, detail, until=partial(_can_be_reached, state, instance))
    return None


def _can_be_reached(state: State, instance: Instance) -> bool:
    if not (sides := _sides(state, instance)):
        return False
    node, controller = sides
    return not _missing_rule(controller, node, NODE_PORT)


def _sides(state: State, instance: Instance) -> tuple[_Side, _Side] | None:
    """The node's and the controller's."""
    interface = instance.group.cluster.interface
    subnet = state.account.subnet(instance.group.scope, instance.subnet_id)
    node_blocks = [subnet.ipv6_cidr] if subnet and interface.ipv6_address else instance.addresses
    node = _side(state, instance, instance.launch.primary_group_ids, node_blocks)
    # With its IPv4 address too, since moto does not widen a group's first rule when its VPC gets an IPv6 block.
    controller = _side(state, instance, interface.security_group_ids, [interface.address, interface.ipv6_address])
    return (node, controller) if node and controller else None


def _side(state: State, instance: Instance, group_ids: Iterable[str], blocks: Iterable[str | None]) -> _Side | None:
    """None if one of its groups was taken on trust."""
    groups = {}
    for group_id in group_ids:
        if not (group := state.account.security_group(instance.group.scope, group_id)):
            return None
        groups[group_id] = group
    return _Side(groups, list(filter(None, blocks))) if groups else None


def _missing_rule(sender: _Side, receiver: _Side, port: int) -> str | None:
    if not any(_admits(rule, receiver, port) for group in sender.groups.values() for rule in group.egress):
        return f"no outbound rule of the security group {' or '.join(sender.groups)} lets TCP port {port} through"
    if not any(_admits(rule, sender, port) for group in receiver.groups.values() for rule in group.ingress):
        return f"no inbound rule of the security group {' or '.join(receiver.groups)} lets TCP port {port} through"
    return None


def _admits(rule: FirewallRule, peer: _Side, port: int) -> bool:
    if port not in rule.tcp_ports:
        return False
    if rule.group_id:
        return rule.group_id in peer.groups
    if not rule.cidr:
        return True  # A prefix list that the account lacks may hold anything.
    allowed = ip_network(rule.cidr, strict=False)
    blocks = (ip_network(block, strict=False) for block in peer.blocks)
    return any(block.version == allowed.version and block.overlaps(allowed) for block in blocks)


def _list_lacking_route(state: State, instance: Instance) -> None:
    scope = instance.group.scope
    subnet_id = instance.subnet_id
    has_way = partial(state.account.has_way_to_pcs, scope, subnet_id)
    if state.account.subnet(scope, subnet_id) and not has_way():
        detail = (
            "It has neither a default route nor an endpoint for PCS. Its nodes are taken to reach PCS's API somehow."
        )
        state.unchecked.add("setting", subnet_id, detail, until=has_way)
