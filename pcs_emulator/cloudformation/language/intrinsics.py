"""Intrinsic functions, conditions and dynamic references."""

import base64
import ipaddress
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, Protocol

from pcs_emulator.cloudformation.errors import ResourceError, ValidationError
from pcs_emulator.cloudformation.language.budget import NODE_COST, Budget
from pcs_emulator.cloudformation.language.decode import nodes, text, with_leaves
from pcs_emulator.cloudformation.language.made_up import MARK, is_made_up
from pcs_emulator.kernel.values import as_list

MAX_TEXT = 1_000_000
_LOOKUP_COST = 20_000  # A call to another service takes as long as that much text does.
NO_VALUE = object()
SUB_VARIABLE = re.compile(r"\$\{([^{}]*)\}")
DYNAMIC_REFERENCE = re.compile(r"\{\{resolve:(ssm-secure|ssm|secretsmanager):([^{}]+)\}\}")

# How each function is written, for the message when it is not.
USAGE = {
    "Ref": "a name",
    "Fn::And": "a list of 2 to 10 conditions",
    "Fn::Base64": "a string",
    "Fn::Cidr": "[block, count from 1 to 256, host bits that fit the block]",
    "Fn::Contains": "[list, string]",
    "Fn::EachMemberEquals": "[list, string]",
    "Fn::EachMemberIn": "[list, list]",
    "Fn::Equals": "a list of two values",
    "Fn::FindInMap": "[map, key, key] and perhaps a DefaultValue",
    "Fn::GetAtt": "[resource, attribute]",
    "Fn::GetAZs": "a region or an empty string",
    "Fn::GetStackOutput": "a map of StackName, OutputName and perhaps Region and RoleArn",
    "Fn::If": "[condition, value, value]",
    "Fn::ImportValue": "an export's name",
    "Fn::Join": "[delimiter, list of strings]",
    "Fn::Length": "a list",
    "Fn::Not": "a list of one condition",
    "Fn::Or": "a list of 2 to 10 conditions",
    "Fn::RefAll": "a parameter type",
    "Fn::Select": "[index, list]",
    "Fn::Split": "[delimiter, string]",
    "Fn::Sub": "a string, or [string, map], whose variables are strings",
    "Fn::ToJsonString": "a map or a list",
    "Fn::ValueOf": "[parameter, attribute]",
    "Fn::ValueOfAll": "[parameter type, attribute]",
}
_AWS_WORDS = {
    "Fn::Join": "every Fn::Join object requires two parameters, (1) a string delimiter and (2) a list of strings to be "
    "joined or a function that returns a list of strings (such as Fn::GetAZs) to be joined.",
    "Fn::Split": "every Fn::Split object requires two parameters, (1) a string delimiter and (2) a string to be split "
    "or a function that returns a string to be split.",
    "Fn::GetAtt": (
        "every Fn::GetAtt object requires two non-empty parameters, the resource name and the resource attribute"
    ),
}
_AWS_FUNCTIONS = """Fn::GetStackOutput Fn::AccountIdFromAlias Fn::GetConstantAZs Fn::Base64 Fn::GetAtt Fn::GetAZs
    Fn::ImportValue Fn::Join Fn::Split Fn::FindInMap Fn::Select Ref Fn::Equals Fn::If Fn::Not Condition Fn::And Fn::Or
    Fn::Contains Fn::EachMemberEquals Fn::EachMemberIn Fn::ValueOf Fn::ValueOfAll Fn::RefAll Fn::Sub
    Fn::Cidr""".split()  # noqa: SIM905


class Environment(Protocol):
    """What a template can refer to beyond its own text."""

    def ref(self, logical_id: str) -> Any: ...

    def attribute(self, logical_id: str, name: str) -> Any: ...

    def import_value(self, name: str) -> str: ...

    def stack_output(self, stack_name: str, output_name: str, region: str | None, role_arn: str | None) -> str: ...

    def zones(self, region: str) -> list[str]: ...

    def dynamic_reference(self, service: str, key: str) -> str: ...

    def describe(self, parameter_type: str, attribute: str | None, ids: list[str] | None = None) -> list[str]: ...


