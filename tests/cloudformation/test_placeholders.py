"""A value that the emulator made up never fails a stack."""

import copy
import json
from collections import defaultdict

import pytest

from pcs_emulator import DeployError
from pcs_emulator.cloudformation.language import references, schemas, validation
from pcs_emulator.cloudformation.language.decode import decode
from pcs_emulator.cloudformation.providers import placeholder
from pcs_emulator.cloudformation.providers.base import Order
from pcs_emulator.cloudformation.records import Desired, StackResource
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.kernel.values import as_list
from tests.cloudformation.support import (
    CLUSTER,
    TEMPLATES,
    attribute,
    body,
    lone_cluster,
    outputs,
    ref,
    remove,
    resource,
    setting,
)
from tests.support import create_all, listed

PORTAL = resource("WorkSpacesWeb::Portal")


def test_a_type_without_a_provider_is_called_a_placeholder(emulator):
    action = {"ActionName": "a", "Definition": {"CommandText": "b"}}
    resources = {
        "Action": {"Type": "AWS::Chatbot::CustomAction", "Properties": action},
        "Image": {"Type": "AWS::ImageBuilder::Image"},
    }
    stack = emulator.deploy(body(resources, Outputs={"Image": {"Value": {"Fn::GetAtt": "Image.ImageId"}}}))
    assert stack.resources["Action"].is_placeholder
    assert stack.resources["Action"].physical_id.startswith("arn:aws:chatbot:")
    assert "placeholder" in stack.events[-2].reason
    assert ("placeholder", "Action (AWS::Chatbot::CustomAction)") in listed(emulator)
    assert emulator.client("ec2").describe_images(ImageIds=[stack.outputs["Image"]])["Images"]


@pytest.mark.parametrize("instance_type", ["c6i.large", "c7g.large"])
def test_nodes_of_either_architecture_join_from_an_image_that_a_placeholder_built(emulator, pcs, instance_type):
    stack = emulator.deploy(
        body({"Image": resource("ImageBuilder::Image")}, Outputs=outputs(Id=attribute("Image.ImageId")))
    )
    create_all(emulator, pcs, least=1, amiId=stack.outputs["Id"], instanceConfigs=[{"instanceType": instance_type}])
    assert emulator.nodes("demo")[0].state == "IDLE+CLOUD"


def values_of_every_type(emulator):
    """By the name of a property that would take it: "UserPoolId" for a pool's Ref and for its attribute "Id"."""
    values = defaultdict(dict)
    with emulator._core as world:
        client = world.cloudformation.region(Scope("123456789012", "us-east-1")).client
        for type_name in filter(schemas.find, schemas.type_names()):
            made = StackResource("Made", type_name)
            placeholder.create(Order(client, made, Desired(), Desired(), None), "")
            kind = type_name.rpartition(":")[2]
            given = {name: value for name, value in made.attributes.items() if name in schemas.of(type_name).read_only}
            for name, value in [
                *given.items(),
                ("Id", made.physical_id),
                ("Arn", made.physical_id),
                ("Name", made.physical_id),
            ]:
                for taker in (name, kind + name):
                    values[taker].setdefault((type_name, name, type(value)), value)
    return values


def places(schema, part, path=(), depth=0):
    """The name and the schema of each property, nested ones too."""
    part = schema.resolved(part)
    if "items" in part and depth < 4:
        yield from places(schema, part["items"], path, depth + 1)
    for name, inner in part.get("properties", {}).items() if depth < 4 else ():
        if path or name not in schema.read_only:
            yield name, schema.resolved(inner)
            yield from places(schema, inner, (*path, name), depth + 1)


def test_over_the_whole_registry_a_placeholders_value_passes_as_the_property_of_its_name(emulator):
    values = values_of_every_type(emulator)
    tried = 0
    refusals = []
    for type_name in filter(schemas.find, schemas.type_names()):
        schema = schemas.of(type_name)
        service = type_name.rpartition("::")[0]
        for name, declared in dict(places(schema, schema.document)).items():
            taker = copy.copy(schema)
            taker.document = {"definitions": schema.document.get("definitions", {}), "properties": {"It": declared}}
            is_specific = sum(map(str.isupper, name)) > 1  # A plain "Name" or "Id" could be anything's.
            for (maker, _, _), value in values.get(name, {}).items():
                is_of_its_kind = (
                    isinstance(value, list) == (declared.get("type") == "array") and declared.get("type") in SIMPLE
                )
                if is_of_its_kind and (maker.startswith(f"{service}::") or (is_specific and isinstance(value, str))):
                    tried += 1
                    refusals += [
                        f"{maker} to {type_name} {name}: {problem}"
                        for problem in validation.conform(taker, {"It": value})[1]
                    ]
    assert tried > 20_000
    assert not refusals, "\n".join(refusals[:40])


