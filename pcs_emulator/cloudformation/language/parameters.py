"""Parameter values: their defaults, types and constraints."""

import math
import operator
import time
from collections.abc import Callable, Iterator
from itertools import filterfalse
from typing import Any, NamedTuple

from pcs_emulator.cloudformation.errors import ValidationError, format_error
from pcs_emulator.cloudformation.language.decode import number, text
from pcs_emulator.cloudformation.language.made_up import is_made_up
from pcs_emulator.kernel import patterns
from pcs_emulator.kernel.values import as_list

MAX_VALUE_LENGTH = 4096
MAX_CHECK_SECONDS = 2
AWS_TYPES = (
    "AWS::EC2::AvailabilityZone::Name",
    "AWS::EC2::Image::Id",
    "AWS::EC2::Instance::Id",
    "AWS::EC2::KeyPair::KeyName",
    "AWS::EC2::SecurityGroup::GroupName",
    "AWS::EC2::SecurityGroup::Id",
    "AWS::EC2::Subnet::Id",
    "AWS::EC2::Volume::Id",
    "AWS::EC2::VPC::Id",
    "AWS::Route53::HostedZone::Id",
    "AWS::SSM::Parameter::Name",
)
_NOT_ALLOWED = "be one of AllowedValues"
_SSM_VALUE = "AWS::SSM::Parameter::Value<"

Declarations = dict[str, dict[str, Any]]


def is_from_ssm(declaration: dict[str, Any]) -> bool:
    return str(declaration["Type"]).startswith(_SSM_VALUE)


def is_hidden(declaration: dict[str, Any]) -> bool:
    return text(declaration.get("NoEcho")).lower() == "true"


def item_type(name: str, declaration: dict[str, Any]) -> tuple[str, bool]:
    """The type of a single value, and whether the parameter is a list of those."""
    declared = declaration["Type"]
    if is_from_ssm(declaration):
        declared = declared[len(_SSM_VALUE) : -1]
    if declared == "CommaDelimitedList":
        return "String", True
    is_list = declared.startswith("List<") and declared.endswith(">")
    item = declared[len("List<") : -1] if is_list else declared
    if item not in ("String", "Number", *AWS_TYPES):
        raise format_error(f"Unrecognized parameter type: {declaration['Type']:.200}").at(f"Parameters/{name}")
    return item, is_list


def as_text(value: Any) -> str:
    return ",".join(map(text, value)) if isinstance(value, list) else text(value)


def with_defaults(declarations: Declarations, given: dict[str, str]) -> dict[str, str]:
    if unknown := sorted(given.keys() - declarations.keys()):
        raise ValidationError(f"Parameters: [{', '.join(unknown)}] do not exist in the template")
    values = {name: given.get(name, declaration.get("Default")) for name, declaration in declarations.items()}
    if missing := [name for name, value in values.items() if value is None]:
        raise ValidationError(f"Parameters: [{', '.join(missing)}] must have values")
    return {name: as_text(value) for name, value in values.items()}


def bind(
    declarations: Declarations, given: dict[str, str], read_ssm: Callable[[str], str]
) -> dict[str, str | list[str]]:
    """What `Ref` gives for each parameter."""
    values: dict[str, str | list[str]] = {}
    seconds = 0.0
    for name, declaration in declarations.items():
        kind, is_list = item_type(name, declaration)
        if len(given[name]) > MAX_VALUE_LENGTH:
            raise ValidationError(f"Parameter '{name}' must have at most {MAX_VALUE_LENGTH} characters.")
        whole = read_ssm(given[name]) if is_from_ssm(declaration) and not is_made_up(given[name]) else given[name]
        items = [item.strip() for item in whole.split(",")] if is_list else [whole]
        distinct = list(dict.fromkeys(items))
        constrained = [given[name]] if is_from_ssm(declaration) else distinct
        for item in filterfalse(is_made_up, constrained):
            started = time.thread_time()
            broken = _broken_constraint(name, declaration, kind, item)
            seconds += time.thread_time() - started
            if seconds > MAX_CHECK_SECONDS:
                raise ValidationError(f"The constraints of the parameters up to '{name}' take too long to check.")
            if broken:
                raise _refusal(name, declaration, broken)
        values[name] = items if is_list else whole
    return values


class TypedValue(NamedTuple):
    """An item of a parameter whose type says that the account has it."""

    parameter: str
    kind: str
    value: str
    is_hidden: bool


def typed_values(declarations: Declarations, bound: dict[str, str | list[str]]) -> Iterator[TypedValue]:
    for name, declaration in declarations.items():
        kind, _ = item_type(name, declaration)
        if kind in AWS_TYPES:
            for item in filterfalse(is_made_up, dict.fromkeys(as_list(bound[name]))):
                yield TypedValue(name, kind, item, is_hidden(declaration))


def _refusal(name: str, declaration: dict[str, Any], broken: str) -> ValidationError:
    if description := declaration.get("ConstraintDescription"):
        return ValidationError(f"Parameter {name} failed to satisfy constraint: {description}")
    choices = declaration.get("AllowedValues") if broken == _NOT_ALLOWED else None
    hint = f"They are: {', '.join(map(text, choices)):.1000}." if choices else ""
    return ValidationError(f"Parameter '{name}' must {broken}", hint)


def _broken_constraint(name: str, declaration: dict[str, Any], kind: str, value: str) -> str | None:
    if kind == "Number" and not math.isfinite(number(value)):
        return "be a number."
    allowed = declaration.get("AllowedValues")
    if allowed is not None:
        if not isinstance(allowed, list):
            raise format_error(f"[/Parameters/{name}] AllowedValues must be a list.")
        comparable = number if kind == "Number" else text
        if comparable(value) not in map(comparable, allowed):
            return _NOT_ALLOWED
    pattern = declaration.get("AllowedPattern")
    if pattern is not None and not _matches(name, text(pattern), value):
        return f"match pattern {pattern}"
    bounds = (
        ("MinLength", len(value), operator.lt, "contain at least {} characters"),
        ("MaxLength", len(value), operator.gt, "contain at most {} characters"),
        ("MinValue", number(value), operator.lt, "be a number not less than {}"),
        ("MaxValue", number(value), operator.gt, "be a number not greater than {}"),
    )
    for bound, measured, breaks, wording in bounds:
        if bound in declaration and breaks(measured, number(declaration[bound])):
            return wording.format(declaration[bound])
    return None


def with_unreadable_pattern(declarations: Declarations) -> Iterator[str]:
    for name, declaration in declarations.items():
        try:
            patterns.compiled(text(declaration.get("AllowedPattern") or ""))
        except (patterns.PatternError, patterns.PatternTooCostly):
            yield name


def _matches(name: str, pattern: str, value: str) -> bool:
    try:
        return patterns.matches(pattern, value)
    except patterns.PatternTooCostly as error:
        raise ValidationError(f"Parameter '{name}' cannot be checked. {error}") from None
    except patterns.PatternError:
        return True  # CloudFormation's patterns are Java's. One that Python cannot read must not block a test.
