"""What rewrites a template before it is read: AWS::Include, and Fn::ForEach of AWS::LanguageExtensions."""

import re
from collections.abc import Callable
from typing import Any

from pcs_emulator.cloudformation.errors import format_error
from pcs_emulator.cloudformation.language import decode
from pcs_emulator.cloudformation.language.intrinsics import Evaluator, function_of

LANGUAGE_EXTENSIONS = "AWS::LanguageExtensions"
SERVERLESS = "AWS::Serverless-2016-10-31"
KNOWN = (LANGUAGE_EXTENSIONS, SERVERLESS, "AWS::SecretsManager-2020-07-23", "AWS::SecretsManager-2024-09-16")
_EXTENSION_FUNCTIONS = ("Fn::ForEach::", "Fn::Length", "Fn::ToJsonString")


class Expansion:
    def __init__(self, evaluator: Evaluator, read_url: Callable[[str], str], has_extensions: bool) -> None:
        self._evaluator = evaluator
        self._read_url = read_url
        self._has_extensions = has_extensions
        self._added_nodes = 0

    def expand(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.expand(item) for item in node]
        if not isinstance(node, dict):
            return node
        expanded: dict[str, Any] = {}
        for key, value in node.items():
            if key.startswith(_EXTENSION_FUNCTIONS) and not self._has_extensions:
                raise format_error(f"{key} needs the transform {LANGUAGE_EXTENSIONS}.")
            if key.startswith("Fn::ForEach::"):
                fragments = self._loop(key, value)
            elif key == "Fn::Transform":
                fragments = [self._include(value)]
                if len(node) == 1:
                    return fragments[0]
            else:
                fragments = [{key: self.expand(value)}]
            for fragment in fragments:
                if not isinstance(fragment, dict) or fragment.keys() & expanded.keys():
                    raise format_error(f"{key} must give a map whose keys are not there already.")
                expanded |= fragment
        return expanded

    def _loop(self, name: str, argument: Any) -> list[Any]:
        match argument:
            case [str() as variable, collection, dict() as body] if isinstance(
                items := self._evaluator.value(collection), list
            ):
                self._grow(decode.measure(body) * len(items))
                return [self.expand(self._with_variable(body, variable, decode.text(item))) for item in items]
        raise format_error(f"{name} takes [identifier, list, map].")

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
            if (length := node.count(f"{{{variable}}}") * len(value)) > decode.MAX_TEMPLATE_BYTES:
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
            return {
                self._with_variable(k, variable, value): self._with_variable(v, variable, value)
                for k, v in node.items()
            }
        return node
