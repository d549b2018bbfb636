"""Made-up requests, templates and control calls: none may give a 5xx, and no refusal may leave a trace."""

import copy
import json
from urllib.parse import urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contract.conformance import MODEL, SHAPES, reply_violations, violations
from pcs_emulator.cloudformation.language.intrinsics import USAGE
from pcs_emulator.controls import CONTROLS
from tests.stacks.support import body, lone_cluster, setting
from tests.support import SUBNET, create_all, send, send_pcs, signed

WORDS = st.sampled_from(
    ["", "1", "-1", "25.11", "26.05", "demo", "compute", "jobs", "Gres", "gpu:1", "Name", "Sockets", "MaxTime", SUBNET]
)
ANYTHING = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | WORDS
    | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)
# A valid value for each pattern, which is far quicker than drawing one from the pattern.
EXAMPLES = [
    *("demo", "compute", "jobs", "fresh", "ami-0abc", "sg-00000000", SUBNET, "a" * 64, "s3://bucket/key"),
    "arn:aws:iam::123456789012:instance-profile/nodes",
    "arn:aws:pcs:us-east-1:123456789012:cluster/pcs_0",
]


def valid(shape_name, whole=False):
    shape = SHAPES[shape_name]
    least = max(shape.get("min", 0), whole)
    if "enum" in shape:
        return st.sampled_from(shape["enum"])
    if shape["type"] == "structure":
        members = {name: valid(member["shape"], whole) for name, member in shape["members"].items()}
        required = {name: members.pop(name) for name in (list(members) if whole else shape.get("required", []))}
        return st.fixed_dictionaries(required, optional=members)
    if shape["type"] == "list":
        return st.lists(
            valid(shape["member"]["shape"], whole), min_size=least, max_size=1 if whole else min(shape.get("max", 2), 2)
        )
    if shape["type"] == "map":
        return st.dictionaries(
            valid(shape["key"]["shape"], whole), valid(shape["value"]["shape"]), min_size=least, max_size=2
        )
    if shape["type"] == "integer":
        return st.integers(shape.get("min", 0), shape.get("max", 40))
    if "pattern" in shape:
        return st.sampled_from([text for text in EXAMPLES if not list(violations(text, shape_name))])
    return (WORDS | st.text(min_size=least, max_size=12)).filter(lambda text: len(text) >= least)


def broken(value, shape_name, name):
    """Each way to break one constraint somewhere in `value`, with the member that the refusal must name."""
    shape = SHAPES[shape_name]
    kind = shape["type"]
    yield ("1" if kind == "integer" else 1), name
    if kind == "integer":
        yield from ((wrong, name) for wrong in (shape["min"] - 2, shape.get("max", 2**31 - 1) + 1, True, 1.5))
    if kind == "string":
        candidates = ["", "? ?", "a" * (shape.get("max", 0) + 1), f"{value}\n"]
        yield from ((wrong, name) for wrong in candidates if list(violations(wrong, shape_name)))
    if kind in ("list", "map"):
        too_many = value * (shape.get("max", 0) + 1) if kind == "list" else dict.fromkeys(map(str, range(201)), "")
        yield from ((wrong, name) for wrong in (type(value)(), too_many) if list(violations(wrong, shape_name)))
    if kind == "list":
        yield from (([wrong], member) for wrong, member in broken(value[0], shape["member"]["shape"], name))
    if kind == "map":
        yield from (({"key": wrong}, name) for wrong, _ in broken("", shape["value"]["shape"], name))
        yield from (({wrong: ""}, name) for wrong, _ in broken("key", shape["key"]["shape"], name) if wrong != 1)
    for member, facts in shape.get("members", {}).items():
        yield from ((value | {member: wrong}, inner) for wrong, inner in broken(value[member], facts["shape"], member))
        if member in shape.get("required", []):
            yield value | {member: None}, member


@pytest.mark.parametrize("operation", MODEL["operations"])
def test_requests_that_fit_the_model_get_answers_that_do(emulator, pcs, operation):
    create_all(emulator, pcs, version="26.05")

    @settings(max_examples=40)
    @given(valid(MODEL["operations"][operation]["input"]))
    def check(request):
        before = emulator.state()
        status, reply = send_pcs(emulator.endpoint_url, operation, request)
        assert reply_violations(operation, status, json.dumps(reply)) == []
        assert status == 200 or (status == 400 and emulator.state() == before)
        assert "failed to satisfy constraint" not in reply.get("message", "")
        if not operation.startswith("Delete"):
            emulator.settle()

    check()


@pytest.mark.parametrize("operation", MODEL["operations"])
def test_a_request_broken_in_any_member_is_refused_by_that_members_name(emulator, pcs, operation):
    create_all(emulator, pcs)
    shape_name, before = MODEL["operations"][operation]["input"], emulator.state()

    @settings(max_examples=2)
    @given(valid(shape_name, whole=True))
    def check(request):
        for wrong, member in list(broken(request, shape_name, None))[1:]:
            status, reply = send_pcs(emulator.endpoint_url, operation, wrong)
            assert (status, reply["reason"]) == (400, "fieldValidationFailed")
            assert member in reply["fieldList"][0]["name"].split(".")

    check()
    assert emulator.state() == before


