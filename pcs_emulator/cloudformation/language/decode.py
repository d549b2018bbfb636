"""From JSON or YAML text to plain data, within limits."""

import json
import math
import re
from collections.abc import Callable, Iterator
from typing import Any

import yaml

from pcs_emulator.cloudformation.errors import format_error

MAX_TEMPLATE_BYTES = 1_000_000
MAX_DEPTH = 100
MAX_NODES = 200_000  # Counted with every YAML alias and Fn::ForEach expanded.


class _Loader(yaml.CSafeLoader):
    pass


def text(value: Any) -> str:
    """A scalar as CloudFormation passes it on."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def number(value: Any) -> float:
    try:
        return float(text(value))
    except ValueError:
        return math.nan


def _scalar_text(loader: _Loader, node: yaml.Node) -> Any:
    return loader.construct_scalar(node)  # type: ignore[arg-type]


def _integer(loader: _Loader, node: yaml.Node) -> Any:
    digits = _scalar_text(loader, node)
    return int(digits) if re.fullmatch(r"0|-?[1-9][0-9]{0,18}", digits) else digits


def _mapping(loader: _Loader, node: yaml.Node) -> Any:
    return {text(key): value for key, value in loader.construct_mapping(node, deep=True).items()}  # type: ignore[arg-type]


def _short_tag(loader: _Loader, tag: str, node: yaml.Node) -> Any:
    if isinstance(node, yaml.SequenceNode):
        argument = loader.construct_sequence(node, deep=True)
    else:
        argument = _mapping(loader, node) if isinstance(node, yaml.MappingNode) else _scalar_text(loader, node)
    return {tag if tag in ("Ref", "Condition") else f"Fn::{tag}": argument}


# YAML would turn 25.10 into 25.1, 2012-10-17 into a date, and an account id with a leading zero into octal.
for _kind in ("float", "timestamp", "value", "binary", "set", "omap", "pairs"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_kind}", _scalar_text)
_Loader.add_constructor("tag:yaml.org,2002:int", _integer)
_Loader.add_constructor("tag:yaml.org,2002:map", _mapping)
_Loader.add_multi_constructor("!", _short_tag)


def file_text(content: bytes, name: str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise format_error(f"{name} is not UTF-8 (byte {error.start}). Save it as UTF-8.") from None


def decode(source: str) -> Any:
    source = source.removeprefix("\ufeff")
    if len(source.encode(errors="replace")) > MAX_TEMPLATE_BYTES:
        raise format_error(f"A template may not exceed {MAX_TEMPLATE_BYTES} bytes.")
    is_json = source.lstrip().startswith("{") and source.rstrip().endswith("}")  # As AWS tells them apart.
    try:
        if is_json:
            document = json.loads(source, parse_float=str, parse_constant=str)
        else:
            _check_events(source)
            document = yaml.load(source, _Loader)
    except RecursionError:
        raise _too_deep() from None
    except (ValueError, KeyError, yaml.YAMLError) as error:
        detail = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        language = "JSON" if is_json else "YAML"
        raise format_error(f"{language} not well-formed.{_position(source, error)}", detail[:300]) from None
    measure(document)
    return document


def _position(source: str, error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        index = error.pos
    elif isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        index = error.problem_mark.index
    else:
        return ""
    *lines, last = source[:index].split("\n")
    return f" (line {len(lines) + 1}, column {len(last) + 1})"


def all_text(value: Any) -> Any:
    """With every scalar as a string, as custom resources get it and as CloudFormation compares it."""
    if isinstance(value, dict):
        return {key: all_text(part) for key, part in value.items() if part is not None}
    return [all_text(item) for item in value] if isinstance(value, list) else text(value)


def _check_events(source: str) -> None:
    """libyaml recurses and expands merge keys without limit, so the events are counted before anything is built."""
    open_nodes: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    count = 0
    for event in yaml.parse(source, _Loader):
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, count))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_nodes.pop()
            sizes[anchor] = count - start
        _check_size(count, len(open_nodes))


def measure(document: Any) -> int:
    """The number of nodes, if that, the depth and the amount of text are within the limits."""
    count = 0
    characters = 0
    level = [document]
    for depth in range(MAX_DEPTH + 2):
        count += len(level)
        _check_size(count, depth)
        strings = [node for node in level if isinstance(node, str)]
        characters += sum(map(len, strings))
        if characters > 10 * MAX_TEMPLATE_BYTES:
            raise format_error(f"The template expands to more than {10 * MAX_TEMPLATE_BYTES} characters.")
        if re.search("[\ud800-\udfff]", "".join(strings)):
            raise format_error("The template has a lone surrogate, which is not text.")
        level = [child for node in level for child in children(node)]
        if not level:
            break
    return count


def children(node: Any) -> list[Any]:
    """A list's items, or a map's keys and values."""
    if isinstance(node, dict):
        return [*node, *node.values()]
    return node if isinstance(node, list) else []


def nodes(value: Any) -> Iterator[Any]:
    """The value and all that it holds, keys too. A map's values come in their order."""
    waiting = [value]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += reversed(children(node))


def with_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    """A copy with each scalar changed. Keys stay."""
    if isinstance(value, dict):
        return {key: with_leaves(part, change) for key, part in value.items()}
    if isinstance(value, list):
        return [with_leaves(item, change) for item in value]
    return change(value)


def _check_size(count: int, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise _too_deep()
    if count > MAX_NODES:
        raise format_error(f"The template has more than {MAX_NODES} nodes once aliases and loops are expanded.")


def _too_deep() -> Exception:
    return format_error(f"The template is nested more than {MAX_DEPTH} levels deep.")
