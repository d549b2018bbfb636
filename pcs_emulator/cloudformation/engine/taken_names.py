"""Whether a new resource's name is another's already. Many services would take its creation for an update.

First the name: most schemas have it as their identifier, as a dashboard's does. A queue's has its URL instead, so
`_NAMING` says it. Then its holder: a stack's resource, or one that the type's reader, getter or listing finds.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import jmespath

from pcs_emulator.cloudformation import providers
from pcs_emulator.cloudformation.account_client import AccountClient
from pcs_emulator.cloudformation.errors import ResourceError, already_exists
from pcs_emulator.cloudformation.language import schemas
from pcs_emulator.cloudformation.language.made_up import is_made_up
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.common import service_of
from pcs_emulator.cloudformation.providers.reading import all_pages
from pcs_emulator.cloudformation.records import Stack
from pcs_emulator.kernel.values import as_list

Name = tuple[str, ...]

# Where the schema knows a resource only by what the service makes: the properties that no two may share.
_NAMING = {
    "AWS::ECS::Service": ["ServiceName", "Cluster"],
    "AWS::ElasticLoadBalancingV2::LoadBalancer": ["Name"],
    "AWS::ElasticLoadBalancingV2::TargetGroup": ["Name"],
    "AWS::Events::Rule": ["Name", "EventBusName"],
    "AWS::ImageBuilder::Component": ["Name", "Version"],
    "AWS::ImageBuilder::ImageRecipe": ["Name", "Version"],
    "AWS::Route53::RecordSet": ["Name", "Type", "HostedZoneId", "HostedZoneName", "SetIdentifier"],
    "AWS::SNS::Subscription": ["Endpoint", "Protocol", "TopicArn"],
    "AWS::SNS::Topic": ["TopicName"],
    "AWS::SQS::Queue": ["QueueName"],
    "AWS::SecretsManager::ResourcePolicy": ["SecretId"],
}
# Types and whole services where a second resource of a name is its next revision, or may have another parent.
_SHARING_NAMES = (
    "AWS::AppRunner::AutoScalingConfiguration",
    "AWS::AppRunner::ObservabilityConfiguration",
    "AWS::Batch::JobDefinition",
    "AWS::IVS::",
    "AWS::Lambda::Layer",
    "AWS::MediaConnect::",
    "AWS::StepFunctions::StateMachineAlias",
)


# How to find one that no stack has: by a call that fails without it, or else in a listing, by the path to its names.
_GETTERS = {
    "AWS::CloudWatch::Dashboard": "GetDashboard",
    "AWS::Events::Rule": "DescribeRule",
    "AWS::IAM::GroupPolicy": "GetGroupPolicy",
    "AWS::IAM::RolePolicy": "GetRolePolicy",
    "AWS::IAM::UserPolicy": "GetUserPolicy",
    "AWS::S3::BucketPolicy": "GetBucketPolicy",
}
_LISTINGS = {
    "AWS::AutoScaling::AutoScalingGroup": ("DescribeAutoScalingGroups", "AutoScalingGroups[].AutoScalingGroupName"),
    "AWS::AutoScaling::LaunchConfiguration": (
        "DescribeLaunchConfigurations",
        "LaunchConfigurations[].LaunchConfigurationName",
    ),
    "AWS::ECS::Cluster": ("DescribeClusters", "clusters[?status == 'ACTIVE'].clusterName"),
    "AWS::Logs::ResourcePolicy": ("DescribeResourcePolicies", "resourcePolicies[].policyName"),
    "AWS::StepFunctions::StateMachine": ("ListStateMachines", "stateMachines[].name"),
}


def clash(
    client: AccountClient, stacks: Iterable[Stack], type_name: str, properties: Properties
) -> ResourceError | None:
    """Of a resource that is yet to be made, with one of these stacks' or one that the account has otherwise."""
    names = names_of(type_name, properties)
    if names and (error := _clash_with_stacks(stacks, type_name, names)):
        return error
    if taken := providers.of(type_name).taken_name(client, properties):
        return already_exists(type_name, taken)
    found = (name for name in sorted(names) if _exists(client, type_name, properties, name))
    return next((already_exists(type_name, _shown(name)) for name in found), None)


def _clash_with_stacks(stacks: Iterable[Stack], type_name: str, names: frozenset[Name]) -> ResourceError | None:
    for stack in stacks:
        for resource in stack.resources.values():
            shared = resource.type == type_name and resource.names & names
            if shared and resource.physical_id and not resource.is_gone:
                return already_exists(type_name, _shown(min(shared)), f"The stack {stack.name} has it.")
    return None


def _shown(name: Name) -> str:
    return "|".join(filter(None, name))


def names_of(type_name: str, properties: Properties) -> frozenset[Name]:
    """None that the service or the stack chooses, or that is not known yet."""
    candidates = _candidates(type_name, properties)
    return frozenset(tuple(map(str, values)) for values in candidates if values and all(map(_is_known, values)))


def _is_known(value: Any) -> bool:
    return isinstance(value, str | int) and not is_made_up(value)


def _candidates(type_name: str, properties: Properties) -> list[list[Any]]:
    if schemas.is_custom(type_name) or type_name.startswith(_SHARING_NAMES):
        return []
    if type_name == "AWS::IAM::Policy":
        holders = [(kind, name) for kind in ("Groups", "Roles", "Users") for name in as_list(properties.get(kind, []))]
        return [[properties.get("PolicyName"), *holder] for holder in holders]
    if naming := _NAMING.get(type_name) or _naming_behind_arn(type_name):
        return [[properties.get(naming[0]), *(_scope(properties.get(part, "")) for part in naming[1:])]]
    return [[schemas.at(properties, path) for path in paths] for paths in schemas.of(type_name).identifiers]


def _naming_behind_arn(type_name: str) -> list[str]:
    """A name that can never change is taken to be part of the ARN, with all other text that cannot."""
    schema = schemas.of(type_name)
    if type_name in providers.BY_TYPE or not "".join(schema.identifier).lower().endswith("arn"):
        return []
    fixed = [path[0] for path in schema.create_only if len(path) == 1 and schema.type_of(path[0]) == "string"]
    names = [name for name in fixed if name in ("Name", type_name.rpartition(":")[2] + "Name")]
    return [*names, *(name for name in fixed if name not in names)] if names else []


def _scope(value: Any) -> Any:
    """A bus may be named by its ARN or, if it is the default one, not at all."""
    name = value.rpartition(":event-bus/")[2] if isinstance(value, str) else value
    return "" if name == "default" else name


def _exists(client: AccountClient, type_name: str, properties: Properties, name: Name) -> bool:
    service = service_of(type_name)
    with suppress(ResourceError):  # If that is not for its absence, the creation will say what is wrong.
        if type_name in _GETTERS:
            known = {key: value for key, value in properties.items() if isinstance(value, str)}
            client.call(service, _GETTERS[type_name], known)
            return True
        if type_name in _LISTINGS:
            operation, names = _LISTINGS[type_name]
            reply = all_pages(client, service, operation, {"clusters": [name[0]]} if service == "ecs" else {})
            return name[0] in (jmespath.search(names, reply) or ())
    return False
