"""Which resource of a stack was given the means to send a signal. Read from the template: it may not exist yet."""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from graphlib import TopologicalSorter
from typing import Any

from pcs_emulator.cloudformation.language import schemas
from pcs_emulator.cloudformation.language.decode import text
from pcs_emulator.cloudformation.language.intrinsics import SUB_VARIABLE
from pcs_emulator.cloudformation.records import STACK_TYPE, Definition

# Besides custom resources, these have or start code of the template's.
_RUN_CODE = {
    STACK_TYPE,
    "AWS::AutoScaling::LaunchConfiguration",
    "AWS::CodeBuild::Project",
    "AWS::EC2::Instance",
    "AWS::EC2::LaunchTemplate",
    "AWS::EC2::SpotFleet",
    "AWS::ECS::TaskDefinition",
    "AWS::ImageBuilder::Component",
    "AWS::Lambda::Function",
    "AWS::PCS::ComputeNodeGroup",
    "AWS::SSM::Association",
    "AWS::SSM::Document",
    "AWS::StepFunctions::StateMachine",
}
_ONLY_LABELS = ("Description", "TagSpecifications", "Tags", "aws:cdk:path")
_STORES = ("AWS::SecretsManager::Secret", "AWS::SSM::Parameter")
_COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_SIGNAL_COMMAND = re.compile(r"cfn-signal|signal-resource")
# An option follows on a command line, or in one of cloud-config's lists.
_SIGNAL_CALL = re.compile(r"cfn-signal(\.exe)?['\"]?,?\s+\\?['\"$-]|signal[-_]?resource", re.IGNORECASE)
_TARGET = re.compile(r"--(?:logical-)?resource(?:-id)?[ =,'\"\\]+([\w-]*)(\S?)")
_STARTS_OF_VARIABLES = ("$", "`", "%", "{")
_OTHER_HELPERS = re.compile(r"cfn-(init|hup|get-metadata)")


def of_handle(definition: Definition, condition_id: str) -> str | None:
    """One that is told the URL of the wait condition's handle, or where that is kept."""
    resources = definition.document["Resources"]
    url = _written(definition, resources[condition_id].get("Properties", {}).get("Handle"))
    clues = [url]
    for name in definition.graph:
        properties = resources[name].get("Properties", {})
        if resources[name]["Type"] in _STORES and url in _written(definition, properties):
            clues += [_mark(name), _written(definition, properties.get("Name", _mark(name)))]
    return next((name for name, code in _code(definition, condition_id) if any(clue in code for clue in clues)), None)


def of_resource(definition: Definition, logical_id: str) -> str | None:
    return next((name for name, code in _code(definition, logical_id) if _could_signal(code, logical_id)), None)


def _could_signal(code: str, logical_id: str) -> bool:
    """It calls SignalResource for the resource, or is told all that such a call takes."""
    commands = [command for command in re.split(r"[\n;]|&&", code) if not _OTHER_HELPERS.search(command)]
    targets = [target for command in commands for target in _TARGET.findall(command)]
    if targets and _SIGNAL_COMMAND.search(code):
        return any(name == logical_id or following in _STARTS_OF_VARIABLES for name, following in targets)
    if _SIGNAL_CALL.search(code):
        return True
    knows_stack = _mark("AWS::StackId") in code or _mark("AWS::StackName") in code
    is_named = re.search(rf"(?<![\w{{]){logical_id}\b", code)
    return knows_stack and bool(is_named) and not _OTHER_HELPERS.search(code)


def _code(definition: Definition, waiter: str) -> Iterator[tuple[str, str]]:
    """Of each resource that runs some and does not itself wait for the waiter."""
    too_late = _dependents(definition, waiter)
    for name in definition.graph:
        entry = definition.document["Resources"][name]
        if name not in too_late and (entry["Type"] in _RUN_CODE or schemas.is_custom(entry["Type"])):
            written = _written(definition, {"Properties": entry.get("Properties"), "Metadata": entry.get("Metadata")})
            yield name, _COMMENT.sub("", written).replace("\\\n", " ")


def _dependents(definition: Definition, logical_id: str) -> set[str]:
    found: set[str] = set()
    for name in TopologicalSorter(definition.graph).static_order():
        if any(needed == logical_id or needed in found for needed in definition.graph.get(name, ())):
            found.add(name)
    return found


def _mark(name: str) -> str:
    """Stands for a value that is not known yet."""
    return "${" + name + "}"


def _written(definition: Definition, node: Any) -> str:
    """Roughly what the node will say."""
    written = partial(_written, definition)
    match node:
        case {"Ref": str() as name}:
            return definition.given.get(name, _mark(name))
        case {"Fn::GetAtt": str() as path} | {"Fn::GetAtt": [str() as path, *_]}:
            return _mark(path.partition(".")[0])
        case {"Fn::FindInMap": _} | {"Fn::ImportValue": _}:
            return _mark(json.dumps(node))
        case {"Fn::If": [str() as condition, when_true, when_false]}:
            return written(when_true if definition.conditions.get(condition) else when_false)
        case {"Fn::Join": [str() as separator, list() as parts]}:
            return separator.join(map(written, parts))
        case {"Fn::Sub": str() as pattern}:
            return written({"Fn::Sub": [pattern, {}]})
        case {"Fn::Sub": [str() as pattern, dict() as variables]}:
            return SUB_VARIABLE.sub(lambda match: written(variables.get(match[1], _reference(match[1]))), pattern)
        case dict():
            return "\n".join(_member(definition, key, part) for key, part in node.items() if key not in _ONLY_LABELS)
        case list():
            # Words or lines. Either way a comment ends with its item.
            return " ".join(_COMMENT.sub("", written(item)) for item in node)
    return text(node)


def _reference(variable: str) -> dict[str, str]:
    return {"Fn::GetAtt" if "." in variable else "Ref": variable.strip()}


def _member(definition: Definition, key: str, node: Any) -> str:
    written = _written(definition, node)
    if key == "UserData" and not (isinstance(node, dict) and "Fn::Base64" in node):
        with suppress(ValueError):
            return base64.b64decode(written.strip(), validate=True).decode(errors="replace")
    return written
