"""Stack policies: which resources an update may modify, replace or delete."""

from fnmatch import fnmatchcase
from typing import Any

from pydantic_core import from_json

from pcs_emulator.cloudformation.errors import ResourceError, ValidationError
from pcs_emulator.cloudformation.language.schemas import at
from pcs_emulator.cloudformation.records import StackResource

_ACTIONS = ("Update:Modify", "Update:Replace", "Update:Delete", "Update:*")


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def statements(text: str) -> list[dict[str, Any]]:
    try:
        found = _listed(at(from_json(text), ["Statement"]))
    except ValueError:
        found = [None]
    for statement in found:
        is_valid = (
            at(statement, ["Effect"]) in ("Allow", "Deny")
            and statement.get("Principal") == "*"
            and all(action in _ACTIONS for action in _listed(statement.get("Action", statement.get("NotAction"))))
            and statement.keys() & {"Resource", "NotResource", "Condition"}
        )
        if not is_valid:
            hint = f'Each Statement needs an Effect, the Principal "*", a StackResource, and an Action from {_ACTIONS}.'
            raise ValidationError("Error validating stack policy: Invalid stack policy", hint)
    return found


def check(policy: str | None, action: str, resource: StackResource) -> None:
    """With a policy, whatever no statement allows is denied."""
    if not policy:
        return
    name = f"LogicalResourceId/{resource.logical_id}"
    effects = {n: s["Effect"] for n, s in enumerate(statements(policy)) if _applies(s, action, name, resource.type)}
    for number in (number for number, effect in effects.items() if effect == "Deny"):
        raise ResourceError(
            f"Action denied by stack policy: Statement [#{number}] does not allow [{action}] for resource [{name}];"
        )
    if not effects:
        raise ResourceError(
            f"Action not allowed by stack policy: no statement allows [{action}] for resource [{name}];"
        )


def _applies(statement: dict[str, Any], action: str, name: str, type_name: str) -> bool:
    def matches(value: str, patterns: Any) -> bool:
        return any(fnmatchcase(value, str(pattern)) for pattern in _listed(patterns))

    def covers(member: str, value: str) -> bool:
        return matches(value, statement.get(member, "*")) and not matches(value, statement.get(f"Not{member}", []))

    types = [at(statement, ["Condition", operator, "ResourceType"]) for operator in ("StringEquals", "StringLike")]
    return covers("Action", action) and covers("Resource", name) and all(matches(type_name, t) for t in types if t)
