"""How each type outside PCS is read back."""

import json
from collections.abc import Callable

from pcs_emulator.cloudformation.providers.common import Members
from pcs_emulator.cloudformation.providers.reading import Detail, ResourceReader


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


def _rules(is_egress: bool) -> ResourceReader:
    peer = "DestinationSecurityGroupId" if is_egress else "SourceSecurityGroupId"
    renames = {"Id": "SecurityGroupRuleId", "CidrIp": "CidrIpv4", peer: "ReferencedGroupInfo.GroupId"}
    items = f"SecurityGroupRules[?IsEgress == `{json.dumps(is_egress)}`]"
    return ResourceReader("DescribeSecurityGroupRules", items, renames)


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


def _inline_policies(kind: str) -> ResourceReader:
    items = _inside(f"{kind}DetailList", f"{kind}PolicyList", f"{kind}Name")
    return ResourceReader(_IAM_LISTING, items, members={"Filter": [kind]})


def _holder(kind: str, *details: Detail) -> ResourceReader:
    named = f"{{{kind}Name: {kind}Name}}"
    attached = Detail(f"ListAttached{kind}Policies", named, "{ManagedPolicyArns: AttachedPolicies[].PolicyArn}")
    renames = {
        "Policies": f"{kind}PolicyList",
        "Groups": "GroupList",
        "PermissionsBoundary": "PermissionsBoundary.PermissionsBoundaryArn",
    }
    return ResourceReader(
        _IAM_LISTING, f"{kind}DetailList", renames, [attached, *details], {"Filter": [kind]}, has_unique_names=True
    )


def _dns(name: str) -> Detail:
    members = f"{{VpcId: VpcId, Attribute: 'enable{name}'}}"
    return Detail("DescribeVpcAttribute", members, f"{{Enable{name}: Enable{name}.Value}}")


_IAM_LISTING = "GetAccountAuthorizationDetails"
_BUCKET = "{Bucket: BucketName}"
_LOG_TAGS = [Detail("ListTagsForResource", "{resourceArn: Arn}", "{Tags: tags}")]
_SUBNET_ACL = Detail(
    "DescribeNetworkAcls",
    "{Filters: [{Name: 'association.subnet-id', Values: [SubnetId]}]}",
    "{NetworkAclAssociationId: NetworkAcls[].Associations[].NetworkAclAssociationId | [0]}",
)
_LATEST_TEMPLATE_DATA = Detail(
    "DescribeLaunchTemplateVersions",
    "{LaunchTemplateId: LaunchTemplateId, Versions: [LatestVersionNumber]}",
    "LaunchTemplateVersions[0].{LaunchTemplateData: LaunchTemplateData}",
)
_ROLE_SETTINGS = Detail(
    "GetRole", "{RoleName: RoleName}", "Role.{Description: Description, MaxSessionDuration: MaxSessionDuration}"
)
_POLICY_DOCUMENT = Detail(
    "GetPolicyVersion",
    "{PolicyArn: PolicyArn, VersionId: DefaultVersionId}",
    "{PolicyDocument: PolicyVersion.Document}",
)
_POLICY_HOLDERS = Detail(
    "ListEntitiesForPolicy",
    "{PolicyArn: PolicyArn}",
    "{Roles: PolicyRoles[].RoleName, Users: PolicyUsers[].UserName, Groups: PolicyGroups[].GroupName}",
)
_TABLE_SETTINGS = Detail(
    "DescribeTable",
    "{TableName: TableName}",
    "Table.{Arn: TableArn, KeySchema: KeySchema, AttributeDefinitions: AttributeDefinitions, "
    "BillingMode: BillingModeSummary.BillingMode}",
)
_FLOW_SOURCE_TYPE = (
    "starts_with(ResourceId, 'vpc-') && 'VPC' || starts_with(ResourceId, 'subnet-') && 'Subnet' || 'NetworkInterface'"
)

