"""Made-up control calls: each works, or is refused and leaves no trace."""

import json
from urllib.parse import urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcs_emulator.controls import CONTROLS
from tests.strategies import ANYTHING, WORDS
from tests.support import PROFILE, SUBNET, create_all, create_cluster, prepare, send

TEMPLATE = {"Parameters": {"Size": {"Type": "String", "Default": "1"}}}
TEMPLATE["Resources"] = {"Handle": {"Type": "AWS::CloudFormation::WaitConditionHandle"}}
# Where a member's type cannot tell what the world holds.
NAMES = {
    "calls": [{"only_refused": True, "newest": 2}],
    "cluster": ["demo", "asleep"],
    "clusters": [{"filter": "demo", "page": 3}],
    "directory": ["/tmp"],
    "error": ["ThrottlingException"],
    "instance_type": ["c6i.xlarge"],
    "instance_profile_arn": [PROFILE],
    "name": ["first", "second"],
    "node": ["compute-1"],
    "node_group": ["compute"],
    "operation": ["CreateQueue", "DeleteCluster"],
    "parameters": [{"Size": "2"}],
    "principal": ["arn:aws:sts::123456789012:user/moto"],
    "program": ["sbatch", "squeue"],
    "queue": ["jobs"],
    "region": ["us-east-1"],
    "rules": [{"held": ["gone"]}],
    "stacks": [{"open": ["gone"]}],
    "unchecked": [{"filter": "script"}],
    "account": ["123456789012"],
    "run_custom_resources": [False],
    "subnet": [SUBNET],
    "template": [json.dumps(TEMPLATE)],
}
DAMAGE = ANYTHING | st.sampled_from(["*", "\ud800", "x" * 5000, 10**30, 1e308])


def fitting(schema):
    if "anyOf" in schema:
        return st.one_of([fitting(choice) for choice in schema["anyOf"]])
    if "enum" in schema:
        return st.sampled_from(schema["enum"])
    if "const" in schema:
        return st.just(schema["const"])
    if "pattern" in schema:
        return st.from_regex(schema["pattern"], fullmatch=True)
    match schema.get("type"):
        case "null":
            return st.none()
        case "boolean":
            return st.booleans()
        case "integer" | "number":
            return st.integers(schema.get("minimum", 0), 4)
        case "array":
            return st.lists(fitting(schema["items"]), max_size=2)
        case "object":
            keys = fitting(schema.get("propertyNames", {}))
            return st.dictionaries(keys, fitting(schema["additionalProperties"]), max_size=2)
    return WORDS.filter(bool)


@st.composite
def arguments_of(draw, model, names):
    """Each member fits or is left out, and then one may be damaged."""
    schema = model.model_json_schema()
    arguments = {}
    for name, described in schema["properties"].items():
        if name in schema.get("required", ()) or draw(st.booleans()):
            arguments[name] = draw(st.sampled_from(names[name]) if name in names else fitting(described))
    if draw(st.booleans()):
        arguments[draw(st.sampled_from([*model.model_fields, "comment"]))] = draw(DAMAGE)
    return arguments


def call(url, control, arguments):
    if control.method == "GET":
        return send(url, "GET", f"{control.path}?{urlencode(arguments, errors='surrogatepass')}")
    return send(url, control.method, control.path, arguments)


@pytest.mark.pcs(timing="manual")
@pytest.mark.parametrize("name", CONTROLS)
def test_a_made_up_control_call_works_or_is_refused_with_a_cause(pcs_emulator, pcs_client, name):
    prepare(pcs_emulator)
    create_cluster(pcs_client, "asleep")
    pcs_emulator.settle()
    pcs_emulator.suspend("asleep")
    create_all(pcs_emulator, pcs_client, least=1)
    pcs_emulator.submit_job("jobs", "sleep 3600")
    for _ in range(3):
        pcs_emulator.answer_command("solve")
    names = NAMES | {"id": [rule["id"] for rule in pcs_emulator.state()["command_answers"]]}
    url = pcs_emulator.endpoint_url
    control = CONTROLS[name]
    accepted = []

    def everything():
        return pcs_emulator.state(), call(url, CONTROLS["overview"], {})

    @settings(max_examples=60)
    @given(arguments_of(control.arguments, names))
    def check(arguments):
        before = everything()
        status, reply = call(url, control, arguments)
        if status == 200:
            accepted.append(arguments)
            pcs_emulator.configure(timing="manual")  # Or the next comparison would see the clock run.
            pcs_emulator.settle()  # So that a lost node is back.
        else:
            assert (status, bool(json.loads(reply)["message"])) == (400, True)
            assert everything() == before

    check()
    assert accepted
    assert set().union(*accepted) >= control.arguments.model_fields.keys()