def function_of(node: Any) -> tuple[str, Any] | None:
    if isinstance(node, dict) and len(node) == 1:
        ((name, argument),) = node.items()
        if name == "Ref" or name.startswith("Fn::"):
            return name, argument
    return None


def misuse(name: str) -> ValidationError:
    if name in USAGE:
        usage = f"{name} takes {USAGE[name]}."
        return ValidationError(f"Template error: {_AWS_WORDS.get(name, usage)}", usage if name in _AWS_WORDS else "")
    if name in _AWS_FUNCTIONS:
        return ValidationError(f"Template error: the emulator does not implement {name}.")
    return unsupported(name)


def unsupported(name: str, hint: str = "") -> ValidationError:
    known = ", ".join(_AWS_FUNCTIONS)
    return ValidationError(
        f"Template Error: Encountered unsupported function: {name:.200} Supported functions are: [{known}]", hint
    )


class NotYetKnown(Exception):
    """A value that only the operation itself can tell."""

    def __init__(self, cause: str | None = None, is_sure_to_change: bool = False) -> None:
        super().__init__("{{changeSet:KNOWN_AFTER_APPLY}}")
        self.cause = cause
        self.is_sure_to_change = is_sure_to_change


class NoEnvironment:
    """For finding out what a template says by itself."""

    def _unknown(self, *arguments: Any, **options: Any) -> Any:
        raise NotYetKnown

    ref = _unknown
    attribute = _unknown
    import_value = _unknown
    stack_output = _unknown
    zones = _unknown
    dynamic_reference = _unknown
    describe = _unknown


