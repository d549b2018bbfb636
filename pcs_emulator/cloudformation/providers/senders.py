"""Which resource of a stack was given the means to send a signal. Read from the template: it may not exist yet."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pcs_emulator.cloudformation.language import references, schemas
from pcs_emulator.cloudformation.language.decode import text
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
_SIGNALLING = re.compile(r"cfn-signal|signal[-_]?resource", re.IGNORECASE)
_SIGNALLED = re.compile(r"(?:cfn-signal|signal-resource)(?:.|\\\n){0,500}?--(?:logical-)?resource(?:-id)?[ ='\"]+(\S+)")
_OTHER_HELPERS = re.compile(r"cfn-(init|hup|get-metadata)")
_COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_COMPUTED = "${}"


def of_handle(definition: Definition, condition_id: str) -> str | None:
    """One that is told the URL of the wait condition's handle."""
    handle = references.names_in(definition.document["Resources"][condition_id].get("Properties", {}).get("Handle"))
    return next((name for name, code in _code(definition) if handle & references.names_in(code)), None)


def of_resource(definition: Definition, logical_id: str) -> str | None:
    """One that calls SignalResource for it, or that is told all that such a call takes."""
    for name, code in _code(definition):
        written = _COMMENT.sub("", "".join(_texts(definition, code)))
        is_named = bool(re.search(rf"(?<![\w{{]){logical_id}\b", written))
        signalled = [target.strip("'\";") for target in _SIGNALLED.findall(written)]
        if signalled:
            could_send = any(target == logical_id or not target.isalnum() for target in signalled)
        elif _SIGNALLING.search(written):
            could_send = True
        else:
            knows_stack = references.names_in(code) & {"AWS::StackId", "AWS::StackName"}
            could_send = is_named and bool(knows_stack) and not _OTHER_HELPERS.search(written)
        if could_send:
            return name
    return None


def _code(definition: Definition) -> Iterator[tuple[str, Any]]:
    for name in definition.graph:
        entry = definition.document["Resources"][name]
        if entry["Type"] in _RUN_CODE or schemas.is_custom(entry["Type"]):
            yield name, _without_labels([entry.get("Properties"), entry.get("Metadata")])


def _without_labels(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _without_labels(part) for key, part in node.items() if key not in _ONLY_LABELS}
    return list(map(_without_labels, node)) if isinstance(node, list) else node


def _texts(definition: Definition, node: Any) -> Iterator[str]:
    """Roughly what the node will say, with a mark for each value that is not known yet."""
    match node:
        case {"Ref": str() as name}:
            yield text(definition.given.get(name, _COMPUTED))
        case {"Fn::GetAtt": _} | {"Fn::FindInMap": _} | {"Fn::ImportValue": _}:
            yield _COMPUTED
        case {"Fn::Join": [str() as separator, list() as parts]}:
            yield separator.join("".join(_texts(definition, part)) for part in parts)
        case dict():
            for key, part in node.items():
                written = "".join(_texts(definition, part))
                is_encoded = key == "UserData" and not (isinstance(part, dict) and "Fn::Base64" in part)
                yield (_decoded(written) if is_encoded else written) + "\n"
        case list():
            for part in node:
                yield from _texts(definition, part)
                yield " "
        case _:
            yield text(node)


def _decoded(user_data: str) -> str:
    with suppress(ValueError):
        return base64.b64decode(user_data.strip(), validate=True).decode(errors="replace")
    return user_data