SIMPLE = ("array", "boolean", "integer", "number", "string")


def with_each_reference_replaced(node):
    """Copies of the node, each with one Ref or Fn::GetAtt that leads to the portal."""
    if isinstance(node, dict) and node.keys() & {"Ref", "Fn::GetAtt"}:
        target = node.get("Ref", "")
        if (
            not target.startswith("AWS::")
            and target not in ("Edition", "Handle", "Size")
            and "Blocks" not in json.dumps(node)
        ):
            yield attribute("Portal.PortalArn" if "Arn" in json.dumps(node) else "Portal.RendererType")
    elif isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            for changed in with_each_reference_replaced(node[key]):
                whole = copy.copy(node)
                whole[key] = changed
                yield whole


@pytest.mark.parametrize("path", [TEMPLATES / "everything.yaml", CLUSTER], ids=lambda path: path.stem)
def test_no_provider_fails_for_a_placeholders_value_in_the_place_of_a_real_one(emulator, path):
    template = decode(path.read_text())
    template.pop("Outputs", None)
    resources = template["Resources"]
    failures = []
    for name, entry in resources.items():
        for properties in with_each_reference_replaced(entry.get("Properties", {})):
            changed = resources | {name: entry | {"Properties": properties}, "Portal": PORTAL}
            try:
                emulator.deploy(template | {"Resources": needed_by(name, changed)})
            except DeployError as error:
                failures.append(str(error))
            assert remove(emulator) == "DELETE_COMPLETE", name
    assert not failures, "\n".join(failures)


def needed_by(name, resources):
    wanted = [name]
    for next_name in wanted:
        entry = resources[next_name]
        named = [*references.names_in(entry), *as_list(entry.get("DependsOn", []))]
        wanted += [other for other in named if other in resources and other not in wanted]
    return {name: resources[name] for name in wanted}


ARN = attribute("Portal.PortalArn")


@pytest.mark.parametrize(
    "value",
    [
        {"Fn::Select": [9, {"Fn::Split": ["/", ARN]}]},
        {"Fn::Select": [2, attribute("Portal.AssociatedPortalArns")]},
        {"Fn::Select": [3, {"Fn::Cidr": [ARN, 4, 8]}]},
        {"Fn::Sub": "{{resolve:secretsmanager:${Portal.PortalArn}:SecretString:password}}"},
        {"Fn::Sub": "{{resolve:ssm:/portals/${Portal}}}"},
    ],
)
def test_no_function_fails_for_it(emulator, value):
    settings = resource("WorkSpacesWeb::BrowserSettings")
    value = json.loads(json.dumps(value).replace("Portal.Associated", "Settings.Associated"))
    assert (
        emulator.deploy(body({"Portal": PORTAL, "Settings": settings, "Use": setting(value)})).status
        == "CREATE_COMPLETE"
    )


@pytest.mark.parametrize(
    "declaration",
    [
        {"Type": "AWS::EC2::Subnet::Id"},
        {"Type": "AWS::SSM::Parameter::Value<String>"},
        {"Type": "Number"},
        {"Type": "String", "AllowedPattern": "x+", "MaxLength": 3},
    ],
)
def test_no_parameter_or_rule_of_a_nested_stack_fails_for_it(emulator, declaration):
    rules = {"R": {"Assertions": [{"Assert": {"Fn::Equals": [ref("P"), "x"]}}]}}
    s3 = emulator.client("s3")
    s3.create_bucket(Bucket="templates")
    s3.put_object(
        Bucket="templates", Key="t", Body=body({"A": setting(ref("P"))}, Parameters={"P": declaration}, Rules=rules)
    )
    nested = resource(
        "CloudFormation::Stack", TemplateURL="https://templates.s3.amazonaws.com/t", Parameters={"P": ARN}
    )
    assert emulator.deploy(body({"Portal": PORTAL, "Nested": nested})).status == "CREATE_COMPLETE"


