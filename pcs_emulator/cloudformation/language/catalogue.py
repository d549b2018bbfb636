"""What cfn-lint knows of the resource types. It is read as files: importing the package would load SymPy."""

import ast
import functools
import json
from typing import Any

from pcs_emulator.kernel.packages import package_file

_INDEXES = ("us-east-1", "sam")  # That region has every type that matters here, and the others' schemas hardly differ.


@functools.cache
def files_by_type() -> dict[str, str]:
    return {name: file for index in _INDEXES for name, file in _read(f"providers/{index}").items()}


def document(type_name: str) -> dict[str, Any]:
    return _read(f"resources/{files_by_type()[type_name]}")


def types_that_give_every_property() -> list[str]:
    """To Fn::GetAtt."""
    return list(_table_of_attributes("_all_property_types"))


def further_attributes(type_name: str) -> list[str]:
    """Those that Fn::GetAtt gives although they are not read-only."""
    return list(_table_of_attributes("_exceptions").get(type_name, ()))


def _read(name: str) -> dict[str, Any]:
    return dict(json.loads(package_file("cfnlint", f"data/schemas/{name}.json").read_bytes()))


@functools.cache
def _table_of_attributes(name: str) -> Any:
    """The schemas lack these facts, which cfn-lint keeps as literals in its source."""
    source = ast.parse(package_file("cfnlint", "schema/_getatts.py").read_bytes())
    assignments = (statement for statement in source.body if isinstance(statement, ast.Assign))
    values = {ast.unparse(assignment.targets[0]): assignment.value for assignment in assignments}
    return ast.literal_eval(values[name])