def places(node):
    for key, part in node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ():
        yield node, key
        yield from places(part)


def damaged(data, original, replacements):
    document = copy.deepcopy(original)
    holder, key = data.draw(st.sampled_from(list(places(document))))
    holder[key] = data.draw(replacements)
    return document


def test_a_damaged_template_is_refused_or_ends_in_a_final_state(emulator, caplog):
    template = json.loads(
        body(
            {
                "Cluster": lone_cluster(Tags={"a": {"Ref": "P"}})
                | {"Condition": "C", "DeletionPolicy": "Delete", "Metadata": {}},
                "A": setting(
                    {"Fn::Sub": ["${x}${Cluster.Id}", {"x": {"Fn::FindInMap": ["M", "a", "b"]}}]}, DependsOn=["Cluster"]
                ),
                "Topic": {"Type": "AWS::SNS::Topic", "Properties": {"TopicName": {"Fn::If": ["C", "a", "b"]}}},
            },
            Transform=["AWS::LanguageExtensions"],
            Description="text",
            Parameters={
                "P": {"Type": "String", "Default": "1", "AllowedValues": ["1"], "AllowedPattern": ".*", "MinLength": 1}
            },
            Mappings={"M": {"a": {"b": "c"}}},
            Conditions={"C": {"Fn::Not": [{"Fn::Equals": [{"Ref": "P"}, "2"]}]}},
            Rules={"R": {"RuleCondition": True, "Assertions": [{"Assert": {"Fn::Contains": [["1"], {"Ref": "P"}]}}]}},
            Outputs={"O": {"Value": {"Fn::GetAtt": ["A", "Value"]}, "Condition": "C", "Export": {"Name": "n"}}},
        )
    )
    replacements = ANYTHING | st.builds(
        lambda name, argument: {name: argument}, st.sampled_from([*USAGE, "Condition"]), ANYTHING
    )

    def request(action, document=None):
        form = {"Action": action, "StackName": "stack", "Capabilities.member.1": "CAPABILITY_AUTO_EXPAND"}
        before = emulator.state()
        form |= {"TemplateBody": json.dumps(document)} if document else {}
        status, _ = send(emulator.endpoint_url, "POST", "/", urlencode(form).encode(), signed("cloudformation"))
        assert status == 200 or (status == 400 and emulator.state() == before)
        emulator.settle()
        assert not any(stack["status"].endswith("PROGRESS") for stack in emulator.state()["stacks"])
        assert not any(record.exc_info for record in caplog.records)

    @settings(max_examples=250)
    @given(st.data())
    def check(data):
        emulator.reset()
        caplog.clear()
        document = damaged(data, template, replacements)
        request("ValidateTemplate", document)
        for step in data.draw(st.sampled_from([(document, template), (template, document)])):
            request("UpdateStack" if emulator.state()["stacks"] else "CreateStack", step)
        request("DescribeStacks")
        request("DeleteStack")

    check()


def test_a_damaged_cloud_control_request_is_refused_or_ends(emulator, pcs, caplog):
    cluster, _, _ = create_all(emulator, pcs)
    steps = [
        {
            "op": "add",
            "path": "/SlurmConfiguration/SlurmCustomSettings/0",
            "value": {"ParameterName": "KillWait", "ParameterValue": 1},
        }
    ]
    original = {
        "TypeName": "AWS::PCS::Cluster",
        "Identifier": cluster["arn"],
        "PatchDocument": steps,
        "DesiredState": lone_cluster()["Properties"],
    }

    @settings(max_examples=200)
    @given(st.data(), st.sampled_from(["CreateResource", "UpdateResource", "GetResource", "ListResources"]))
    def check(data, operation):
        request = {
            name: part if isinstance(part, str) else json.dumps(part)
            for name, part in damaged(data, original, ANYTHING).items()
        }
        assert send(emulator.endpoint_url, "POST", "/", request, {"X-Amz-Target": f"CloudApiService.{operation}"})[
            0
        ] in (200, 400)
        emulator.settle()
        assert not any(record.exc_info for record in caplog.records)

    check()


@pytest.mark.parametrize("name", [name for name, control in CONTROLS.items() if control.method != "GET"])
def test_a_made_up_control_call_works_or_is_refused_with_a_cause(emulator, pcs, name):
    create_all(emulator, pcs)
    members = {
        "advance": "seconds",
        "configure": "strict enforce_eol quotas seed",
        "deploy": "template name parameters tags region account",
        "fail_next": "operation code message times resource account",
        "inject_error": "operation error times after_commit resource account message delay",
        "prerequisites": "region account",
        "scale": "node_group count",
    }.get(name, "cluster")
    values = ANYTHING | st.sampled_from(["*", "CreateQueue", "ThrottlingException", "\ud800"])

    @settings(max_examples=40)
    @given(st.dictionaries(st.sampled_from(members.split()), values, max_size=3))
    def check(arguments):
        before = emulator.state(), emulator.configure()
        status, reply = send(emulator.endpoint_url, *CONTROLS[name][:2], arguments)
        if status != 200:
            assert (status, bool(json.loads(reply)["message"])) == (400, True)
            assert (emulator.state(), emulator.configure()) == before

    check()
