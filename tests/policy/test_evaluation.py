"""IAM's evaluation of policies."""

import json

from pcs_emulator.policy.patterns import like
from tests.support import SHARED, needs_shared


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
