"""What rewrites a template before it is read: AWS::Include, and Fn::ForEach of AWS::LanguageExtensions."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from pcs_emulator.cloudformation.errors import FailsLater, ValidationError, format_error
from pcs_emulator.cloudformation.language import decode
from pcs_emulator.cloudformation.language.intrinsics import Evaluator, NotYetKnown, function_of, unsupported

LANGUAGE_EXTENSIONS = "AWS::LanguageExtensions"
SERVERLESS = "AWS::Serverless-2016-10-31"
KNOWN = (LANGUAGE_EXTENSIONS, SERVERLESS, "AWS::SecretsManager-2020-07-23", "AWS::SecretsManager-2024-09-16")
INCLUDE = "AWS::Include"
_EXTENSION_FUNCTIONS = ("Fn::Length", "Fn::ToJsonString")


def _failed(complaint: str, hint: str) -> FailsLater:
    return FailsLater(f"Transform {LANGUAGE_EXTENSIONS} failed with: {complaint}", hint)


class Expansion:
    def __init__(self, evaluator: Evaluator, read_url: Callable[[str], str], has_extensions: bool) -> None:
        self._evaluator = evaluator
        self._read_url = read_url
        self._has_extensions = has_extensions
        self._added_nodes = 0
        self._resources: Any = None

    def of_template(self, document: dict[str, Any], includes: list[Any]) -> dict[str, Any]:
        self._resources = document["Resources"]
        expanded: dict[str, Any] = self.expand(document)
        for include in includes:
            sections = self._include(include)
            if not isinstance(sections, dict):
                raise format_error(f"In the Transform section, {INCLUDE} must give a map of sections.")
            for name, entries in sections.items():
                both_are_maps = isinstance(entries, dict) and isinstance(expanded.get(name), dict)
                expanded[name] = expanded[name] | entries if both_are_maps else entries
        return expanded

    def expand(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.expand(item) for item in node]
        if not isinstance(node, dict):
            return node
        expanded: dict[str, Any] = {}
        for key, value in node.items():
            is_loop = key.startswith("Fn::ForEach::")
            if (is_loop or key in _EXTENSION_FUNCTIONS) and not self._has_extensions:
                hint = f"{key:.200} needs the transform {LANGUAGE_EXTENSIONS}."
                if node is self._resources:
                    raise format_error(f"[/Resources/{key:.300}] resource definition is malformed", hint)
                raise unsupported(key, hint)
            if is_loop:
                fragments = self._loop(key, value)
            elif key == "Fn::Transform":
                fragments = [self._include(value)]
                if len(node) == 1:
                    return fragments[0]
            else:
                fragments = [{key: self.expand(value)}]
            for fragment in fragments:
                if not isinstance(fragment, dict) or fragment.keys() & expanded.keys():
                    hint = f"{key:.200} must give a map whose keys are not there already."
                    if self._has_extensions:
                        raise _failed("Duplicate key when merging keys", hint)
                    raise format_error(hint)
                expanded |= fragment
        return self._folded(expanded) if expanded.keys() & _EXTENSION_FUNCTIONS else expanded

    def _folded(self, call: dict[str, Any]) -> Any:
        """The function's value, if it needs no resource."""
        try:
            return self._evaluator.value(call)
        except (NotYetKnown, ValidationError):
            return call

    def _loop(self, name: str, argument: Any) -> list[Any]:
        match argument:
            case [str() as variable, collection, dict() as body]:
                items = self._evaluator.value(collection)
                if isinstance(items, list):
                    self._grow(decode.measure(body) * len(items))
                    return [self.expand(self._with_variable(body, variable, decode.text(item))) for item in items]
        raise _failed("Fn::ForEach layout is incorrect", f"{name:.200} takes [identifier, list, map].")

    def _include(self, argument: Any) -> Any:
        match self._evaluator.value(argument):
            case {"Name": "AWS::Include", "Parameters": {"Location": str() as location}}:
                included = decode.decode(self._evaluator.budget.pay_for(self._read_url(location)))
                self._grow(decode.measure(included))
                return included
        raise format_error("Fn::Transform takes AWS::Include with a Location. The emulator runs no macros.")

    def _grow(self, nodes: int) -> None:
        self._added_nodes += nodes
        if self._added_nodes > decode.MAX_NODES:
            raise format_error(f"Loops and includes add more than {decode.MAX_NODES} nodes to the template.")

    def _with_variable(self, node: Any, variable: str, value: str) -> Any:
        if isinstance(node, str):
            length = node.count(f"{{{variable}}}") * len(value)
            if length > decode.MAX_TEMPLATE_BYTES:
                raise format_error(f"Fn::ForEach would put {length} characters into one string.")
            self._evaluator.budget.spend(len(node) + length)
            node = node.replace(f"${{{variable}}}", value)
            # Counted again, since the value may itself hold the variable.
            if count := node.count(f"&{{{variable}}}"):
                self._evaluator.budget.spend(count * len(value))
                node = node.replace(f"&{{{variable}}}", re.sub("[^A-Za-z0-9]", "", value))
            return node
        if isinstance(node, list):
            return [self._with_variable(item, variable, value) for item in node]
        if function_of(node) == ("Ref", variable):
            return value
        if isinstance(node, dict):
            replaced = partial(self._with_variable, variable=variable, value=value)
            return {replaced(key): replaced(part) for key, part in node.items()}
        return node
