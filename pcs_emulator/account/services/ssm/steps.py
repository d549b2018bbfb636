"""What a document and a command's parameters come to: the scripts to run, in order."""

import posixpath
from collections.abc import Iterator
from typing import Any

from pcs_emulator.account.exchange import Exchange, Members
from pcs_emulator.account.services.ssm import arguments
from pcs_emulator.account.services.ssm.arguments import ParameterValues, filled
from pcs_emulator.account.services.ssm.documents import SHELL_ACTION, CommandDocument
from pcs_emulator.account.services.ssm.parameters import resolved
from pcs_emulator.account.services.ssm.records import DEFAULT_SECONDS, DocumentStep
from pcs_emulator.kernel.errors import Refusal

_AGENT_DIRECTORY = "/usr/bin"
_MOST_SECONDS = 172_800
_APPLIED_INPUTS = {"id", "runCommand", "timeoutSeconds", "workingDirectory"}
_STAND_IN = "It does not run, and succeeds with no output."


def of(exchange: Exchange, document: CommandDocument) -> list[DocumentStep]:
    if document.content is None:
        return [DocumentStep("unknown", doubts=(("script", f"SSM document {document.name}", _STAND_IN),))]
    declared = _mapping(document, document.content.get("parameters") or {})
    values = arguments.read(exchange, {name: _mapping(document, rules) for name, rules in declared.items()})
    steps = [_step(exchange, document, written, values) for written in _written_steps(document)]
    if not steps:
        raise _unreadable(document, "it has no steps")
    return steps


def _written_steps(document: CommandDocument) -> Iterator[Members]:
    """In the form of schema 2.2, and each with the name of its folder in S3."""
    for action, plugin in _mapping(document, document.content.get("runtimeConfig") or {}).items():
        for number, inputs in enumerate(_mappings(document, _mapping(document, plugin).get("properties", {}))):
            yield {"action": action, "name": action, "inputs": inputs, "folder": inputs.get("id", f"{number}.{action}")}
    for written in _mappings(document, document.content.get("mainSteps") or []):
        if not (written.get("action") and written.get("name")):
            raise _unreadable(document, "a step lacks its action or its name")
        yield {**written, "folder": written["name"]}


def _step(exchange: Exchange, document: CommandDocument, written: Members, values: ParameterValues) -> DocumentStep:
    name = str(written["name"])
    subject = f"step {name} of the SSM document {document.name}"
    step = DocumentStep(name, folder=f"{written['action']}/{written['folder']}".replace(":", ""))
    if not _holds_on_linux(document, written.get("precondition") or {}, values):
        return step._replace(is_skipped=True)
    if written["action"] != SHELL_ACTION:
        return step._replace(doubts=(("script", subject, _STAND_IN),))
    inputs = _mapping(document, written.get("inputs"))

    def text(member: str, default: object) -> str:
        return resolved(exchange, "\n".join(filled(inputs.get(member, default), values)))

    unapplied = sorted(map(str, inputs.keys() - _APPLIED_INPUTS))
    return step._replace(
        script=text("runCommand", []),
        directory=posixpath.normpath(posixpath.join(_AGENT_DIRECTORY, text("workingDirectory", ""))),
        seconds=_seconds(text("timeoutSeconds", DEFAULT_SECONDS)),
        doubts=tuple(("field", f"{member} of the {subject}", "It has no effect.") for member in unapplied),
    )


def _holds_on_linux(document: CommandDocument, precondition: Any, values: ParameterValues) -> bool:
    if not precondition:
        return True
    operands = filled(_mapping(document, precondition).get("StringEquals", []), values)
    if len(operands) != 2:
        raise _unreadable(document, "a precondition is no StringEquals of two values")
    if "platformType" in operands:
        return "linux" in map(str.lower, operands)
    return operands[0] == operands[1]


def _seconds(text: str) -> int:
    """The agent takes its default in place of a time that it cannot use."""
    is_usable = text.isdecimal() and len(text) < 10 and 0 < int(text) <= _MOST_SECONDS
    return int(text) if is_usable else DEFAULT_SECONDS


def _mappings(document: CommandDocument, part: Any) -> list[Members]:
    return [_mapping(document, item) for item in (part if isinstance(part, list) else [part])]


def _mapping(document: CommandDocument, part: Any) -> Members:
    """moto stores a document without looking far into it."""
    if not isinstance(part, dict):
        raise _unreadable(document, f"{part!r:.100} stands where a mapping belongs")
    return part


def _unreadable(document: CommandDocument, problem: str) -> Refusal:
    return Refusal("InvalidDocument", f"The document {document.name} cannot be run: {problem}.")