READERS = {
    "AWS::EC2::VPC": ResourceReader(
        "DescribeVpcs",
        "Vpcs",
        {
            "CidrBlockAssociations": "CidrBlockAssociationSet[].AssociationId",
            "Ipv6CidrBlocks": "Ipv6CidrBlockAssociationSet[].Ipv6CidrBlock",
        },
        [_dns("DnsSupport"), _dns("DnsHostnames")],
    ),
    "AWS::EC2::VPCCidrBlock": ResourceReader("DescribeVpcs", _vpc_blocks, {"Id": "AssociationId"}),
    "AWS::EC2::Subnet": ResourceReader(
        "DescribeSubnets", "Subnets", {"Ipv6CidrBlocks": "Ipv6CidrBlockAssociationSet[].Ipv6CidrBlock"}, [_SUBNET_ACL]
    ),
    "AWS::EC2::SubnetCidrBlock": ResourceReader(
        "DescribeSubnets", _inside("Subnets", "Ipv6CidrBlockAssociationSet", "SubnetId"), {"Id": "AssociationId"}
    ),
    "AWS::EC2::InternetGateway": ResourceReader("DescribeInternetGateways", "InternetGateways"),
    "AWS::EC2::VPCGatewayAttachment": ResourceReader(
        "DescribeInternetGateways",
        _inside("InternetGateways", "Attachments", "InternetGatewayId"),
        {"AttachmentType": "'IGW'"},
    ),
    "AWS::EC2::EgressOnlyInternetGateway": ResourceReader(
        "DescribeEgressOnlyInternetGateways",
        "EgressOnlyInternetGateways",
        {"Id": "EgressOnlyInternetGatewayId", "VpcId": "Attachments[0].VpcId"},
    ),
    "AWS::EC2::RouteTable": ResourceReader("DescribeRouteTables", "RouteTables"),
    "AWS::EC2::Route": ResourceReader(
        "DescribeRouteTables",
        _inside("RouteTables", "Routes", "RouteTableId"),
        {"CidrBlock": "DestinationCidrBlock || DestinationIpv6CidrBlock || DestinationPrefixListId"},
    ),
    "AWS::EC2::SubnetRouteTableAssociation": ResourceReader(
        "DescribeRouteTables", "RouteTables[].Associations[] | [?SubnetId]", {"Id": "RouteTableAssociationId"}
    ),
    "AWS::EC2::EIP": ResourceReader("DescribeAddresses", "Addresses"),
    "AWS::EC2::NatGateway": ResourceReader(
        "DescribeNatGateways",
        "NatGateways[?State != 'deleted']",
        {"AllocationId": "NatGatewayAddresses[0].AllocationId"},
    ),
    "AWS::EC2::VPCEndpoint": ResourceReader(
        "DescribeVpcEndpoints",
        "VpcEndpoints[?State != 'deleted']",
        {"Id": "VpcEndpointId", "SecurityGroupIds": "Groups[].GroupId", "DnsEntries": "DnsEntries[].DnsName"},
    ),
    "AWS::EC2::FlowLog": ResourceReader(
        "DescribeFlowLogs", "FlowLogs", {"Id": "FlowLogId", "ResourceType": _FLOW_SOURCE_TYPE}
    ),
    "AWS::EC2::SecurityGroup": ResourceReader(
        "DescribeSecurityGroups",
        "SecurityGroups",
        {"Id": "GroupId", "GroupDescription": "Description"},
        [Detail("DescribeSecurityGroupRules", "{Filters: [{Name: 'group-id', Values: [Id]}]}", _inline_rules)],
    ),
    "AWS::EC2::SecurityGroupIngress": _rules(is_egress=False),
    "AWS::EC2::SecurityGroupEgress": _rules(is_egress=True),
    "AWS::EC2::LaunchTemplate": ResourceReader(
        "DescribeLaunchTemplates",
        "LaunchTemplates",
        {name: f"to_string({name})" for name in ("LatestVersionNumber", "DefaultVersionNumber")},
        [_LATEST_TEMPLATE_DATA],
        has_unique_names=True,
    ),
    "AWS::EC2::PlacementGroup": ResourceReader("DescribePlacementGroups", "PlacementGroups"),
    "AWS::EC2::KeyPair": ResourceReader("DescribeKeyPairs", "KeyPairs", has_unique_names=True),
    "AWS::IAM::Role": _holder("Role", _ROLE_SETTINGS),
    "AWS::IAM::User": _holder("User"),
    "AWS::IAM::Group": _holder("Group"),
    **{f"AWS::IAM::{kind}Policy": _inline_policies(kind) for kind in ("Group", "Role", "User")},
    "AWS::IAM::InstanceProfile": ResourceReader(
        "ListInstanceProfiles", "InstanceProfiles", {"Roles": "Roles[].RoleName"}, has_unique_names=True
    ),
    "AWS::IAM::ManagedPolicy": ResourceReader(
        "ListPolicies",
        "Policies",
        {"PolicyArn": "Arn", "ManagedPolicyName": "PolicyName"},
        [_POLICY_DOCUMENT, _POLICY_HOLDERS],
        {"Scope": "Local"},
    ),
    "AWS::EFS::FileSystem": ResourceReader(
        "DescribeFileSystems", "FileSystems", {"Arn": "FileSystemArn", "FileSystemTags": "Tags"}
    ),
    "AWS::EFS::AccessPoint": ResourceReader(
        "DescribeAccessPoints", "AccessPoints", {"Arn": "AccessPointArn", "AccessPointTags": "Tags"}
    ),
    "AWS::S3::Bucket": ResourceReader(
        "ListBuckets",
        "Buckets",
        {"BucketName": "Name"},
        [
            Detail("GetBucketTagging", _BUCKET, "{Tags: TagSet}"),
            Detail("GetBucketVersioning", _BUCKET, "Status && {VersioningConfiguration: {Status: Status}}"),
            Detail("GetPublicAccessBlock", _BUCKET),
        ],
        has_unique_names=True,
    ),
    "AWS::S3::BucketPolicy": ResourceReader(
        "ListBuckets",
        "Buckets",
        {"Bucket": "Name"},
        [Detail("GetBucketPolicy", "{Bucket: Bucket}", _document("Policy", "PolicyDocument"))],
    ),
    "AWS::Lambda::Function": ResourceReader(
        "ListFunctions",
        "Functions",
        {"Arn": "FunctionArn", "Layers": "Layers[].Arn", "VpcConfig": "VpcConfig.SubnetIds && VpcConfig || null"},
        [Detail("ListTags", "{Resource: Arn}")],
        has_unique_names=True,
    ),
    "AWS::Logs::LogGroup": ResourceReader(
        "DescribeLogGroups",
        "logGroups",
        details=[Detail("ListTagsLogGroup", "{logGroupName: LogGroupName}", "{Tags: tags}")],
        has_unique_names=True,
        by_name=lambda name: {"logGroupNamePrefix": name},
    ),
    "AWS::Logs::DeliverySource": ResourceReader(
        "DescribeDeliverySources",
        "deliverySources",
        {"ResourceArn": "resourceArns[0]"},
        _LOG_TAGS,
        has_unique_names=True,
    ),
    "AWS::Logs::DeliveryDestination": ResourceReader(
        "DescribeDeliveryDestinations",
        "deliveryDestinations",
        {"DestinationResourceArn": "deliveryDestinationConfiguration.destinationResourceArn"},
        _LOG_TAGS,
        has_unique_names=True,
    ),
    "AWS::Logs::Delivery": ResourceReader("DescribeDeliveries", "deliveries", {"DeliveryId": "id"}, _LOG_TAGS),
    "AWS::SSM::Parameter": ResourceReader(
        "DescribeParameters",
        "Parameters",
        {"Policies": "null"},
        [
            Detail("GetParameter", "{Name: Name}", "Parameter"),
            Detail("ListTagsForResource", "{ResourceType: 'Parameter', ResourceId: Name}", "{Tags: TagList}"),
        ],
        has_unique_names=True,
        by_name=lambda name: {"ParameterFilters": [{"Key": "Name", "Values": [name]}]},
    ),
    "AWS::SSM::Document": ResourceReader(
        "ListDocuments",
        "DocumentIdentifiers",
        details=[Detail("GetDocument", "{Name: Name}", _document("Content", "Content"))],
        has_unique_names=True,
    ),
    "AWS::SecretsManager::Secret": ResourceReader("ListSecrets", "SecretList", {"Id": "ARN"}),
    "AWS::Events::Rule": ResourceReader(
        "ListRules",
        "Rules",
        {"RuleName": "Name"},
        [
            Detail("ListTargetsByRule", "{Rule: Name}"),
            Detail("DescribeRule", "{Name: Name}", _document("EventPattern", "EventPattern")),
        ],
    ),
    "AWS::CloudWatch::Alarm": ResourceReader(
        "DescribeAlarms", "MetricAlarms", {"Arn": "AlarmArn"}, has_unique_names=True
    ),
    "AWS::SNS::Subscription": ResourceReader("ListSubscriptions", "Subscriptions", {"Arn": "SubscriptionArn"}),
    "AWS::SNS::Topic": ResourceReader(
        "ListTopics",
        lambda reply: [topic | {"TopicName": topic["TopicArn"].rpartition(":")[2]} for topic in reply["Topics"]],
        details=[
            Detail("GetTopicAttributes", "{TopicArn: TopicArn}", "Attributes.{DisplayName: DisplayName}"),
            Detail("ListTagsForResource", "{ResourceArn: TopicArn}"),
        ],
        has_unique_names=True,
    ),
    "AWS::SQS::Queue": ResourceReader(
        "ListQueues",
        lambda reply: [{"QueueUrl": url, "QueueName": url.rpartition("/")[2]} for url in reply.get("QueueUrls", [])],
        details=[
            Detail("GetQueueAttributes", "{QueueUrl: QueueUrl, AttributeNames: ['All']}", _queue),
            Detail("ListQueueTags", "{QueueUrl: QueueUrl}"),
        ],
        has_unique_names=True,
    ),
    "AWS::DynamoDB::Table": ResourceReader(
        "ListTables",
        "TableNames[].{TableName: @}",
        details=[_TABLE_SETTINGS],
        has_unique_names=True,
    ),
}
