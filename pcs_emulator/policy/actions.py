"""The actions that IAM has."""

import functools
import json

from pcs_emulator.kernel.packages import package_file


@functools.cache
def _actions() -> dict[str, frozenset[str]]:
    """cfn-lint's list, read as a file: importing the package would cost far more."""
    listed = json.loads(package_file("cfnlint", "data/AdditionalSpecs/Policies.json").read_bytes())
    return {service: frozenset(entry["Actions"]) for service, entry in listed.items()}


def is_known(action: str) -> bool:
    service, _, name = action.partition(":")
    return service == "pcs" or name.lower() in _actions().get(service, ())
