"""A template's sections, and the checks that need no parameter values."""

import re
from typing import Any

from pcs_emulator.cloudformation.errors import ValidationError, format_error
from pcs_emulator.cloudformation.language import schemas, transforms
from pcs_emulator.cloudformation.language.decode import decode, nodes, text
from pcs_emulator.cloudformation.language.intrinsics import DYNAMIC_REFERENCE, leaves
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.values import as_list

MAX_ENTRIES = {"Parameters": 200, "Mappings": 200, "Conditions": 1000, "Rules": 200, "Resources": 500, "Outputs": 200}
MAX_NAME = 255
MAX_DESCRIPTION_BYTES = 1024
MAX_MAPPING_ATTRIBUTES = 200
MAX_DYNAMIC_REFERENCES = 60
VERSION = "2010-09-09"
_OTHER_SECTIONS = ("AWSTemplateFormatVersion", "Description", "Globals", "Hooks", "Metadata", "Transform")
_MEMBERS = {  # The first of each is required.
    "Parameters": """Type AllowedPattern AllowedValues ConstraintDescription Default Description MaxLength MaxValue
        MinLength MinValue NoEcho""".split(),  # noqa: SIM905
    "Resources": """Type Condition CreationPolicy DeletionPolicy DependsOn Description Metadata Properties UpdatePolicy
        UpdateReplacePolicy Version""".split(),  # noqa: SIM905
    "Outputs": ["Value", "Condition", "Description", "Export"],
    "Rules": ["Assertions", "RuleCondition"],
}
_IAM_NAMES = {
    "AWS::IAM::AccessKey": None,
    "AWS::IAM::Group": "GroupName",
    "AWS::IAM::GroupPolicy": None,
    "AWS::IAM::UserPolicy": None,
    "AWS::IAM::InstanceProfile": "InstanceProfileName",
    "AWS::IAM::ManagedPolicy": "ManagedPolicyName",
    "AWS::IAM::Policy": None,
    "AWS::IAM::Role": "RoleName",
    "AWS::IAM::RolePolicy": None,
    "AWS::IAM::User": "UserName",
    "AWS::IAM::UserToGroupAddition": None,
}


class Template:
    """`document` has every section, empty if need be. Loops and includes are not expanded yet."""

    def __init__(self, source: str) -> None:
        self.source = source
        document = decode(source)
        if not isinstance(document, dict):
            raise format_error("unsupported structure.", "A template is a JSON or YAML map.")
        sections = [*MAX_ENTRIES, *_OTHER_SECTIONS]
        for name in document:
            if name not in sections:
                hint = schemas.suggestion(name, sections)
                raise ValidationError(f"Invalid template property or properties [{name}]", hint)
        version = text(document.get("AWSTemplateFormatVersion", VERSION))
        if version != VERSION:
            raise format_error(f"{version:.100} is not a supported value forAWSTemplateFormatVersion.")
        self.document: dict[str, Any] = document | {name: document.get(name) or {} for name in MAX_ENTRIES}
        for name in MAX_ENTRIES:
            if not isinstance(self.document[name], dict):
                raise format_error(f"{name} must be a map.")
        description = document.get("Description")
        self.description = description if isinstance(description, str) else None
        if len((self.description or "").encode()) > MAX_DESCRIPTION_BYTES:
            raise format_error(f"'Description' length is greater than {MAX_DESCRIPTION_BYTES}.")
        declared = as_list(document.get("Transform") or [])
        self.includes = [entry for entry in declared if schemas.at(entry, ["Name"]) == transforms.INCLUDE]
        self.transforms: list[str] = [entry for entry in declared if entry not in self.includes]
        for transform in self.transforms:
            if transform not in transforms.KNOWN:
                raise format_error(f"The emulator does not run the transform {transform!s:.200}.")
        check_section(self.document, "Parameters")
        check_section(self.document, "Rules")

    @property
    def needs_expansion(self) -> bool:
        """Whether its resources cannot be known without its parameters and S3."""
        maps = (node for node in nodes(self.document) if isinstance(node, dict))
        return bool(self.includes) or any(self._expands(key) for node in maps for key in node)

    def _expands(self, key: str) -> bool:
        has_loops = transforms.LANGUAGE_EXTENSIONS in self.transforms
        return key == "Fn::Transform" or (has_loops and key.startswith("Fn::ForEach::"))

    @property
    def parameters(self) -> dict[str, dict[str, Any]]:
        return dict(self.document["Parameters"])


