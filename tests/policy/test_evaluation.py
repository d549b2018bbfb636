"""IAM's evaluation of policies."""

import json

from hypothesis import find, given
from hypothesis import strategies as st

from pcs_emulator.policy.documents import read
from pcs_emulator.policy.evaluation import Principal, allows_in_any_context, decide
from pcs_emulator.policy.needs import Need
from pcs_emulator.policy.patterns import like
from tests.support import SHARED, needs_shared

BUCKET = "arn:aws:s3:::"
STATEMENTS = st.builds(
    lambda *parts: {name: value for part in parts for name, value in part},
    st.sampled_from([[("Effect", "Allow")], [("Effect", "Allow")], [("Effect", "Deny")]]),
    st.tuples(st.tuples(st.sampled_from(["Action", "NotAction"]), st.sampled_from(["*", "s3:Get*", "iam:*"]))),
    st.tuples(
        st.tuples(
            st.sampled_from(["Resource", "NotResource"]),
            st.sampled_from(["*", f"{BUCKET}a", f"{BUCKET}b", BUCKET + "${aws:username, 'a'}"]),
        )
    ),
    st.sampled_from(
        [[], [], *([("Condition", {test: {"aws:username": "b"}})] for test in ("StringEquals", "StringNotEquals"))]
    ),
)
POLICIES = st.lists(STATEMENTS, min_size=1, max_size=3).map(
    lambda statements: read("policy", json.dumps({"Version": "2012-10-17", "Statement": statements}))
)
PRINCIPALS = st.builds(
    Principal,
    st.tuples(POLICIES),
    boundary=st.none() | st.none() | POLICIES,
    session=st.just(()) | st.tuples(POLICIES),
    context=st.sampled_from([{}, {"aws:username": ["a"]}, {"aws:username": ["b"]}]),
    known_keys=st.just(("aws:username",)),
)
NEEDS = st.sampled_from([Need("s3:GetObject", f"{BUCKET}a"), Need("s3:GetObject"), Need("s3:New", is_named=False)])


@given(PRINCIPALS, NEEDS)
def test_the_short_way_allows_only_what_the_full_evaluation_surely_allows(principal, need):
    decision = decide(principal, need)
    is_sure = decision.outcome == "allowed" and not decision.doubts
    assert is_sure or not allows_in_any_context(principal, need)


def test_the_short_way_is_taken():
    assert find(st.tuples(PRINCIPALS, NEEDS), lambda case: allows_in_any_context(*case))


def test_many_wildcards_do_not_backtrack():
    assert not like("*a" * 2000 + "*b*", "a" * 100_000)


@needs_shared
def test_the_simulator_agrees_with_the_sample_decisions(emulator):
    iam = emulator.client("iam")
    for case in map(json.loads, (SHARED / "iam/decisions.jsonl").read_text().splitlines()):
        entries = [
            {"ContextKeyName": key, "ContextKeyValues": value if isinstance(value, list) else [value]}
            for key, value in case["context"].items()
        ]
        (result,) = iam.simulate_custom_policy(
            PolicyInputList=[json.dumps(case["policy"])],
            ActionNames=[case["action"]],
            ResourceArns=[case["resource"]],
            ContextEntries=entries,
            **{"PermissionsBoundaryPolicyInputList": [json.dumps(case["boundary"])]} if "boundary" in case else {},
        )["EvaluationResults"]
        assert result["EvalDecision"] == case["decision"], case
