"""Which instances SSM manages: those that run, have booted, and have a role that may use it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pcs_emulator.account.exchange import Exchange
from pcs_emulator.calls import permissions
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.scope import Caller
from pcs_emulator.pcs.fleet.fleet import BOOT_SECONDS
from pcs_emulator.pcs.store.records import Cluster, Instance
from pcs_emulator.policy.needs import Need

_TO_REGISTER = "ssm:UpdateInstanceInformation"
_TO_RECEIVE = ("ssmmessages:OpenControlChannel", "ec2messages:GetMessages")  # The agent needs either.


@dataclass(frozen=True)
class ManagedInstance:
    id: str
    host: str
    cluster: Cluster | None  # Whose files and Slurm it has.
    role_arn: str | None = None
    in_ec2: Any = None  # moto's instance. None for one that is taken on trust.
    in_pcs: Instance | None = None

    @property
    def is_running(self) -> bool:
        if self.in_pcs:  # Its image in moto is only brought up to date for a call.
            return self.in_pcs.ended_at is None
        return not self.in_ec2 or self.in_ec2.state == "running"

    @property
    def slurm_doubt(self) -> str | None:
        """Why Slurm's commands, which work on it here, might not on AWS."""
        if not self.in_pcs:
            return "It is in no node group. It is taken to have Slurm, the cluster's key and a way to the controller."
        if not self.in_pcs.has_joined:
            return "It has not joined its cluster. It is taken to reach the controller all the same."
        return None

    @property
    def platform(self) -> str:
        return "Windows" if self.in_ec2 and str(self.in_ec2.platform).lower() == "windows" else "Linux"

    @property
    def computer_name(self) -> str:
        return self.in_ec2.private_dns_name if self.in_ec2 else self.host


class Inventory:
    """A region's instances during one call. Each profile is judged once, since a group's nodes share theirs."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._state = exchange.state
        self._scope = exchange.scope
        self._ec2 = exchange.space.existing("ec2", exchange.scope)
        self._instances = {instance.id: instance for instance in self._ec2.all_instances()} if self._ec2 else {}
        self._denials: dict[str | None, str | None] = {}

    def has(self, instance_id: str) -> bool:
        return instance_id in self._instances

    def tags(self, instance_id: str) -> Mapping[str, str]:
        return dict(self._ec2.tags.get(instance_id, {}))

    def managed_ids(self) -> Iterator[str]:
        return (instance_id for instance_id in self._instances if not self.obstacle(instance_id))

    def obstacle(self, instance_id: str) -> str | None:
        """Why SSM does not manage an instance that the account has."""
        instance = self._instances[instance_id]
        if instance.state != "running":
            return f"The instance {instance_id} is {instance.state}."
        node = self._state.instances.get(instance_id)
        if node and not self._has_booted(node):
            return f"The instance {instance_id} is still booting."
        profile_arn = self._profile_arn(instance)
        if profile_arn not in self._denials:
            self._denials[profile_arn] = self._denial(profile_arn)
        denial = self._denials[profile_arn]
        return denial and f"SSM does not manage {instance_id}. {denial}"

    def managed(self, instance_id: str) -> ManagedInstance:
        """For an instance without an obstacle."""
        instance = self._instances[instance_id]
        profile_arn = self._profile_arn(instance)
        roles = self._state.account.profile_role_arns(self._scope, profile_arn) if profile_arn else None
        role_arn = roles[0] if roles else None
        if node := self._state.instances.get(instance_id):
            return ManagedInstance(instance_id, node.node.name, node.group.cluster, role_arn, instance, node)
        host = instance.private_dns_name.partition(".")[0]
        return ManagedInstance(instance_id, host, self._cluster_beside(instance), role_arn, instance)

    def trusted(self, instance_id: str) -> ManagedInstance:
        """A made-up instance is in no VPC, so the region stands in for that."""
        return ManagedInstance(instance_id, instance_id, _only(list(self._exchange.region.clusters)))

    def _has_booted(self, node: Instance) -> bool:
        """One that cannot join its cluster has an agent all the same, through which people look for the cause."""
        return node.has_joined or self._exchange.now >= node.launched_at + self._state.duration(BOOT_SECONDS)

    def _denial(self, profile_arn: str | None) -> str | None:
        state = self._state
        if not state.settings.enforce_iam:
            return None
        if not profile_arn:
            return "It has no instance profile."
        roles = state.account.profile_role_arns(self._scope, profile_arn)
        if roles is None:
            return f"The instance profile {profile_arn} does not exist." if state.settings.strict else None
        if not roles:
            return f"The instance profile {profile_arn} has no role."
        if state.account.shuts_out(self._scope, roles[0], "ec2"):
            return f"The role {roles[0]} does not trust ec2.amazonaws.com."
        agent = Caller(self._scope).in_role(roles[0], "ssm-agent")
        for choices in ((_TO_REGISTER,), _TO_RECEIVE):
            if all(permissions.denial(state, agent, [Need(action)]) for action in choices):
                lacking = " or ".join(choices)
                return f"The role {roles[0]} is not allowed {lacking}, which AmazonSSMManagedInstanceCore gives."
        return None

    def _profile_arn(self, instance: Any) -> str | None:
        if profile := instance.iam_instance_profile:
            return str(profile["Arn"] if isinstance(profile, dict) else profile.arn)
        named = self._template_data(instance).get("IamInstanceProfile", {})
        if name := named.get("Name"):
            resource = f"instance-profile/{Arn.parse(name).name or name}"
            return f"arn:{self._scope.partition}:iam::{self._scope.account}:{resource}"
        return named.get("Arn") or None

    def _cluster_beside(self, instance: Any) -> Cluster | None:
        vpc_id = instance.vpc_id
        cards = self._template_data(instance).get("NetworkInterfaces", [])
        if cards and not self._is_placed(instance):
            vpc_id = self._vpc_id(cards[0].get("SubnetId", "")) or vpc_id
        clusters = self._exchange.region.clusters
        return _only([cluster for cluster in clusters if self._vpc_id(cluster.interface.subnet_id) == vpc_id])

    def _is_placed(self, instance: Any) -> bool:
        """moto puts an instance into the default VPC if the request itself names no subnet."""
        vpc = self._ec2.vpcs.get(instance.vpc_id)
        return bool(vpc and not vpc.is_default)

    def _vpc_id(self, subnet_id: str) -> str:
        subnet = self._state.account.subnet(self._scope, subnet_id)
        return subnet.vpc_id if subnet else ""

    def _template_data(self, instance: Any) -> dict[str, Any]:
        """moto takes neither a profile nor a subnet from an instance's launch template, but says which it was."""
        tags = self.tags(instance.id)
        template = self._ec2.launch_templates.get(tags.get("aws:ec2launchtemplate:id"))
        versions = template.versions if template else ()
        number = tags.get("aws:ec2launchtemplate:version")
        return next((version.data for version in versions if str(version.number) == number), {})


def _only(clusters: list[Cluster]) -> Cluster | None:
    return clusters[0] if len(clusters) == 1 else None
