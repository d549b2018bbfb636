"""Every provider against its registry schema, and every action against botocore's model."""

import json
import re

import pytest

from pcs_emulator import DeployError, Emulator
from pcs_emulator.cloudformation import providers
from pcs_emulator.cloudformation.api.actions import ACTIONS
from pcs_emulator.cloudformation.language import schemas, validation
from pcs_emulator.cloudformation.language.decode import decode
from tests.cloudformation.support import CLUSTER, TEMPLATES, body, setting
from tests.support import refused


@pytest.fixture(scope="module", params=[TEMPLATES / "everything.yaml", CLUSTER], ids=lambda path: path.stem)
def deployed(request):
    """With each attribute of each resource in its output."""
    template = decode(request.param.read_text())
    template["Outputs"] = {}
    for name, resource in template["Resources"].items():
        if resource["Type"] in providers.BY_TYPE:
            values = {key: {"Fn::GetAtt": [name, key]} for key in schemas.of(resource["Type"]).attributes}
            template["Outputs"][name] = {"Value": {"Fn::ToJsonString": values}}
    with Emulator(timing="instant") as emulator:
        yield emulator, emulator.deploy(template | {"Transform": "AWS::LanguageExtensions"}, tags={"team": "hpc"})


def test_every_attribute_resolves_and_every_arn_and_id_has_a_value(deployed):
    values = {
        f"{name}.{key}": value for name, text in deployed[1].outputs.items() for key, value in json.loads(text).items()
    }
    assert len(values) > 10
    assert [name for name, value in values.items() if name.endswith((".Arn", ".Id")) and not value] == []


def test_cloud_control_reads_what_a_stack_made_with_the_stacks_tags(deployed):
    emulator, stack = deployed
    control = emulator.client("cloudcontrol")
    untagged = []
    for kind in {resource.type for resource in stack.resources.values()}:
        provider = providers.of(kind)
        if provider.reader or kind == "AWS::PCS::Cluster":
            found = [item["Identifier"] for item in control.list_resources(TypeName=kind)["ResourceDescriptions"]]
            assert found, kind
            made = [resource.physical_id for resource in stack.resources.values() if resource.type == kind]
            own = [physical_id for physical_id in made if physical_id in found]
            read = control.get_resource(TypeName=kind, Identifier=(own or found)[0])["ResourceDescription"]
            model = json.loads(read["Properties"])
            assert model.keys() <= schemas.of(kind).document["properties"].keys(), kind
            if own and "Tags" in model and "team" not in json.dumps(model["Tags"]):
                untagged.append(kind)
    assert untagged == []


@pytest.mark.parametrize("kind", providers.BY_TYPE)
def test_a_create_only_property_replaces_and_an_ordinary_one_does_not(kind):
    schema = schemas.of(kind)
    provider = providers.BY_TYPE[kind]
    special = {path[0] for path in schema.create_only + schema.conditionally_create_only}
    expected = {name: [name] in schema.create_only for name in schema.document["properties"]}
    for name, replaces in expected.items():
        if replaces or name not in special:
            assert provider.replaces(kind, {}, {name: "new"}) == replaces, name


def test_each_member_of_each_action_is_applied_or_refused_as_not_implemented(emulator, cfn):
    emulator.deploy(body({"A": setting()}))
    samples = {"string": "twelveletters", "boolean": True, "list": ["x"]}
    model = cfn.meta.service_model
    count = 0
    for name, action in ACTIONS.items():
        shape = model.operation_model(name).input_shape
        assert action.members <= shape.members.keys(), name
        call = getattr(cfn, next(method for method, op in cfn.meta.method_to_api_mapping.items() if op == name))
        for member in shape.members.keys() - action.members:
            part = shape.members[member]
            value = part.enum[0] if getattr(part, "enum", None) else samples[part.type_name]
            if part.type_name == "list" and part.member.type_name == "structure":
                value = [
                    {"ResourceType": "AWS::S3::Bucket", "LogicalResourceId": "A", "ResourceIdentifier": {"a": "b"}}
                ]
            request = dict.fromkeys(shape.required_members, "stack") | {
                member: "1.0.0" if "Number" in member else value
            }
            assert member in refused("NotImplemented", call, **request)["message"]
            count += 1
    assert count


@pytest.mark.parametrize(
    ("kind", "properties", "problem"),
    [
        ("PCS::Cluster", {"Size": "HUGE"}, "/Size: 'HUGE' is not one of ['SMALL', 'MEDIUM', 'LARGE']"),
        ("IAM::InstanceProfile", {"Roles": ["a", "b"]}, "/Roles: expected maximum item count: 1, found: 2"),
        ("IAM::Role", {"RoleName": "a" * 65}, "/RoleName: expected maximum length: 64, found: 65"),
        ("IAM::Role", {"Tags": [{"Key": "", "Value": ""}]}, "/Tags/0/Key: expected minimum length: 1, found: 0"),
        ("Lambda::Function", {"Timeout": "0"}, "/Timeout: 0 is less than the minimum of 1"),
        ("Lambda::Function", {"Role": "r"}, "/Role: 'r' does not match "),
        ("Lambda::Function", {"EphemeralStorage": {"Size": 40000}}, "/EphemeralStorage/Size: 40000 is greater than"),
        (
            "CloudFormation::WaitCondition",
            {"Timeout": 50000},
            "/Timeout: '50000' is greater than the maximum of 43200",
        ),
    ],
)
def test_a_value_that_breaks_its_schema_is_named(emulator, kind, properties, problem):
    with pytest.raises(DeployError, match=re.escape(problem)):
        emulator.deploy(body({"A": {"Type": f"AWS::{kind}", "Properties": properties}}))


def test_a_choice_between_true_and_false_may_be_a_yaml_boolean():
    catalog = {"Name": "a", "AllowFullTableExternalDataAccess": True}
    assert validation.conform(schemas.of("AWS::Glue::Catalog"), catalog)[1] == []