class Evaluator:
    def __init__(
        self,
        document: dict[str, Any],
        parameters: dict[str, Any],
        environment: Environment,
        budget: Budget,
        conditions: dict[str, bool] | None = None,
    ) -> None:
        """`parameters` include the pseudo parameters. `conditions` are those that are known already."""
        self._document = document
        self._parameters = parameters
        self._environment = environment
        self.budget = budget
        self.reads_secrets = True  # Otherwise their references stay as written, which is what updates compare.
        self.has_read_secrets = False
        self.conditions = {} if conditions is None else conditions

    def value(self, node: Any) -> Any:
        if call := function_of(node):
            result = self._call(*call)
            if isinstance(result, str):
                _check_length(len(result))
            return result
        if isinstance(node, dict):
            values = {key: self.value(part) for key, part in node.items()}
            return {key: value for key, value in values.items() if value is not NO_VALUE}
        if isinstance(node, list):
            return [value for value in map(self.value, node) if value is not NO_VALUE]
        return node

    def property(self, node: Any) -> Any:
        """A value for a resource, where dynamic references count too."""
        return with_leaves(self.value(node), self._with_dynamic_references)

    def known_part(self, node: Any) -> Any:
        """As `property`, with a NotYetKnown in the place of each function that has to wait."""
        match function_of(node):
            case "Fn::If", [condition, when_true, when_false]:
                return self.known_part(when_true if self.condition(condition) else when_false)
            case None if isinstance(node, dict):
                parts = ((key, self.known_part(part)) for key, part in node.items())
                return {key: value for key, value in parts if value is not NO_VALUE and value is not None}
            case None if isinstance(node, list):
                return [value for value in map(self.known_part, node) if value is not NO_VALUE]
        try:
            return self.property(node)
        except NotYetKnown as unknown:
            return unknown.with_traceback(None)
        except ResourceError:
            return NotYetKnown()  # It fails the resource, if it is still so by then.

    def condition(self, name: Any) -> bool:
        """Those that it rests on go first, from a list: a chain may be longer than Python's stack is deep."""
        declared = self._document["Conditions"]
        if not isinstance(name, str) or name not in declared:
            raise ValidationError(f"Template format error: Condition {name!s:.200} is not defined.")
        path = {} if name in self.conditions else {name: _conditions_in(declared[name])}
        while path:
            last = next(reversed(path))
            needed = next((other for other in path[last] if other in declared and other not in self.conditions), None)
            if needed in path:
                raise ValidationError(f"Template format error: Circular dependency in the condition {needed}.")
            if needed is None:
                self.conditions[last] = self.truth(declared[last])
                del path[last]
            else:
                path[needed] = _conditions_in(declared[needed])
        return self.conditions[name]

    def truth(self, node: Any) -> bool:
        match node:
            case {"Condition": name}:
                return self.condition(name)
        result = text(self.value(node))
        if result not in ("true", "false"):
            raise ValidationError(f"Template format error: A condition must be true or false, not {result:.200}.")
        return result == "true"

    def _call(self, name: str, argument: Any) -> Any:
        """The functions that do not simply evaluate all their arguments first."""
        match name, argument:
            case "Fn::If", [condition, when_true, when_false]:
                return self.value(when_true if self.condition(condition) else when_false)
            case "Fn::And" | "Fn::Or", [_, _, *more] if len(more) <= 8:
                truths = [self.truth(part) for part in argument]
                return all(truths) if name == "Fn::And" else any(truths)
            case "Fn::Not", [condition]:
                return not self.truth(condition)
            case "Fn::Sub", str():
                return self._substitute(argument, {})
            case "Fn::Sub", [pattern, dict() as variables]:
                return self._substitute(self.value(pattern), {key: self.value(part) for key, part in variables.items()})
            case "Fn::Equals", [left, right]:
                return text(self.value(left)) == text(self.value(right))
            case "Fn::Select", [index, list() as items]:  # The others may name things that do not exist.
                return self.value(_select(self.value(index), items))
            case "Fn::FindInMap", [_, _, _] | [_, _, _, {"DefaultValue": _}]:
                keys = [text(self.value(key)) for key in argument[:3]]
                return self.budget.pay_for(self._find_in_map(keys, default=argument[3:]))
        return self.budget.pay_for(self._apply(name, self.value(argument)))

    def _apply(self, name: str, argument: Any) -> Any:
        match name, argument:
            case "Ref", str():
                return self._parameters[argument] if argument in self._parameters else self._environment.ref(argument)
            case "Fn::GetAtt", str() if "." in argument:
                return self._environment.attribute(*argument.split(".", 1))
            case "Fn::GetAtt", [str() as logical_id, *path] if path:
                return self._environment.attribute(logical_id, ".".join(map(text, path)))
            case "Fn::Base64", str() | int():
                return base64.b64encode(self._with_dynamic_references(text(argument)).encode()).decode()
            case "Fn::Cidr", [str() as block, _, _] if is_made_up(block):
                return [block]
            case "Fn::Cidr", [str() as block, count, bits]:
                return _cidr(block, text(count), text(bits))
            case "Fn::GetAZs", str() | None:
                return self._environment.zones(argument or self._parameters["AWS::Region"])
            case "Fn::ImportValue", str():
                return self._environment.import_value(argument)
            case "Fn::GetStackOutput", {"StackName": str() as stack, "OutputName": str() as output, **rest}:
                if all(key in ("Region", "RoleArn") and isinstance(value, str) for key, value in rest.items()):
                    region = argument.get("Region")
                    return self._environment.stack_output(stack, output, region, argument.get("RoleArn"))
            case "Fn::Join", [str() as delimiter, list() as items] if all(map(_is_scalar, items)):
                return _joined(delimiter, map(text, items))
            case "Fn::Select", [index, list() as items]:
                return _select(index, items, beyond=next(filter(is_made_up, items), None))
            case "Fn::Split", [str() as delimiter, str() | int() as whole] if delimiter:
                return text(whole).split(delimiter)
            case "Fn::Length", list():
                return len(argument)
            case "Fn::ToJsonString", dict() | list():
                return json.dumps(argument, separators=(",", ":"))
        return self._apply_rule_function(name, argument)

    def _apply_rule_function(self, name: str, argument: Any) -> Any:
        if name in ("Fn::RefAll", "Fn::ValueOf", "Fn::ValueOfAll"):
            self.budget.spend(_LOOKUP_COST)
        match name, argument:
            case "Fn::Contains", [list() as items, item]:
                return text(item) in map(text, items)
            case "Fn::EachMemberEquals", [items, item]:
                return all(text(member) == text(item) for member in as_list(items))
            case "Fn::EachMemberIn", [items, list() as allowed]:
                return {*map(text, as_list(items))} <= {*map(text, allowed)}
            case "Fn::RefAll", str():
                return self._environment.describe(argument, None)
            case "Fn::ValueOfAll", [str() as parameter_type, str() as attribute]:
                return self._environment.describe(parameter_type, attribute)
            case "Fn::ValueOf", [str() as parameter, str() as attribute] if parameter in self._document["Parameters"]:
                given = self._parameters[parameter]
                item_type = self._document["Parameters"][parameter]["Type"].removeprefix("List<").rstrip(">")
                values = self._environment.describe(item_type, attribute, as_list(given))
                return values if isinstance(given, list) else "".join(values)
        raise misuse(name)

    def _find_in_map(self, keys: list[str], default: list[Any]) -> Any:
        found = self._document["Mappings"]
        for key in keys:
            if not (isinstance(found, dict) and key in found):
                if default:
                    return self.value(default[0]["DefaultValue"])
                raise ValidationError(f"Template error: Unable to get mapping for {'::'.join(keys)}")
            found = found[key]
        return found

    def _substitute(self, pattern: Any, variables: dict[str, Any]) -> str:
        def variable(name: str) -> str:
            if name.startswith("!"):
                return "${" + name[1:] + "}"
            name = name.strip()
            function = "Fn::GetAtt" if "." in name else "Ref"
            value = variables[name] if name in variables else self._apply(function, name)
            if value is NO_VALUE:
                return ""
            if not _is_scalar(value):
                raise ValidationError(
                    f"Template error: variable {name} in Fn::Sub expression does not resolve to a string"
                )
            return text(value)

        if not isinstance(pattern, str):
            raise misuse("Fn::Sub")
        parts = SUB_VARIABLE.split(pattern)
        self.budget.spend(NODE_COST * len(parts))
        texts = (variable(part) if index % 2 else part for index, part in enumerate(parts))  # Every other is a name.
        return self.budget.pay_for(_joined("", texts))

    def _with_dynamic_references(self, value: Any) -> Any:
        return DYNAMIC_REFERENCE.sub(self._resolve, value) if isinstance(value, str) else value

    def _resolve(self, match: re.Match[str]) -> str:
        if match[1] != "ssm":
            if not self.reads_secrets:
                return match[0]
            self.has_read_secrets = True
        if is_made_up(match[2]):
            return f"value-of-{MARK}"
        self.budget.spend(_LOOKUP_COST)
        return self.budget.pay_for(self._environment.dynamic_reference(*match.groups()))


