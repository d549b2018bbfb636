"""Finding the document that a command names: AWS's, the account's own, or one that is shared with it."""

from typing import Any, NamedTuple

from pcs_emulator.account.exchange import Exchange
from pcs_emulator.account.moto.objects import find_document
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.scope import Scope
from pcs_emulator.kernel.trust import Lack, refuse_or_trust

SHELL_DOCUMENT = "AWS-RunShellScript"
SHELL_ACTION = "aws:runShellScript"

_UP_TO_48_HOURS = "([1-9][0-9]{0,4})|(1[0-6][0-9]{4})|(17[0-1][0-9]{3})|(172[0-7][0-9]{2})|(172800)"
_SHELL_INPUTS = {
    "runCommand": "{{ commands }}",
    "workingDirectory": "{{ workingDirectory }}",
    "timeoutSeconds": "{{ executionTimeout }}",
}
_SHELL_CONTENT = {
    "parameters": {
        "commands": {"type": "StringList", "minItems": 1},
        "workingDirectory": {"type": "String", "default": "", "maxChars": 4096},
        "executionTimeout": {"type": "String", "default": "3600", "allowedPattern": _UP_TO_48_HOURS},
    },
    "runtimeConfig": {SHELL_ACTION: {"properties": [_SHELL_INPUTS]}},
}
# AWS's other documents for commands, whose content we lack. Those that start with "AWS-" are known by name, so that a
# slip in one is refused. Nobody but AWS may use the other beginnings.
_WELL_KNOWN = frozenset(
    f"AWS-{name}"
    for name in """ApplyAnsiblePlaybooks ApplyChefRecipes ApplyDSCMofs ApplyPatchBaseline ConfigureAWSPackage
    ConfigureCloudWatch ConfigureDocker ConfigureKernelLivePatching ConfigureWindowsUpdate FindWindowsUpdates
    InstallApplication InstallMissingWindowsUpdates InstallPowerShellModule InstallSpecificWindowsUpdates
    InstallWindowsUpdates InstanceRebootWithHooks JoinDirectoryServiceDomain ListWindowsInventory RefreshAssociation
    RunAnsiblePlaybook RunDockerAction RunDocument RunInspecChecks RunPatchBaseline RunPatchBaselineAssociation
    RunPatchBaselineWithHooks RunPowerShellScript RunRemoteScript RunSaltState UpdateEC2Config
    UpdateSSMAgent""".split()  # noqa: SIM905
)
_RESERVED_BEGINNINGS = ("AWS", "Amazon")


class CommandDocument(NamedTuple):
    name: str
    content: Any  # None if we lack it.
    sha256: str | None = None
    is_version_known: bool = False  # We lack the history of AWS's own.


def find(exchange: Exchange) -> CommandDocument:
    named = exchange.members["DocumentName"]
    arn = Arn.parse(named)
    name = arn.resource.removeprefix("document/") or named
    if name == SHELL_DOCUMENT:
        return CommandDocument(name, _SHELL_CONTENT)
    if versions := _visible(exchange, arn.account or exchange.scope.account, name):
        return _version(versions, exchange.members.get("DocumentVersion", "$DEFAULT"))
    if not _is_of_aws(name):
        refusal = Refusal("InvalidDocument", f"The document {named} does not exist.")
        refuse_or_trust(exchange.state, Lack(exchange.scope, "document", named), refusal)
    return CommandDocument(name, None)


def _is_of_aws(name: str) -> bool:
    family, dash, _ = name.partition("-")
    return name in _WELL_KNOWN if family == "AWS" else bool(dash) and family.startswith(_RESERVED_BEGINNINGS)


def _visible(exchange: Exchange, owner: str, name: str) -> Any:
    scope = exchange.scope
    versions = find_document(exchange.space.existing("ssm", Scope(owner, scope.region)), name)
    if not versions or owner == scope.account:
        return versions
    return versions if {"all", scope.account} & {account.lower() for account in versions.permissions} else None


def _version(versions: Any, wanted: str) -> CommandDocument:
    numbers = {"$DEFAULT": versions.default_version, "$LATEST": versions.latest_version}
    document = versions.find_by_version(numbers.get(wanted, wanted))
    if not document:
        raise Refusal("InvalidDocumentVersion", f"The document has no version {wanted:.100}.")
    if document.document_type not in (None, "Command"):
        raise Refusal("InvalidDocument", f"{document.name} is of the type {document.document_type}, and not Command.")
    sha256 = document.hash if isinstance(document.content, str) else None  # A stack may have given it parsed.
    return CommandDocument(document.name, document.content_json, sha256, is_version_known=True)
