import json
import textwrap

import pytest

from pcs_emulator import ControlError, DeployError
from tests.cloudformation.support import body, given, lone_cluster, setting
from tests.support import refused

PREAMBLE = """
Transform: AWS::LanguageExtensions
Parameters:
  Names: {Type: CommaDelimitedList, Default: "a, b,c"}
  Version: {Type: String, Default: 25.10}
  Account: {Type: String, Default: 012345670123}
Mappings:
  Sizes: {25.10: {Nodes: 32, Types: [x, y]}}
Conditions:
  Old: !Equals [!Ref Version, 25.10]
  New: !Not [!Condition Old]
  Either: !Or [!Condition New, !And [!Condition Old, !Equals [true, "true"]]]
Resources:
  Setting: {Type: AWS::SSM::Parameter, Properties: {Name: /a/b, Type: String, Value: 2012-10-17}}
  Never: {Type: AWS::SSM::Parameter, Condition: New, Properties: {Type: String, Value: x}}
Outputs:
  Hidden: {Condition: New, Value: !Ref Never}
  Result:
    Value: """


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("!Ref Version", "25.10"),
        ("!Ref Account", "012345670123"),
        ("!GetAtt Setting.Value", "2012-10-17"),
        ("!Join ['-', !Ref Names]", "a-b-c"),
        ("!Join ['', [a, !Ref 'AWS::NoValue', 1, true]]", "a1true"),
        ("!Select ['1', !Split [':', 'x:y']]", "y"),
        (
            "!Sub ['${A} ${!B} ${Setting} ${Setting.Type} ${AWS::StackName}', {A: !Ref Version}]",
            "25.10 ${B} /a/b String stack",
        ),
        (
            "!Sub '${AWS::Partition} ${AWS::Region} ${AWS::AccountId} ${AWS::URLSuffix}'",
            "aws us-east-1 123456789012 amazonaws.com",
        ),
        ("!FindInMap [Sizes, !Ref Version, Nodes]", "32"),
        ("!FindInMap [Sizes, other, Nodes, DefaultValue: none]", "none"),
        ("!If [Either, !If [New, !Ref Never, old], neither]", "old"),
        ("!Base64 é", "w6k="),
        ("!Join [' ', !Cidr [10.0.0.0/16, 2, 8]]", "10.0.0.0/24 10.0.1.0/24"),
        ("!Select [1, !GetAZs eu-west-1]", "eu-west-1b"),
        ("{'Fn::Length': !Ref Names}", "3"),
        ("{'Fn::ToJsonString': {a: !FindInMap [Sizes, '25.10', Types]}}", '{"a":["x","y"]}'),
    ],
)
def test_an_expression_has_its_value(emulator, expression, value):
    stack = emulator.deploy(PREAMBLE + expression)
    assert (stack.outputs, list(stack.resources)) == ({"Result": value}, ["Setting"])


def test_for_each_and_include_expand_the_template(emulator):
    s3 = emulator.client("s3")
    s3.create_bucket(Bucket="parts")
    s3.put_object(Bucket="parts", Key="type.yaml", Body=b"Type: String")
    template = """
        Transform: AWS::LanguageExtensions
        Resources:
          Fn::ForEach::Teams:
            - Team
            - [a-1, b]
            - Setting&{Team}:
                Type: AWS::SSM::Parameter
                Properties:
                  Name: !Sub /teams/${Team}
                  Value: !Ref Team
                  Fn::Transform: {Name: AWS::Include, Parameters: {Location: "s3://parts/type.yaml"}}
    """
    resources = emulator.deploy(textwrap.dedent(template)).resources
    assert {name: resource.physical_id for name, resource in resources.items()} == {
        "Settinga1": "/teams/a-1",
        "Settingb": "/teams/b",
    }


