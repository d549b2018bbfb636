"""`python -m contract.generate` writes pcs_emulator/api/models.py from the recorded facts."""

import json
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from botocore import xform_name
from pydantic.alias_generators import to_camel

from contract import facts

TARGET = Path(__file__).parents[1] / "pcs_emulator/api/models.py"
HEADER = '''"""Requests and replies of botocore {version}'s PCS model. Written by `python -m contract.generate`."""

from typing import Annotated, Literal

from pydantic import Field

from pcs_emulator.api.shape import Limits, Shape
'''
INT32 = {"min": -(2**31), "max": 2**31 - 1}
# The member's description allows 0 although its constraint does not.
CORRECTIONS = {"MaxResults": {"min": 0}}

Shapes = dict[str, dict[str, Any]]


def _parts(shape: dict[str, Any]) -> list[str]:
    parts = [*shape.get("members", {}).values(), *(shape[key] for key in ("member", "key", "value") if key in shape)]
    return [part["shape"] for part in parts]


def _annotation(shapes: Shapes, name: str) -> str:
    shape = shapes[name] | CORRECTIONS.get(name, {})
    kind = shape["type"]
    if kind == "structure" or "enum" in shape:
        return name
    inner = ", ".join(_annotation(shapes, part) for part in _parts(shape))
    base = {"string": "str", "timestamp": "str", "integer": "int", "list": f"list[{inner}]", "map": f"dict[{inner}]"}
    if kind == "integer":
        shape = INT32 | shape
    limits = ", ".join(f"{key}={json.dumps(shape[key])}" for key in ("min", "max", "pattern") if key in shape)
    return f"Annotated[{base[kind]}, Limits({limits})]" if limits else base[kind]


def _field(shapes: Shapes, member: str, shape_name: str, required: bool) -> str:
    name = xform_name(member)
    line = f"    {name}: {_annotation(shapes, shape_name)}" + ("" if required else " | None")
    if to_camel(name) == member:
        return line if required else f"{line} = None"
    default = "" if required else "default=None, "
    return f'{line} = Field({default}validation_alias="{member}", serialization_alias="{member}")'


def source() -> str:
    model = facts.recorded()
    shapes: Shapes = model["shapes"]
    enums = [f"{name} = Literal{json.dumps(shape['enum'])}" for name, shape in shapes.items() if "enum" in shape]
    blocks = [HEADER.format(version=model["botocore"]) + "\n" + "\n".join(enums)]
    for name in TopologicalSorter({name: _parts(shape) for name, shape in shapes.items()}).static_order():
        shape = shapes[name]
        if shape["type"] == "structure" and "Exception" not in name:
            required = shape.get("required", [])
            fields = [_field(shapes, key, part["shape"], key in required) for key, part in shape["members"].items()]
            blocks.append("\n".join([f"class {name}(Shape):", *(fields or ["    pass"])]))
    return "\n\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    TARGET.write_text(source(), encoding="utf-8")
