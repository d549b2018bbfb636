import json

import jmespath
import pytest

from pcs_emulator import DeployError
from pcs_emulator.cloudformation import providers
from pcs_emulator.cloudformation.language import schemas
from pcs_emulator.cloudformation.providers.declarative import ApiProvider
from tests.cloudformation.support import CLUSTER, TABLE, TEMPLATES, body, described

EVERYTHING = TEMPLATES / "everything.yaml"
LISTINGS = {
    "ec2": "vpcs subnets internet_gateways egress_only_internet_gateways addresses route_tables security_groups "
    "placement_groups key_pairs launch_templates flow_logs",
    "efs": "file_systems",
    "fsx": "file_systems",
    "logs": "log_groups delivery_sources delivery_destinations deliveries",
}
OTHER_LISTINGS = [
    ("iam", "list_instance_profiles"),
    ("lambda", "list_functions"),
    ("s3", "list_buckets"),
    ("events", "list_rules"),
    ("secretsmanager", "list_secrets"),
    ("ssm", "list_documents"),
    ("ssm", "describe_parameters"),
]


def footprint(emulator):
    calls = [(service, f"describe_{noun}") for service, nouns in LISTINGS.items() for noun in nouns.split()]
    replies = {call: getattr(emulator.client(call[0]), call[1])() for call in calls + OTHER_LISTINGS}
    return {
        call: sum(len(part) for part in reply.values() if isinstance(part, list)) for call, reply in replies.items()
    }


def test_the_test_templates_use_every_provider():
    assert [name for name in providers.BY_TYPE if name not in EVERYTHING.read_text() + CLUSTER.read_text()] == []


def test_every_provider_creates_updates_in_place_and_deletes(emulator, cfn):
    before = footprint(emulator)
    first = emulator.deploy(EVERYTHING, tags={"team": "a"})
    assert all(count > before[call] for call, count in footprint(emulator).items())
    second = emulator.deploy(EVERYTHING, {"Edition": 2}, tags={"group": "b"})
    ids = {name: resource.physical_id for name, resource in second.resources.items()}
    replaced = [name for name, resource in first.resources.items() if resource.physical_id != ids[name]]
    assert replaced == []
    usual = (None, "User Initiated", "Resource creation Initiated")
    assert [(event.logical_id, event.reason) for event in second.events if event.reason not in usual] == [
        ("Disk", "The emulator does not apply Tags.")  # It is one of moto's, and both deployments say so.
    ] * 2
    assert (second.outputs["Setting"], second.outputs["LaunchVersion"]) == ("2", "2")

    for service, operation, members, path, expected in [
        (
            "ec2",
            "describe_vpcs",
            {"VpcIds": [ids["Vpc"]]},
            "sort(Vpcs[0].Tags[?!starts_with(Key, 'aws:')].Key)",
            ["e2", "group"],
        ),
        ("ec2", "describe_subnets", {"SubnetIds": [ids["Subnet"]]}, "Subnets[0].MapPublicIpOnLaunch", True),
        (
            "ec2",
            "describe_route_tables",
            {"RouteTableIds": [ids["Routes"]]},
            "RouteTables[0].Routes[].NatGatewayId",
            [ids["Nat"]],
        ),
        ("ec2", "describe_vpc_endpoints", {}, "VpcEndpoints[0].RouteTableIds", [ids["Routes"]]),
        (
            "ec2",
            "describe_security_groups",
            {"GroupIds": [ids["Firewall"]]},
            "SecurityGroups[0].[IpPermissions[].FromPort, IpPermissionsEgress[?IpRanges].ToPort]",
            [[22], [443]],
        ),
        ("iam", "list_role_policies", {"RoleName": ids["Role"]}, "sort(PolicyNames)", ["inline", "ofrole", "own2"]),
        (
            "iam",
            "list_attached_role_policies",
            {"RoleName": ids["Role"]},
            "length(AttachedPolicies[?PolicyName != 'ReadOnlyAccess'])",
            2,
        ),
        (
            "iam",
            "get_policy_version",
            {"PolicyArn": ids["Managed"], "VersionId": "v2"},
            "PolicyVersion.Document.Statement[0].Action",
            "pcs:Get2",
        ),
        (
            "efs",
            "describe_mount_target_security_groups",
            {"MountTargetId": ids["Mount"]},
            "SecurityGroups",
            [ids["Firewall"]],
        ),
        ("s3", "get_bucket_versioning", {"Bucket": ids["Bucket"]}, "Status", "Suspended"),
        ("lambda", "get_function_configuration", {"FunctionName": ids["Function"]}, "Timeout", 2),
        ("events", "list_targets_by_rule", {"Rule": ids["Rule"]}, "Targets[].Id", ["t2"]),
        ("logs", "describe_log_groups", {}, "logGroups[].retentionInDays", []),
        ("ssm", "describe_document", {"Name": ids["Document"]}, "Document.Description", "2"),
    ]:
        assert jmespath.search(path, getattr(emulator.client(service), operation)(**members)) == expected
    secret = json.loads(emulator.client("secretsmanager").get_secret_value(SecretId=ids["Secret"])["SecretString"])
    assert (secret["user"], len(secret["password"])) == ("slurm", 20)

    cfn.delete_stack(StackName="stack")
    emulator.settle()
    assert (described(cfn, second.id)["StackStatus"], footprint(emulator)) == ("DELETE_COMPLETE", before)