def check_section(document: dict[str, Any], section: str) -> None:
    entries = document[section]
    limit = MAX_ENTRIES[section]
    noun = section.removesuffix("s")
    if len(entries) > limit and section == "Resources":
        raise format_error(f"Number of resources, {len(entries)}, is greater than maximum allowed, {limit}")
    if len(entries) > limit:
        raise format_error(f"{noun} count {len(entries)} is greater than max allowed {limit}")
    for name, entry in entries.items():
        if len(name) > MAX_NAME:
            raise format_error(f"{noun} name {name:.300} is longer than {MAX_NAME} characters.")
        if section in ("Parameters", "Resources", "Outputs") and not re.fullmatch("[A-Za-z0-9]+", name):
            named = f"Outputs name '{name}'" if section == "Outputs" else f"{noun} name {name}"
            raise format_error(f"{named} is non alphanumeric.")
        if section == "Mappings":
            _check_mapping(name, entry)
        elif section in _MEMBERS:
            _check_members(section, name, entry)


def _check_mapping(name: str, mapping: Any) -> None:
    inner_levels = mapping.values() if isinstance(mapping, dict) else []
    for level in [mapping, *inner_levels]:
        if not isinstance(level, dict):
            raise format_error(f"Every Mappings member {name} must be a map")
        if len(level) > MAX_MAPPING_ATTRIBUTES or any(len(key) > MAX_NAME for key in level):
            limits = f"{MAX_MAPPING_ATTRIBUTES} attributes, with names of at most {MAX_NAME} characters"
            raise format_error(f"The mapping {name} may have at most {limits}.")


def _check_members(section: str, name: str, entry: Any) -> None:
    required = _MEMBERS[section][0]
    place = f"{section}/{name}"
    noun = section.removesuffix("s").lower()
    if not isinstance(entry, dict):
        raise format_error(f"[/{place}] {noun} definition is malformed", "It must be a map.")
    if unknown := sorted(entry.keys() - _MEMBERS[section]):
        hint = schemas.suggestion(unknown[0], _MEMBERS[section])
        raise ValidationError(f"Invalid template {noun} property '{unknown[0]}'", hint).at(place)
    if entry.get(required) is None or (required == "Type" and not isinstance(entry["Type"], str)):
        raise format_error(f"[/{place}] Every {section} object must contain a {required} member.")


def unknown_types(resources: dict[str, Any], template: Template) -> dict[str, str]:
    """By the name of a resource that has it."""

    def is_known(type_name: str) -> bool:
        needs_sam = type_name.split("::")[1:2] == ["Serverless"]
        return bool(schemas.find(type_name)) and (not needs_sam or transforms.SERVERLESS in template.transforms)

    return {name: resource["Type"] for name, resource in resources.items() if not is_known(resource["Type"])}


def check_resources(document: dict[str, Any], template: Template) -> None:
    """For a document whose loops and includes are expanded."""
    for section in MAX_ENTRIES:
        if not isinstance(document[section], dict):
            raise format_error(f"{section} must be a map.")
        check_section(document, section)
    if not document["Resources"]:
        raise format_error("At least one Resources member must be defined.")
    if unknown := unknown_types(document["Resources"], template):
        name, type_name = next(iter(unknown.items()))
        hint = schemas.suggestion(type_name, [known for known in schemas.type_names() if known != type_name])
        types = ", ".join(dict.fromkeys(unknown.values()))
        raise format_error(f"Unrecognized resource types: [{types}]", hint).at(f"Resources/{name}")
    for name, resource in document["Resources"].items():
        if not isinstance(resource.get("Properties") or {}, dict):
            raise format_error(f"[/Resources/{name}/Properties] must be a map.")
        if name in document["Parameters"]:
            raise ValidationError(
                f"Template error: all parameters and resources must have unique names. Found duplicates: [{name}]"
            )
    texts = (leaf for leaf in leaves(document["Resources"]) if isinstance(leaf, str))
    if len({match[0] for leaf in texts for match in DYNAMIC_REFERENCE.finditer(leaf)}) > MAX_DYNAMIC_REFERENCES:
        raise format_error(f"A template may have at most {MAX_DYNAMIC_REFERENCES} dynamic references.")


def iam_types(resources: dict[str, Any]) -> list[str]:
    return sorted({resource["Type"] for resource in resources.values()} & _IAM_NAMES.keys())


def iam_capability(resources: dict[str, Any]) -> str | None:
    if any(_IAM_NAMES.get(resource["Type"]) in (resource.get("Properties") or {}) for resource in resources.values()):
        return "CAPABILITY_NAMED_IAM"
    return "CAPABILITY_IAM" if iam_types(resources) else None


def check_capabilities(needed: list[str | None], given: list[str]) -> None:
    implied = ["CAPABILITY_IAM"] if "CAPABILITY_NAMED_IAM" in given else []
    if missing := [capability for capability in needed if capability and capability not in given + implied]:
        raise Refusal("InsufficientCapabilitiesException", f"Requires capabilities : [{', '.join(missing)}]")
