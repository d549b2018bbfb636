"""From a request body to a typed request, or to AWS's refusal of it."""

from typing import TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from pcs_emulator.api.errors import ValidationException
from pcs_emulator.api.shape import Shape

MAX_REPORTED_VIOLATIONS = 50
_JSON_TYPES = {"string_type": "a string", "int_type": "an integer", "list_type": "a list"}

S = TypeVar("S", bound=Shape)


def parse(shape: type[S], body: bytes) -> S:
    try:
        return shape.model_validate_json(body or b"{}", by_alias=True, by_name=False)
    except ValidationError as error:
        details = error.errors(include_url=False)[:MAX_REPORTED_VIOLATIONS]
    if not details[0]["loc"]:
        raise ValidationException(f"The request body is not a JSON object. {details[0]['msg']}", "cannotParse")
    violations = [(_path(detail), constraint) for detail in details for constraint in _constraints(detail)]
    sentences = "; ".join(f"Value at '{path}' failed to satisfy constraint: {text}" for path, text in violations)
    raise ValidationException(
        f"{len(violations)} validation error(s) detected: {sentences}",
        "fieldValidationFailed",
        fieldList=[{"name": path, "message": text} for path, text in violations],
    )


def _path(detail: ErrorDetails) -> str:
    steps = detail["loc"][:-2] if detail["loc"][-1] == "[key]" else detail["loc"]
    return ".".join(f"{step + 1}.member" if isinstance(step, int) else step[:128] for step in steps)


def _constraints(detail: ErrorDetails) -> list[str]:
    if detail["type"] == "limits":
        return list(detail["ctx"]["broken"])
    if detail["type"] == "missing" or detail["input"] is None:
        return ["Member must not be null"]
    if detail["type"] == "literal_error":
        choices = detail["ctx"]["expected"].replace(" or ", ", ").replace("'", "")
        return [f"Member must satisfy enum value set: [{choices}]"]
    return [f"Member must be {_JSON_TYPES.get(detail['type'], 'an object')}"]
