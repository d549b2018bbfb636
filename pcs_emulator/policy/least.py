"""The least policy: what calls have needed, with generated ids as wildcards."""

import functools
import json
import re
from collections import defaultdict
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pcs_emulator.policy.evaluation import Need

Grant = tuple[str, str]  # An action and a resource.
_PCS_ID = re.compile(r"(?:(?<=:cluster)|(?<=/computenodegroup)|(?<=/queue))/[^/]+")
_GENERATED_NAME = re.compile(r"-(?:[A-Z0-9]{12}|[0-9a-f]{8}|[0-9]+)\b")


@functools.cache
def _actions() -> dict[str, frozenset[str]]:
    """cfn-lint's list, read as a file: importing the package would cost far more."""
    package = find_spec("cfnlint")
    assert package and package.origin
    listed = json.loads((Path(package.origin).parent / "data/AdditionalSpecs/Policies.json").read_bytes())
    return {service: frozenset(entry["Actions"]) for service, entry in listed.items()}


def is_known(action: str) -> bool:
    service, _, name = action.partition(":")
    return service == "pcs" or name.lower() in _actions().get(service, ())


def grant_for(need: Need) -> Grant:
    resource = need.resource or "*"
    if need.action.startswith("pcs:"):
        return need.action, _PCS_ID.sub("/*", resource)
    return need.action, _GENERATED_NAME.sub("-*", resource)


def document(grants: Iterable[Grant]) -> dict[str, Any]:
    resources: defaultdict[str, set[str]] = defaultdict(set)
    for action, resource in grants:
        if is_known(action):
            resources[action].add(resource)
    actions: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for action, named in sorted(resources.items()):
        covered = ("*",) if "*" in named else tuple(sorted(named))
        actions[covered].append(action)
    statements = [
        {"Effect": "Allow", "Action": listed, "Resource": list(named)} for named, listed in sorted(actions.items())
    ]
    return {"Version": "2012-10-17", "Statement": statements}
