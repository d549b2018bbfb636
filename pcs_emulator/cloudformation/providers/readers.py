"""How each type outside PCS is read back."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from pcs_emulator.cloudformation.providers.reading import Detail, Reader

Members = dict[str, Any]
_ec2, _iam, _logs, _efs = (partial(Reader, service) for service in ("ec2", "iam", "logs", "efs"))


def _inside(listing: str, inner: str, *shared: str) -> Callable[[Members], list[Members]]:
    """The items of each listed item, with the members of it that are named."""
    return lambda reply: [
        {name: outer.get(name) for name in shared} | item for outer in reply[listing] for item in outer.get(inner, [])
    ]


def _vpc_blocks(reply: Members) -> list[Members]:
    sets = ("CidrBlockAssociationSet", "Ipv6CidrBlockAssociationSet")
    return [block for name in sets for block in _inside("Vpcs", name, "VpcId")(reply)]


def _document(member: str, name: str) -> Callable[[Members], Members]:
    return lambda reply: {name: json.loads(reply[member])} if reply.get(member, "").lstrip().startswith("{") else {}


def _rules(is_egress: bool) -> Reader:
    peer = "DestinationSecurityGroupId" if is_egress else "SourceSecurityGroupId"
    renames = {"Id": "SecurityGroupRuleId", "CidrIp": "CidrIpv4", peer: "ReferencedGroupInfo.GroupId"}
    return _ec2("DescribeSecurityGroupRules", f"SecurityGroupRules[?IsEgress == `{json.dumps(is_egress)}`]", renames)


def _inline_rules(reply: Members) -> Members:
    def shown(rule: Members, peer: str) -> Members:
        return rule | {"CidrIp": rule.get("CidrIpv4"), peer: rule.get("ReferencedGroupInfo", {}).get("GroupId")}

    rules = reply["SecurityGroupRules"]
    return {
        "SecurityGroupIngress": [shown(rule, "SourceSecurityGroupId") for rule in rules if not rule["IsEgress"]],
        "SecurityGroupEgress": [shown(rule, "DestinationSecurityGroupId") for rule in rules if rule["IsEgress"]],
    }


def _queue(reply: Members) -> Members:
    found = reply["Attributes"]
    numbers = {name: int(value) for name, value in found.items() if str(value).isdigit()}
    return numbers | {"Arn": found["QueueArn"]}


def _subnet_acl(reply: Members) -> Members:
    return {
        "NetworkAclAssociationId": next(
            (each["NetworkAclAssociationId"] for acl in reply["NetworkAcls"] for each in acl["Associations"]), None
        )
    }


def _holder(kind: str, *details: Detail) -> Reader:
    name, listed = f"{kind}Name", f"{{{kind}Name: {kind}Name}}"
    attached = Detail(f"ListAttached{kind}Policies", listed, "{ManagedPolicyArns: AttachedPolicies[].PolicyArn}")
    items = f"{kind}DetailList"
    renames = {
        "Policies": f"{kind}PolicyList",
        "Groups": "GroupList",
        "PermissionsBoundary": "PermissionsBoundary.PermissionsBoundaryArn",
    }
    return _iam("GetAccountAuthorizationDetails", items, renames, (attached, *details), {"Filter": [kind]}, (name,))


def _dns(name: str) -> Detail:
    return Detail(
        "DescribeVpcAttribute", f"{{VpcId: VpcId, Attribute: 'enable{name}'}}", f"{{Enable{name}: Enable{name}.Value}}"
    )


_BUCKET = "{Bucket: BucketName}"
_LOG_TAGS = (Detail("ListTagsForResource", "{resourceArn: Arn}", "{Tags: tags}"),)

READERS = {
    "AWS::EC2::VPC": _ec2(
        "DescribeVpcs",
        "Vpcs",
        {
            "CidrBlockAssociations": "CidrBlockAssociationSet[].AssociationId",
            "Ipv6CidrBlocks": "Ipv6CidrBlockAssociationSet[].Ipv6CidrBlock",
        },
        (_dns("DnsSupport"), _dns("DnsHostnames")),
    ),
    "AWS::EC2::VPCCidrBlock": _ec2("DescribeVpcs", _vpc_blocks, {"Id": "AssociationId"}),
    "AWS::EC2::Subnet": _ec2(
        "DescribeSubnets",
        "Subnets",
        {"Ipv6CidrBlocks": "Ipv6CidrBlockAssociationSet[].Ipv6CidrBlock"},
        (
            Detail(
                "DescribeNetworkAcls", "{Filters: [{Name: 'association.subnet-id', Values: [SubnetId]}]}", _subnet_acl
            ),
        ),
    ),
    "AWS::EC2::SubnetCidrBlock": _ec2(
        "DescribeSubnets", _inside("Subnets", "Ipv6CidrBlockAssociationSet", "SubnetId"), {"Id": "AssociationId"}
    ),
    "AWS::EC2::InternetGateway": _ec2("DescribeInternetGateways", "InternetGateways"),
    "AWS::EC2::VPCGatewayAttachment": _ec2(
        "DescribeInternetGateways",
        _inside("InternetGateways", "Attachments", "InternetGatewayId"),
        {"AttachmentType": "'IGW'"},
    ),
    "AWS::EC2::EgressOnlyInternetGateway": _ec2(
        "DescribeEgressOnlyInternetGateways",
        "EgressOnlyInternetGateways",
        {"Id": "EgressOnlyInternetGatewayId", "VpcId": "Attachments[0].VpcId"},
    ),
    "AWS::EC2::RouteTable": _ec2("DescribeRouteTables", "RouteTables"),
    "AWS::EC2::Route": _ec2(
        "DescribeRouteTables",
        _inside("RouteTables", "Routes", "RouteTableId"),
        {"CidrBlock": "DestinationCidrBlock || DestinationIpv6CidrBlock || DestinationPrefixListId"},
    ),
    "AWS::EC2::SubnetRouteTableAssociation": _ec2(
        "DescribeRouteTables", "RouteTables[].Associations[] | [?SubnetId]", {"Id": "RouteTableAssociationId"}
    ),
    "AWS::EC2::EIP": _ec2("DescribeAddresses", "Addresses"),
    "AWS::EC2::NatGateway": _ec2(
        "DescribeNatGateways",
        "NatGateways[?State != 'deleted']",
        {"AllocationId": "NatGatewayAddresses[0].AllocationId"},
    ),
    "AWS::EC2::VPCEndpoint": _ec2(
        "DescribeVpcEndpoints",
        "VpcEndpoints[?State != 'deleted']",
        {"Id": "VpcEndpointId", "SecurityGroupIds": "Groups[].GroupId", "DnsEntries": "DnsEntries[].DnsName"},
    ),
    "AWS::EC2::FlowLog": _ec2(
        "DescribeFlowLogs",
        "FlowLogs",
        {
            "Id": "FlowLogId",
            "ResourceType": (
                "starts_with(ResourceId, 'vpc-') && 'VPC' || starts_with(ResourceId, 'subnet-') && 'Subnet' || "
                "'NetworkInterface'"
            ),
        },
    ),
    "AWS::EC2::SecurityGroup": _ec2(
        "DescribeSecurityGroups",
        "SecurityGroups",
        {"Id": "GroupId", "GroupDescription": "Description"},
        (Detail("DescribeSecurityGroupRules", "{Filters: [{Name: 'group-id', Values: [Id]}]}", _inline_rules),),
    ),
    "AWS::EC2::SecurityGroupIngress": _rules(is_egress=False),
    "AWS::EC2::SecurityGroupEgress": _rules(is_egress=True),
    "AWS::EC2::LaunchTemplate": _ec2(
        "DescribeLaunchTemplates",
        "LaunchTemplates",
        {name: f"to_string({name})" for name in ("LatestVersionNumber", "DefaultVersionNumber")},
        (
            Detail(
                "DescribeLaunchTemplateVersions",
                "{LaunchTemplateId: LaunchTemplateId, Versions: [LatestVersionNumber]}",
                "LaunchTemplateVersions[0].{LaunchTemplateData: LaunchTemplateData}",
            ),
        ),
        unique=("LaunchTemplateName",),
    ),
    "AWS::EC2::PlacementGroup": _ec2("DescribePlacementGroups", "PlacementGroups"),
    "AWS::EC2::KeyPair": _ec2("DescribeKeyPairs", "KeyPairs", unique=("KeyName",)),
    "AWS::IAM::Role": _holder(
        "Role",
        Detail(
            "GetRole", "{RoleName: RoleName}", "Role.{Description: Description, MaxSessionDuration: MaxSessionDuration}"
        ),
    ),
    "AWS::IAM::User": _holder("User"),
    "AWS::IAM::Group": _holder("Group"),
    "AWS::IAM::RolePolicy": _iam(
        "GetAccountAuthorizationDetails",
        _inside("RoleDetailList", "RolePolicyList", "RoleName"),
        members={"Filter": ["Role"]},
    ),
    "AWS::IAM::InstanceProfile": _iam(
        "ListInstanceProfiles", "InstanceProfiles", {"Roles": "Roles[].RoleName"}, unique=("InstanceProfileName",)
    ),
    "AWS::IAM::ManagedPolicy": _iam(
        "ListPolicies",
        "Policies",
        {"PolicyArn": "Arn", "ManagedPolicyName": "PolicyName"},
        (
            Detail(
                "GetPolicyVersion",
                "{PolicyArn: PolicyArn, VersionId: DefaultVersionId}",
                "{PolicyDocument: PolicyVersion.Document}",
            ),
            Detail(
                "ListEntitiesForPolicy",
                "{PolicyArn: PolicyArn}",
                "{Roles: PolicyRoles[].RoleName, Users: PolicyUsers[].UserName, Groups: PolicyGroups[].GroupName}",
            ),
        ),
        {"Scope": "Local"},
    ),
    "AWS::EFS::FileSystem": _efs(
        "DescribeFileSystems", "FileSystems", {"Arn": "FileSystemArn", "FileSystemTags": "Tags"}
    ),
    "AWS::EFS::AccessPoint": _efs(
        "DescribeAccessPoints", "AccessPoints", {"Arn": "AccessPointArn", "AccessPointTags": "Tags"}
    ),
    "AWS::S3::Bucket": Reader(
        "s3",
        "ListBuckets",
        "Buckets",
        {"BucketName": "Name"},
        (
            Detail("GetBucketTagging", _BUCKET, "{Tags: TagSet}"),
            Detail("GetBucketVersioning", _BUCKET, "Status && {VersioningConfiguration: {Status: Status}}"),
            Detail("GetPublicAccessBlock", _BUCKET, "@"),
        ),
        unique=("BucketName",),
    ),
    "AWS::S3::BucketPolicy": Reader(
        "s3",
        "ListBuckets",
        "Buckets",
        {"Bucket": "Name"},
        (Detail("GetBucketPolicy", "{Bucket: Bucket}", _document("Policy", "PolicyDocument")),),
    ),
    "AWS::Lambda::Function": Reader(
        "lambda",
        "ListFunctions",
        "Functions",
        {"Arn": "FunctionArn", "Layers": "Layers[].Arn", "VpcConfig": "VpcConfig.SubnetIds && VpcConfig || null"},
        (Detail("ListTags", "{Resource: Arn}", "@"),),
        unique=("FunctionName",),
    ),
    "AWS::Logs::LogGroup": _logs(
        "DescribeLogGroups",
        "logGroups",
        details=(Detail("ListTagsLogGroup", "{logGroupName: LogGroupName}", "{Tags: tags}"),),
        unique=("LogGroupName",),
        by_name=lambda name: {"logGroupNamePrefix": name},
    ),
    "AWS::Logs::DeliverySource": _logs(
        "DescribeDeliverySources", "deliverySources", {"ResourceArn": "resourceArns[0]"}, _LOG_TAGS, unique=("Name",)
    ),
    "AWS::Logs::DeliveryDestination": _logs(
        "DescribeDeliveryDestinations",
        "deliveryDestinations",
        {"DestinationResourceArn": "deliveryDestinationConfiguration.destinationResourceArn"},
        _LOG_TAGS,
        unique=("Name",),
    ),
    "AWS::Logs::Delivery": _logs("DescribeDeliveries", "deliveries", {"DeliveryId": "id"}, _LOG_TAGS),
    "AWS::SSM::Parameter": Reader(
        "ssm",
        "DescribeParameters",
        "Parameters",
        {"Policies": "null"},
        (
            Detail("GetParameter", "{Name: Name}", "Parameter"),
            Detail("ListTagsForResource", "{ResourceType: 'Parameter', ResourceId: Name}", "{Tags: TagList}"),
        ),
        unique=("Name",),
        by_name=lambda name: {"ParameterFilters": [{"Key": "Name", "Values": [name]}]},
    ),
    "AWS::SSM::Document": Reader(
        "ssm",
        "ListDocuments",
        "DocumentIdentifiers",
        details=(Detail("GetDocument", "{Name: Name}", _document("Content", "Content")),),
        unique=("Name",),
    ),
    "AWS::SecretsManager::Secret": Reader("secretsmanager", "ListSecrets", "SecretList", {"Id": "ARN"}),
    "AWS::Events::Rule": Reader(
        "events",
        "ListRules",
        "Rules",
        {"RuleName": "Name"},
        (
            Detail("ListTargetsByRule", "{Rule: Name}", "@"),
            Detail("DescribeRule", "{Name: Name}", _document("EventPattern", "EventPattern")),
        ),
    ),
    "AWS::CloudWatch::Alarm": Reader(
        "cloudwatch", "DescribeAlarms", "MetricAlarms", {"Arn": "AlarmArn"}, unique=("AlarmName",)
    ),
    "AWS::SNS::Subscription": Reader("sns", "ListSubscriptions", "Subscriptions", {"Arn": "SubscriptionArn"}),
    "AWS::SNS::Topic": Reader(
        "sns",
        "ListTopics",
        lambda reply: [topic | {"TopicName": topic["TopicArn"].rpartition(":")[2]} for topic in reply["Topics"]],
        details=(
            Detail("GetTopicAttributes", "{TopicArn: TopicArn}", "Attributes.{DisplayName: DisplayName}"),
            Detail("ListTagsForResource", "{ResourceArn: TopicArn}", "@"),
        ),
        unique=("TopicName",),
    ),
    "AWS::SQS::Queue": Reader(
        "sqs",
        "ListQueues",
        lambda reply: [{"QueueUrl": url, "QueueName": url.rpartition("/")[2]} for url in reply.get("QueueUrls", [])],
        details=(
            Detail("GetQueueAttributes", "{QueueUrl: QueueUrl, AttributeNames: ['All']}", _queue),
            Detail("ListQueueTags", "{QueueUrl: QueueUrl}", "@"),
        ),
        unique=("QueueName",),
    ),
    "AWS::DynamoDB::Table": Reader(
        "dynamodb",
        "ListTables",
        "TableNames[].{TableName: @}",
        details=(
            Detail(
                "DescribeTable",
                "{TableName: TableName}",
                "Table.{Arn: TableArn, KeySchema: KeySchema, AttributeDefinitions: AttributeDefinitions, "
                "BillingMode: BillingModeSummary.BillingMode}",
            ),
        ),
        unique=("TableName",),
    ),
}
