"""A template's sections, and the checks that need no parameter values."""

import re
from typing import Any

from pcs_emulator.cloudformation.errors import format_error
from pcs_emulator.cloudformation.language import schemas, transforms
from pcs_emulator.cloudformation.language.decode import decode
from pcs_emulator.wire import Refusal

MAX_ENTRIES = {"Parameters": 200, "Mappings": 200, "Conditions": 1000, "Rules": 200, "Resources": 500, "Outputs": 200}
_OTHER_SECTIONS = ("AWSTemplateFormatVersion", "Description", "Globals", "Hooks", "Metadata", "Transform")
_MEMBERS = {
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
            raise format_error("unsupported structure. A template is a JSON or YAML map.")
        sections = [*MAX_ENTRIES, *_OTHER_SECTIONS]
        for name in document:
            if name not in sections:
                raise format_error(
                    f"Invalid template property or properties [{name}].{schemas.suggestion(name, sections)}"
                )
        self.document: dict[str, Any] = document | {name: document.get(name) or {} for name in MAX_ENTRIES}
        for name in MAX_ENTRIES:
            if not isinstance(self.document[name], dict):
                raise format_error(f"{name} must be a map.")
        self.description = description if isinstance(description := document.get("Description"), str) else None
        declared = document.get("Transform") or []
        self.transforms: list[str] = declared if isinstance(declared, list) else [declared]
        for transform in self.transforms:
            if transform not in transforms.KNOWN:
                raise format_error(f"The emulator does not run the transform {transform!s:.200}.")
        check_section(self.document, "Parameters")
        check_section(self.document, "Rules")

    @property
    def parameters(self) -> dict[str, dict[str, Any]]:
        return dict(self.document["Parameters"])


def check_section(document: dict[str, Any], section: str) -> None:
    entries = document[section]
    if len(entries) > MAX_ENTRIES[section]:
        raise format_error(
            f"Number of {section.lower()}, {len(entries)}, is greater than maximum allowed, {MAX_ENTRIES[section]}"
        )
    for name, entry in entries.items() if section in _MEMBERS else ():
        if section != "Rules" and not re.fullmatch("[A-Za-z0-9]{1,255}", name):
            raise format_error(f"[/{section}] The name {name:.300} is non alphanumeric or too long.")
        required, *optional = _MEMBERS[section]
        if not isinstance(entry, dict):
            raise format_error(f"[/{section}/{name}] must be a map.")
        for member in sorted(entry.keys() - {required, *optional}):
            hint = schemas.suggestion(member, _MEMBERS[section])
            raise format_error(f"[/{section}/{name}] Invalid template property '{member}'.{hint}")
        if entry.get(required) is None or (required == "Type" and not isinstance(entry["Type"], str)):
            raise format_error(f"[/{section}/{name}] Every {section} object must contain a {required} member.")


def check_resources(document: dict[str, Any], template: Template) -> None:
    """For a document whose loops and includes are expanded."""
    for section in MAX_ENTRIES:
        if not isinstance(document[section], dict):
            raise format_error(f"{section} must be a map.")
        check_section(document, section)
    if not document["Resources"]:
        raise format_error("At least one Resources member must be defined.")
    for name, resource in document["Resources"].items():
        type_name = resource["Type"]
        is_serverless = type_name.startswith("AWS::Serverless::")
        if not schemas.find(type_name) or (is_serverless and transforms.SERVERLESS not in template.transforms):
            hint = schemas.suggestion(type_name, [known for known in schemas.type_names() if known != type_name])
            raise format_error(f"Unrecognized resource types: [{type_name}] in the resource {name}.{hint}")
        if not isinstance(resource.get("Properties") or {}, dict):
            raise format_error(f"[/Resources/{name}/Properties] must be a map.")
        if name in document["Parameters"]:
            raise format_error(f"{name} is the name of both a parameter and a resource.")


def iam_capability(resources: dict[str, Any]) -> str | None:
    iam = [resource for resource in resources.values() if resource["Type"] in _IAM_NAMES]
    if any(_IAM_NAMES[resource["Type"]] in (resource.get("Properties") or {}) for resource in iam):
        return "CAPABILITY_NAMED_IAM"
    return "CAPABILITY_IAM" if iam else None


def check_capabilities(needed: list[str | None], given: list[str]) -> None:
    implied = ["CAPABILITY_IAM"] if "CAPABILITY_NAMED_IAM" in given else []
    if missing := [capability for capability in needed if capability and capability not in given + implied]:
        raise Refusal("InsufficientCapabilitiesException", f"Requires capabilities : [{', '.join(missing)}]")