def test_a_property_that_reaches_no_call_is_named_in_the_event(emulator):
    bucket = {"Type": "AWS::S3::Bucket", "Properties": {"WebsiteConfiguration": {"IndexDocument": "index.html"}}}
    assert (
        emulator.deploy(body({"Site": bucket})).events[-2].reason == "The emulator does not apply WebsiteConfiguration."
    )


def test_the_pcs_providers_know_every_updatable_property_of_their_schemas():
    for kind, always_there in (
        ("Cluster", {"Scheduler"}),
        ("Queue", set()),
        ("ComputeNodeGroup", {"CustomLaunchTemplate", "IamInstanceProfileArn", "ScalingConfiguration", "SubnetIds"}),
    ):
        schema = schemas.of(f"AWS::PCS::{kind}")
        properties = schema.document["properties"]
        paths = {
            *properties,
            *(f"SlurmConfiguration.{name}" for name in properties["SlurmConfiguration"]["properties"]),
        }
        paths -= {"Tags", "SlurmConfiguration", "SlurmConfiguration.AuthKey", "SlurmConfiguration.JwtAuth"}
        paths -= schema.read_only | {path[0] for path in schema.create_only}
        assert paths == providers.BY_TYPE[f"AWS::PCS::{kind}"].clearing_values.keys() | always_there


def test_a_subnet_that_moves_to_another_route_table_has_that_one(emulator):
    def deploy(table):
        resources = {name: {"Type": "AWS::EC2::RouteTable", "Properties": {"VpcId": network.vpc_id}} for name in "AB"}
        link = {"SubnetId": network.subnet_id, "RouteTableId": {"Ref": table}}
        return emulator.deploy(
            body(resources | {"L": {"Type": "AWS::EC2::SubnetRouteTableAssociation", "Properties": link}})
        )

    network = emulator.prerequisites()
    deploy("A")
    stack = deploy("B")
    of_subnet = [{"Name": "association.subnet-id", "Values": [network.subnet_id]}]
    tables = emulator.client("ec2").describe_route_tables(Filters=of_subnet)["RouteTables"]
    assert [table["RouteTableId"] for table in tables] == [stack.resources["B"].physical_id]


def test_a_key_pair_with_a_public_key_is_imported_and_has_no_private_key(emulator):
    public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI" + "A" * 43
    imported = emulator.client("ec2").import_key_pair(KeyName="same", PublicKeyMaterial=public_key)
    key = {"Type": "AWS::EC2::KeyPair", "Properties": {"KeyName": "own", "PublicKeyMaterial": public_key}}
    stack = emulator.deploy(body({"Key": key}, Outputs={"Print": {"Value": {"Fn::GetAtt": "Key.KeyFingerprint"}}}))
    assert stack.outputs == {"Print": imported["KeyFingerprint"]}
    assert emulator.client("ssm").describe_parameters()["Parameters"] == []


