"""Made-up requests: none may give a 5xx, and no refusal may leave a trace."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contract.conformance import MODEL, SHAPES, reply_violations, violations
from tests.strategies import WORDS
from tests.support import SUBNET, create_all, send_pcs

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
