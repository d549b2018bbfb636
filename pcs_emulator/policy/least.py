"""The least policy: what calls have needed, with generated ids as wildcards."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from pcs_emulator.policy.needs import UNKNOWN_OPERATION, Need

Grant = tuple[str, str]  # An action and a resource.
_PCS_ID = re.compile(r"(?:(?<=:cluster)|(?<=/computenodegroup)|(?<=/queue))/[^/]+")
_GENERATED_PART = re.compile(r"-(?:[A-Z0-9]{12}|[0-9a-f]{8}|[0-9]+|pcs_[0-9a-z]+)\b")
_NAMED_BY_A_STACK = re.compile(r".*-[A-Z0-9]{12}")
_CUT_SUFFIX = re.compile(r"-[A-Z0-9]{1,12}\b")  # Such a name may hold only the start of a nested stack's.


def grant_for(need: Need) -> Grant:
    resource = need.resource or "*"
    if need.action.startswith("pcs:"):
        return need.action, _PCS_ID.sub("/*", resource)
    if need.action.startswith(("iam:", "sts:")):
        if _NAMED_BY_A_STACK.fullmatch(resource):
            resource = _CUT_SUFFIX.sub("-*", resource)
        return need.action, _GENERATED_PART.sub("-*", resource)
    return need.action, "*"  # Their names and ids are generated in too many ways to serve the next run.


def document(grants: Iterable[Grant]) -> dict[str, Any]:
    resources: defaultdict[str, set[str]] = defaultdict(set)
    for action, resource in grants:
        if not action.endswith(UNKNOWN_OPERATION):
            resources[action].add(resource)
    actions: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for action, named in sorted(resources.items()):
        covered = ("*",) if "*" in named else tuple(sorted(named))
        actions[covered].append(action)
    statements = [
        {"Effect": "Allow", "Action": listed, "Resource": list(named)} for named, listed in sorted(actions.items())
    ]
    return {"Version": "2012-10-17", "Statement": statements}