def test_a_provider_may_name_its_service_and_calls_outright(emulator, cfn, monkeypatch):
    class Repository(ApiProvider):
        type = "AWS::CodeCommit::Repository"
        service = "codecommit"
        create_call = "CreateRepository"
        delete_call = "DeleteRepository"
        id_member = "repositoryName"
        id_path = "repositoryMetadata.repositoryName"
        name_property = "RepositoryName"
        attributes = {"Arn": "repositoryMetadata.Arn"}

    monkeypatch.setitem(providers.BY_TYPE, Repository.type, Repository())
    resources = {"A": {"Type": Repository.type, "Properties": {"RepositoryName": "code"}}}
    stack = emulator.deploy(body(resources, Outputs={"Arn": {"Value": {"Fn::GetAtt": "A.Arn"}}}))
    assert stack.outputs == {"Arn": "arn:aws:codecommit:us-east-1:123456789012:code"}
    cfn.delete_stack(StackName="stack")
    emulator.settle()
    assert [call.outcome for call in emulator.calls("codecommit")] == ["OK", "OK"]


@pytest.mark.parametrize(
    ("kind", "method", "name_member", "members", "count", "listing"),
    [
        ("DynamoDB::Table", "create_table", "TableName", TABLE, 101, "ListTables"),
        ("Logs::LogGroup", "create_log_group", "logGroupName", {}, 51, "DescribeLogGroups"),
        ("SSM::Parameter", "put_parameter", "Name", {"Type": "String", "Value": "x"}, 11, "DescribeParameters"),
    ],
)
def test_a_resource_on_the_second_page_of_its_listing_is_read(
    emulator, kind, method, name_member, members, count, listing
):
    service = kind.partition(":")[0].lower()
    create = getattr(emulator.client(service), method)
    names = [f"name{number:03}" for number in range(count)]
    for name in names:
        create(**{name_member: name}, **members)
    read = emulator.client("cloudcontrol").get_resource(TypeName=f"AWS::{kind}", Identifier=names[-1])
    assert read["ResourceDescription"]["Identifier"] == names[-1]
    assert [call.operation for call in emulator.calls(service)].count(listing) == 2


def test_the_details_of_a_resource_are_read_from_every_page(emulator):
    events = emulator.client("events")
    arn = events.put_rule(Name="many", ScheduleExpression="rate(1 day)")["RuleArn"]
    for number in range(101):
        target = {"Id": f"t{number}", "Arn": f"arn:aws:sns:us-east-1:123456789012:t{number}"}
        events.put_targets(Rule="many", Targets=[target])
    read = emulator.client("cloudcontrol").get_resource(TypeName="AWS::Events::Rule", Identifier=arn)
    assert len(json.loads(read["ResourceDescription"]["Properties"])["Targets"]) == 101


@pytest.mark.parametrize(
    ("kind", "properties", "listing"),
    [
        ("SQS::Queue", {}, "sqs list_queues QueueUrls"),
        ("SNS::Topic", {}, "sns list_topics Topics"),
        ("DynamoDB::Table", TABLE, "dynamodb list_tables TableNames"),
        ("ECR::Repository", {}, "ecr describe_repositories repositories"),
    ],
)
def test_a_resource_exists_in_its_service_and_goes_with_its_stack(emulator, cfn, kind, properties, listing):
    service, call, member = listing.split()
    arn = {"Arn": {"Value": {"Fn::GetAtt": "A.TopicArn" if service == "sns" else "A.Arn"}}}
    stack = emulator.deploy(body({"A": {"Type": f"AWS::{kind}", "Properties": properties}}, Outputs=arn))
    assert stack.outputs["Arn"].startswith(f"arn:aws:{service}:us-east-1:123456789012:")
    assert len(getattr(emulator.client(service), call)()[member]) == 1
    cfn.delete_stack(StackName="stack")
    emulator.settle()
    assert not getattr(emulator.client(service), call)().get(member)


@pytest.mark.parametrize("key", ["aws:pcs:cluster-id", "aws:cloudformation:mine"])
@pytest.mark.parametrize(
    "kind, properties", [("Instance", {"ImageId": "ami-12c6146b"}), ("VPC", {"CidrBlock": "10.0.0.0/16"})]
)
def test_a_template_may_set_no_reserved_tag(emulator, kind, properties, key):
    tagged = {"Type": f"AWS::EC2::{kind}", "Properties": properties | {"Tags": [{"Key": key, "Value": "v"}]}}
    with pytest.raises(DeployError, match="reserved"):
        emulator.deploy(body({"Tagged": tagged}))
