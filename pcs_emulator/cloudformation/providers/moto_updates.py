"""How a resource that one of moto's models made is updated. Most models' own way is to delete it and make another."""

from collections.abc import Callable
from typing import NamedTuple

from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.base import Order
from pcs_emulator.cloudformation.providers.common import Members

# These models change the resource that is there, as long as they are not told its name again.
IN_PLACE = frozenset(
    {
        "AWS::ECR::Repository",
        "AWS::ElasticLoadBalancingV2::Listener",
        "AWS::ElasticLoadBalancingV2::ListenerRule",
        "AWS::Events::Archive",
        "AWS::Kinesis::Stream",
        "AWS::Lambda::EventSourceMapping",
        "AWS::StepFunctions::StateMachine",
    }
)


class UpdateCall(NamedTuple):
    service: str
    operation: str
    applies: tuple[str, ...]
    members: Callable[[Order], Members]  # Beside the properties that it applies.


def _record_change(order: Order) -> Members:
    given = order.properties
    record = given | {"ResourceRecords": [{"Value": value} for value in given.get("ResourceRecords", [])] or None}
    change = {"Action": "UPSERT", "ResourceRecordSet": record}
    return {"HostedZoneId": given.get("HostedZoneId") or _zone_id(order, given), "ChangeBatch": {"Changes": [change]}}


def _zone_id(order: Order, given: Properties) -> str:
    zones = order.client.call("route53", "ListHostedZonesByName", {"DNSName": given["HostedZoneName"]})
    return str(zones["HostedZones"][0]["Id"])


BY_CALL = {
    "AWS::AutoScaling::AutoScalingGroup": UpdateCall(
        "autoscaling",
        "UpdateAutoScalingGroup",
        ("DesiredCapacity", "HealthCheckType", "LaunchConfigurationName", "LaunchTemplate", "MaxSize", "MinSize"),
        lambda order: {"AutoScalingGroupName": order.id},
    ),
    "AWS::CloudWatch::Dashboard": UpdateCall(
        "cloudwatch", "PutDashboard", ("DashboardBody",), lambda order: {"DashboardName": order.id}
    ),
    "AWS::ECS::Service": UpdateCall(
        "ecs",
        "UpdateService",
        ("DesiredCount", "TaskDefinition"),
        lambda order: {"cluster": order.properties.get("Cluster"), "service": order.id},
    ),
    "AWS::IAM::AccessKey": UpdateCall(
        "iam",
        "UpdateAccessKey",
        ("Status",),
        lambda order: {"UserName": order.properties["UserName"], "AccessKeyId": order.id},
    ),
    "AWS::Logs::ResourcePolicy": UpdateCall(
        "logs", "PutResourcePolicy", ("PolicyDocument",), lambda order: {"policyName": order.properties["PolicyName"]}
    ),
    "AWS::Route53::RecordSet": UpdateCall(
        "route53", "ChangeResourceRecordSets", ("AliasTarget", "ResourceRecords", "TTL", "Weight"), _record_change
    ),
}
