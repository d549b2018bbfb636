"""How a dynamic reference is written, and where a secure one may stand."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from pcs_emulator.cloudformation.errors import ValidationError
from pcs_emulator.cloudformation.language.intrinsics import function_of

_SECURE = "{{resolve:ssm-secure:"
_START = re.compile(r"\{\{resolve:([\w-]+):")
_SERVICES = ("secretsmanager", "ssm", "ssm-secure")
_TAKING_SECURE_STRINGS = {
    "AWS::DirectoryService::MicrosoftAD": ["Password"],
    "AWS::DirectoryService::SimpleAD": ["Password"],
    "AWS::ElastiCache::ReplicationGroup": ["AuthToken"],
    "AWS::IAM::User": ["LoginProfile/Password"],
    "AWS::KinesisFirehose::DeliveryStream": ["RedshiftDestinationConfiguration/Password"],
    "AWS::OpsWorks::App": ["AppSource/Password"],
    "AWS::OpsWorks::Stack": ["CustomCookbooksSource/Password", "RdsDbInstances/DbPassword"],
    "AWS::RDS::DBCluster": ["MasterUserPassword"],
    "AWS::RDS::DBInstance": ["MasterUserPassword"],
    "AWS::Redshift::Cluster": ["MasterUserPassword"],
}


def check_places(type_name: str, properties: Any, condition: Callable[[Any], bool]) -> None:
    """The properties may be as written, or evaluated."""
    misplaced: dict[str, None] = {}
    for path, text in _texts(properties, (), condition):
        place = "/".join(path)
        if _SECURE in text and place not in _TAKING_SECURE_STRINGS.get(type_name, ()):
            misplaced[f"{type_name}/Properties/{place}"] = None
        if unknown := next((service for service in _START.findall(text) if service not in _SERVICES), None):
            message = (
                f"Template error: a dynamic reference names {unknown:.100}, and not one of {', '.join(_SERVICES)}."
            )
            raise ValidationError(message)
    if misplaced:
        hint = "Only a few passwords take ssm-secure. A reference to Secrets Manager can stand in any property."
        raise ValidationError(f"SSM Secure reference is not supported in: [{', '.join(misplaced)}]", hint)


def _texts(node: Any, path: tuple[str, ...], condition: Callable[[Any], bool]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each with the names on the way to its property."""
    match function_of(node):
        case "Fn::If", [name, when_true, when_false]:
            yield from _texts(when_true if condition(name) else when_false, path, condition)
        case _, argument:
            yield from _texts(_arguments(argument), path, condition)
        case None if isinstance(node, dict):
            for key, part in node.items():
                yield from _texts(part, (*path, key), condition)
        case None if isinstance(node, list):
            for part in node:
                yield from _texts(part, path, condition)
        case None if isinstance(node, str):
            yield path, node


def _arguments(argument: Any) -> list[Any]:
    """Without the names of Fn::Sub's variables, which are no properties."""
    parts = argument if isinstance(argument, list) else [argument]
    return [list(part.values()) if isinstance(part, dict) and not function_of(part) else part for part in parts]
