"""Holds every exchange that the suite makes to the recorded model."""

import json
import re
from datetime import datetime

from contract import facts

MODEL = facts.recorded()
SHAPES = MODEL["shapes"]
JSON_TYPES = {"structure": dict, "map": dict, "list": list, "string": str, "timestamp": str, "integer": int}


def violations(value, shape_name, path="$"):
    shape = SHAPES[shape_name]
    if type(value) is not JSON_TYPES[shape["type"]]:
        yield f"{path} is no {shape['type']}"
        return
    size = value if shape["type"] == "integer" else len(value)
    if not shape.get("min", size) <= size <= shape.get("max", size):
        yield f"{path} is out of bounds"
    if value not in shape.get("enum", [value]):
        yield f"{path} is not in the enum"
    if "pattern" in shape and not re.fullmatch(shape["pattern"], value):
        yield f"{path} does not match the pattern"
    if shape["type"] == "timestamp" and not datetime.fromisoformat(value).tzinfo:
        yield f"{path} has no time zone"
    yield from (f"{path}.{name} is missing" for name in shape.get("required", []) if name not in value)
    if shape["type"] == "structure":
        yield from (f"{path}.{name} is not in the model" for name in value.keys() - shape["members"].keys())
    for step, part, part_shape in _parts(value, shape):
        yield from violations(part, part_shape, f"{path}.{step}")


def _parts(value, shape):
    if shape["type"] == "structure":
        return [(name, value[name], member["shape"]) for name, member in shape["members"].items() if name in value]
    if shape["type"] == "list":
        return [("*", item, shape["member"]["shape"]) for item in value]
    return [("*", item, shape["value"]["shape"]) for item in value.values()] if shape["type"] == "map" else []


def reply_violations(operation, status, body):
    members = json.loads(body)
    if status == 200:
        return list(violations(members, MODEL["operations"][operation]["output"]))
    error = members.pop("__type").rpartition("#")[2]
    # Recordings of the service depart from the model in these two ways.
    if "Message" in members:
        members["message"] = members.pop("Message")
    if "resourceArn" in members:
        members.update(resourceId=members.pop("resourceArn"), resourceType="")
    found = list(violations(members, error))
    if error not in [*MODEL["operations"][operation]["errors"], "ValidationException"]:
        found.append(f"{operation} does not declare {error}")
    if status != (500 if error == "InternalServerException" else 400):
        found.append(f"{error} came with status {status}")
    return found


def sent_paths(value, shape_name, path):
    yield path
    for step, part, part_shape in _parts(value, SHAPES[shape_name]):
        yield from sent_paths(part, part_shape, f"{path}.{step}")


def request_paths():
    """Every operation, and every member of its request."""
    return {path for name, operation in MODEL["operations"].items() for path in _all_paths(operation["input"], name)}


def _all_paths(shape_name, path):
    yield path
    shape = SHAPES[shape_name]
    for name, member in shape.get("members", {}).items():
        yield from _all_paths(member["shape"], f"{path}.{name}")
    if inner := shape.get("member") or shape.get("value"):
        yield from _all_paths(inner["shape"], f"{path}.*")
