"""Damaged templates and requests: none may give a 5xx or stay under way."""

import copy
import json
from urllib.parse import urlencode

from hypothesis import given, settings
from hypothesis import strategies as st

from pcs_emulator.cloudformation.language.intrinsics import USAGE
from tests.cloudformation.support import body, lone_cluster, setting
from tests.strategies import ANYTHING
from tests.support import create_all, send, signed


def places(node):
    if isinstance(node, dict | list):
        keys = node.keys() if isinstance(node, dict) else range(len(node))
        for key in keys:
            yield node, key
            yield from places(node[key])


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
        members = damaged(data, original, ANYTHING)
        request = {name: part if isinstance(part, str) else json.dumps(part) for name, part in members.items()}
        status, _ = send(emulator.endpoint_url, "POST", "/", request, {"X-Amz-Target": f"CloudApiService.{operation}"})
        assert status in (200, 400)
        emulator.settle()
        assert not any(record.exc_info for record in caplog.records)

    check()
