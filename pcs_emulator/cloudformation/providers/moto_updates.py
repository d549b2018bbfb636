"""How a resource that one of moto's models made is updated. Most models' own way is to delete it and make another."""

from collections.abc import Callable
from typing import NamedTuple

from pcs_emulator.cloudformation.providers.base import Order
from pcs_emulator.cloudformation.providers.common import Members

# These models change the resource that is there, as long as they are not told its name again.
IN_PLACE = frozenset(
    {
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
}
