"""Stack policies: which resources an update may modify, replace or delete."""

from fnmatch import fnmatchcase
from typing import Any

from pydantic_core import from_json

from pcs_emulator.cloudformation.errors import ResourceError, ValidationError
from pcs_emulator.cloudformation.language.schemas import at
from pcs_emulator.cloudformation.records import StackResource
from pcs_emulator.kernel.values import as_list

_ACTIONS = ("Update:Modify", "Update:Replace", "Update:Delete", "Update:*")


def statements(text: str) -> list[dict[str, Any]]:
    try:
        found = as_list(at(from_json(text), ["Statement"]))
    except ValueError:
        found = [None]
    for statement in found:
        if not _is_valid(statement):
            hint = f'Each Statement needs an Effect, the Principal "*", a StackResource, and an Action from {_ACTIONS}.'
            raise ValidationError("Error validating stack policy: Invalid stack policy", hint)
    return found


def _is_valid(statement: Any) -> bool:
    if at(statement, ["Effect"]) not in ("Allow", "Deny") or statement.get("Principal") != "*":
        return False
    actions = as_list(statement.get("Action", statement.get("NotAction")))
    has_target = bool(statement.keys() & {"Resource", "NotResource", "Condition"})
    return has_target and all(action in _ACTIONS for action in actions)


def check(policy: str, action: str, resource: StackResource) -> None:
    """Whatever no statement allows is denied."""
    name = f"LogicalResourceId/{resource.logical_id}"
    asked = f"[{action}] for resource [{name}];"
    is_allowed = False
    for number, statement in enumerate(statements(policy)):
        if _applies(statement, action, name, resource.type):
            if statement["Effect"] == "Deny":
                raise ResourceError(f"Action denied by stack policy: Statement [#{number}] does not allow {asked}")
            is_allowed = True
    if not is_allowed:
        raise ResourceError(f"Action not allowed by stack policy: no statement allows {asked}")


def _applies(statement: dict[str, Any], action: str, name: str, type_name: str) -> bool:
    def matches(value: str, patterns: Any) -> bool:
        return any(fnmatchcase(value, str(pattern)) for pattern in as_list(patterns))

    def covers(member: str, value: str) -> bool:
        return matches(value, statement.get(member, "*")) and not matches(value, statement.get(f"Not{member}", []))

    types = [at(statement, ["Condition", operator, "ResourceType"]) for operator in ("StringEquals", "StringLike")]
    has_type = all(matches(type_name, patterns) for patterns in types if patterns)
    return has_type and covers("Action", action) and covers("Resource", name)