@pytest.mark.parametrize(
    ("template", "text"),
    [
        (
            body({"A": {"Type": "AWS::PCS::Clustr"}}),
            "[AWS::PCS::Clustr] Did you mean AWS::PCS::Cluster? [/Resources/A]",
        ),
        (
            body({"A": setting(Dependson="B")}),
            "property 'Dependson' Did you mean DependsOn? [/Resources/A]",
        ),
        (body({"A": setting({"Ref": "B"})}), "[B] in the Resources block of the template [/Resources/A]"),
        (body({"A": setting({"Fn::Sub": "${AWS::Regoin}"})}), "Did you mean AWS::Region?"),
        (body({"A": setting(DependsOn=["B"])}), "Unresolved resource dependencies [B]"),
        (body({"A": setting()}, Outputs={"O": {"Value": {"Ref": "B"}}}), "[/Outputs/O]"),
        (body({"A": setting({"Ref": "B"}), "B": setting(DependsOn="A")}), "Circular dependency between resources"),
        (body({"C": lone_cluster(), "A": setting({"Fn::GetAtt": "C.Size"})}), "does not support attribute type Size"),
        (body({"A": setting(Condition="Absent")}), "Condition Absent is not defined. [/Resources/A]"),
        (
            body({"A": setting()}, Conditions={"X": {"Condition": "Y"}, "Y": {"Condition": "X"}}),
            "Circular dependency in",
        ),
        (
            body({"A": setting({"Ref": "B"}), "B": setting(Condition="No")}, Conditions={"No": False}),
            "condition is false",
        ),
        (body({"A": setting({"Fn::Joyn": ["", []]})}), "unsupported function: Fn::Joyn"),
        (
            body({"A": setting({"Fn::Join": ["", "text"]})}),
            "Fn::Join takes [delimiter, list of strings]. [/Resources/A]",
        ),
        (body({"A": setting({"Fn::Select": [1, ["only"]]})}), "index 1"),
        (body({"A": setting({"Fn::FindInMap": ["M", "a", "b"]})}), "Unable to get mapping for M::a::b"),
        (body({"A": setting({"Fn::Length": []})}), "needs the transform"),
        (body({"A": setting(DeletionPolicy="Keep")}), "DeletionPolicy must be one of"),
        (body({"A": setting(DeletionPolicy={"Fn::ImportValue": "absent"})}), "No export named absent"),
        (body({"A": {"Type": "Module"}}), "Unrecognized resource types: [Module]"),
        (body({"A": setting()}, Transform="MyMacro"), "does not run the transform MyMacro"),
        (body({"A": setting()}, Output={}), "Did you mean Outputs?"),
        (body({"a-b": setting()}), "non alphanumeric"),
        (body({}), "At least one Resources member"),
        (body({f"R{n}": setting() for n in range(501)}), "greater than maximum allowed, 500"),
        ('{"Resources": }', "JSON not well-formed"),
        ("Resources:\n\tA: 1", "line 2"),
        ("- a list\n", "unsupported structure"),
    ],
    ids=lambda value: value[-45:],
)
def test_a_wrong_template_is_refused_by_place(emulator, cfn, template, text):
    with pytest.raises(ControlError) as caught:
        emulator.deploy(template)
    assert text in str(caught.value)
    on_the_wire = refused("ValidationError", cfn.create_stack, StackName="stack", TemplateBody=template)["message"]
    assert (on_the_wire in str(caught.value), "Did you mean" in on_the_wire) == (True, False)
    assert cfn.list_stacks()["StackSummaries"] == []


def test_a_character_that_xml_cannot_carry_is_replaced_in_a_refusal(cfn):
    template = body({"A": setting({"Ref": "bell\a"})})
    assert (
        "[bell\ufffd]" in refused("ValidationError", cfn.create_stack, StackName="s", TemplateBody=template)["message"]
    )


@pytest.mark.parametrize(
    ("properties", "text"),
    [
        ({"Sise": "SMALL"}, "/Properties: extraneous key [Sise] is not permitted. Did you mean Size?"),
        ({"Scheduler": {"Type": "SLURM"}}, "/Scheduler: required key [Version] not found"),
        (
            {"SlurmConfiguration": {"ScaleDownIdleTimeInSeconds": "soon"}},
            "/ScaleDownIdleTimeInSeconds: expected type: integer",
        ),
        ({"Tags": [{"Key": "a", "Value": "b"}]}, "/Tags: expected type: object, found: JSONArray"),
    ],
)
def test_a_wrong_property_fails_the_stack_before_any_resource(emulator, properties, text):
    with pytest.raises(DeployError) as caught:
        emulator.deploy(body({"Cluster": lone_cluster(**properties)}))
    assert caught.value.stack.resources == {}
    assert text in str(caught.value)