def test_a_resource_that_needs_a_placeholder_becomes_one_and_can_be_updated_and_deleted(emulator):
    for block in ("10.0.0.0/24", "10.0.0.0/24", "10.0.1.0/24"):
        subnet = resource(
            "EC2::Subnet",
            VpcId=ref("Portal"),
            CidrBlock=block,
            Tags=[{"Key": "k", "Value": str(len(emulator.calls("*")))}],
        )
        assert emulator.deploy(body({"Portal": PORTAL, "Subnet": subnet})).resources["Subnet"].is_placeholder
    assert ("placeholder", "Subnet (AWS::EC2::Subnet)") in listed(emulator)
    assert remove(emulator) == "DELETE_COMPLETE"


def test_it_becomes_real_once_it_needs_no_placeholder(emulator):
    for key in ("Portal", "Key"):
        alias = resource("KMS::Alias", AliasName="alias/data", TargetKeyId=ref(key))
        stack = emulator.deploy(body({"Portal": PORTAL, "Key": resource("KMS::Key"), "Alias": alias}))
        assert stack.resources["Alias"].is_placeholder == (key == "Portal")
    assert (
        emulator.client("kms").describe_key(KeyId="alias/data")["KeyMetadata"]["KeyId"]
        == stack.resources["Key"].physical_id
    )


def allowing(*resources):
    statements = [{"Effect": "Allow", "Action": "s3:*", "Resource": named} for named in resources]
    return [{"PolicyName": "p", "PolicyDocument": {"Version": "2012-10-17", "Statement": statements}}]


SCRIPT = {"Fn::Sub": "/fsx/${Portal}/prolog.sh"}
SETTINGS = [{"ParameterName": "Prolog", "ParameterValue": SCRIPT}, {"ParameterName": "Bogus", "ParameterValue": "1"}]
CODE = {"Runtime": "python3.12", "Handler": "index.f", "Code": {"ZipFile": "#"}}


@pytest.mark.parametrize(
    "faulty, cause",
    [
        (resource("EC2::VPC", CidrBlock="wide", Tags=[{"Key": "portal", "Value": ARN}]), "wide"),
        (resource("IAM::User", Policies=allowing(ARN, "bucket/*")), "bucket/"),
        (lone_cluster(SlurmConfiguration={"SlurmCustomSettings": SETTINGS}), "Bogus"),
        (resource("EC2::Instance", ImageId="ami-12c6146b", UserData=SCRIPT), "Base64"),
        (
            resource(
                "EC2::Instance", ImageId="ami-12c6146b", SubnetId="subnet-0aaaaaaa", UserData={"Fn::Base64": SCRIPT}
            ),
            "subnet",
        ),
        (
            resource(
                "Lambda::Function",
                **CODE,
                Role="arn:aws:iam::123456789012:role/absent",
                Environment={"Variables": {"ROLE": ARN}},
            ),
            "role",
        ),
    ],
)
def test_a_fault_beside_a_placeholders_value_still_fails(emulator, faulty, cause):
    with pytest.raises(DeployError, match=cause):
        emulator.deploy(body({"Portal": PORTAL, "Faulty": faulty}))


def test_an_id_that_is_cut_out_of_a_made_up_arn_passes_too(emulator):
    last_part = {"Fn::Select": [5, {"Fn::Split": [":", attribute("Pool.Arn")]}]}
    client = resource("Cognito::UserPoolClient", UserPoolId={"Fn::Select": [1, {"Fn::Split": ["/", last_part]}]})
    stack = emulator.deploy(body({"Pool": resource("Cognito::UserPool", UserPoolName="people"), "Client": client}))
    assert stack.status == "CREATE_COMPLETE"


def test_two_placeholders_of_one_name_have_ids_of_their_own_in_the_schemas_form(emulator):
    pool = resource("Cognito::UserPool", UserPoolName="people")
    client = resource("Cognito::UserPoolClient", UserPoolId=ref("Pool"))
    template = body({"Pool": pool, "Client": client}, Outputs=outputs(Pool=ref("Pool"), Client=ref("Client")))
    ids = [value for name in "ab" for value in emulator.deploy(template, name=name).outputs.values()]
    assert len(set(ids)) == 4