def _conditions_in(condition: Any) -> Iterator[str]:
    for node in nodes(condition):
        match node:
            case {"Condition": str() as name} | {"Fn::If": [str() as name, *_]}:
                yield name


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for part in value:
            yield from leaves(part)
    else:
        yield value


def first_unknown(value: Any) -> NotYetKnown | None:
    unknowns = [leaf for leaf in leaves(value) if isinstance(leaf, NotYetKnown)]
    return max(unknowns, key=lambda unknown: unknown.is_sure_to_change, default=None)


def _is_scalar(value: Any) -> bool:
    return isinstance(value, str | int | float)


def _check_length(length: int) -> None:
    if length > MAX_TEXT:
        raise ValidationError(f"Template error: a function gives more than {MAX_TEXT} characters.")


def _joined(delimiter: str, parts: Iterable[str]) -> str:
    kept = []
    length = 0
    for part in parts:
        length += len(part) + len(delimiter)
        _check_length(length)
        kept.append(part)
    return delimiter.join(kept)


def _select(index: Any, items: list[Any], beyond: str | None = None) -> Any:
    """`beyond` stands for the items that a list may have on AWS, and lacks here."""
    is_index = re.fullmatch(r"[0-9]{1,9}", text(index))
    if is_index and int(index) < len(items):
        return items[int(index)]
    if is_index and beyond:
        return beyond
    raise ValidationError(f"Template error: Fn::Select cannot select nonexistent value at index {index!s:.50}")


def _cidr(block: str, count: str, host_bits: str) -> list[str]:
    try:
        network = ipaddress.ip_network(block, strict=False)
        wanted = int(count)
        subnets = network.subnets(new_prefix=network.max_prefixlen - int(host_bits))
        blocks = [str(subnet) for subnet in itertools.islice(subnets, min(wanted, 256))]
    except ValueError:
        raise misuse("Fn::Cidr") from None
    if not 0 < wanted == len(blocks):
        raise misuse("Fn::Cidr")
    return blocks