@pytest.mark.parametrize(
    ("declaration", "good", "bad", "text"),
    [
        ({"Type": "Number", "MinValue": 1, "MaxValue": "3"}, "2.5", "4", "not greater than 3"),
        ({"Type": "List<Number>"}, "1, 2", "1,two", "must be a number"),
        ({"Type": "String", "AllowedValues": [True, "False"]}, "true", "True", "must be one of AllowedValues"),
        ({"Type": "String", "AllowedPattern": "[a-z]+", "ConstraintDescription": "Letters!"}, "ab", "ab1", "Letters!"),
        ({"Type": "String", "MinLength": 2}, "ab", "a", "at least 2 characters"),
        (
            {"Type": "AWS::EC2::AvailabilityZone::Name"},
            "us-east-1a",
            "eu-west-1a",
            "eu-west-1a for parameter name P does not exist",
        ),
        (
            {"Type": "AWS::SSM::Parameter::Value<String>"},
            "/aws/service/pcs/ami/dlami-base-ubuntu2404/arm64/latest/ami-id",
            "/no",
            "[/no]",
        ),
    ],
)
def test_parameters_meet_their_types_and_constraints(cfn, declaration, good, bad, text):
    request = {"StackName": "stack", "TemplateBody": body({"A": setting()}, Parameters={"P": declaration})}
    assert "[P] must have values" in refused("ValidationError", cfn.create_stack, **request)["message"]
    assert (
        "[Q] do not exist"
        in refused("ValidationError", cfn.create_stack, **request, Parameters=given(P=good, Q=1))["message"]
    )
    assert text in refused("ValidationError", cfn.create_stack, **request, Parameters=given(P=bad))["message"]
    cfn.create_stack(**request, Parameters=given(P=good))


def test_rules_see_parameters_and_the_account(emulator):
    one = emulator.prerequisites()
    other = emulator.prerequisites()
    declared = {"Vpc": {"Type": "AWS::EC2::VPC::Id"}, "Subnets": {"Type": "List<AWS::EC2::Subnet::Id>"}}
    inside = {"Fn::EachMemberEquals": [{"Fn::ValueOf": ["Subnets", "VpcId"]}, {"Ref": "Vpc"}]}
    rule = {
        "RuleCondition": {"Fn::Contains": [{"Fn::RefAll": "AWS::EC2::VPC::Id"}, {"Ref": "Vpc"}]},
        "Assertions": [{"Assert": inside, "AssertDescription": "Wrong VPC"}],
    }
    template = body({"A": setting()}, Parameters=declared, Rules={"SameVpc": rule})
    with pytest.raises(DeployError, match="Wrong VPC"):
        emulator.deploy(template, {"Vpc": one.vpc_id, "Subnets": [one.subnet_id, other.subnet_id]}, name="wrong")
    for vpc, strict in ((one.vpc_id, True), ("vpc-trusted", False)):
        emulator.configure(strict=strict)
        assert emulator.deploy(template, {"Vpc": vpc, "Subnets": one.subnet_id}).status == "CREATE_COMPLETE"


def doubling(levels):
    value = "xx"
    for _ in range(levels):
        value = {"Fn::Sub": ["${a}${a}${a}${a}", {"a": value}]}
    return value


@pytest.mark.parametrize(
    ("template", "text"),
    [
        (
            "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
            "more than 200000 nodes",
        ),
        (
            "a0: &a0 {x: y}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60)),
            "more than 200000 nodes",
        ),
        ("a: &a " + "x" * 100_000 + "\nb: [" + "*a, " * 1000 + "]", "expands to more than"),
        ("a: &a [*a]\n", "YAML not well-formed|nested more than"),
        ("a: " + "[" * 100_000, "nested more than 100|maximum nesting depth"),
        ('{"a":' + "[" * 100_000 + "}", "nested more than 100"),
        ('{"Description": "\\ud800"}', "lone surrogate"),
        ("a: b\n" + "#" * 1_000_000, "may not exceed 1000000 bytes"),
        (json.dumps({"Resources": {"A": setting(doubling(25))}}), "more than 1000000 characters"),
    ],
    ids=[
        "aliases",
        "merge keys",
        "long aliases",
        "own alias",
        "deep YAML",
        "deep JSON",
        "surrogate",
        "size",
        "Fn::Sub",
    ],
)
def test_a_template_past_a_limit_is_refused(emulator, template, text):
    with pytest.raises(ControlError, match=text):
        emulator.deploy(template)
