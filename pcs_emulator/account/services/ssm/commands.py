"""SendCommand and CancelCommand."""

import json

from pcs_emulator.account.exchange import Exchange, Members
from pcs_emulator.account.services.ssm import documents, replies, steps, targets
from pcs_emulator.account.services.ssm.dispatch import Dispatcher
from pcs_emulator.account.services.ssm.documents import CommandDocument
from pcs_emulator.account.services.ssm.machines import ManagedInstance
from pcs_emulator.account.services.ssm.records import (
    DEFAULT_SECONDS,
    CommandBook,
    DocumentStep,
    InstanceInvocation,
    PluginResult,
    SentCommand,
)
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.trust import Lack, refuse_or_trust
from pcs_emulator.kernel.wire import Reply

MAX_UNFINISHED = 2000
_MOST_BYTES = 100_000  # Of the parameters.
_DEFAULTS: Members = {
    "CloudWatchOutputConfig": {"CloudWatchLogGroupName": "", "CloudWatchOutputEnabled": False},
    "Comment": "",
    "DocumentVersion": "$DEFAULT",
    "InstanceIds": [],
    "MaxConcurrency": "50",
    "MaxErrors": "0",
    "NotificationConfig": {"NotificationArn": "", "NotificationEvents": [], "NotificationType": ""},
    "OutputS3BucketName": "",
    "OutputS3KeyPrefix": "",
    "Parameters": {},
    "ServiceRoleArn": "",
    "Targets": [],
    "TimeoutSeconds": DEFAULT_SECONDS,
}


def send(exchange: Exchange) -> Reply:
    dispatcher = Dispatcher(exchange)
    dispatcher.review()
    _check_size(exchange, dispatcher.book)
    document = documents.find(exchange)
    _check_hash(exchange.members, document)
    planned = steps.of(exchange, document)
    machines = targets.of_command(exchange)
    _check_platforms(exchange.members, planned, machines)
    _check_bucket(exchange)
    _list_unapplied(exchange, document, planned)
    command = _new_command(exchange, dispatcher.book, document, planned, machines)
    # As on AWS, the reply is from before any instance has had it.
    pending = {**replies.of_command(exchange.scope, command), "Status": "Pending", "StatusDetails": "Pending"}
    dispatcher.send(command)
    return exchange.reply(Command=pending)


def cancel(exchange: Exchange) -> Reply:
    dispatcher = Dispatcher(exchange)
    dispatcher.review()
    command = find(dispatcher.book, exchange.members["CommandId"])
    instance_ids = exchange.members.get("InstanceIds") or list(command.invocations)
    targets.refuse_duplicates(instance_ids)
    for instance_id in instance_ids:
        if instance_id not in command.invocations:
            raise Refusal("InvalidInstanceId", f"The command {command.id} was not sent to {instance_id}.")
    dispatcher.cancel(command, [command.invocations[instance_id] for instance_id in instance_ids])
    return exchange.reply()


def find(book: CommandBook, command_id: str) -> SentCommand:
    if command_id not in book.commands:
        raise Refusal("InvalidCommandId", f"The command {command_id} does not exist.")
    return book.commands[command_id]


def _check_size(exchange: Exchange, book: CommandBook) -> None:
    parameters = json.dumps(exchange.members.get("Parameters", {}), ensure_ascii=False)
    if len(parameters.encode(errors="replace")) > _MOST_BYTES:
        message = "The total size of your parameter(s) and document exceeds the 97KB limit."
        raise Refusal("MaxDocumentSizeExceeded", message)
    if len(book.unfinished) >= MAX_UNFINISHED:
        message = f"The emulator holds at most {MAX_UNFINISHED} unfinished commands. Cancel some, or move the clock."
        raise Refusal("ValidationException", message)


def _can_judge_hash(given: Members, document: CommandDocument) -> bool:
    return bool(document.sha256) and given.get("DocumentHashType", "Sha256") == "Sha256"


def _check_hash(given: Members, document: CommandDocument) -> None:
    if given.get("DocumentHash") and _can_judge_hash(given, document) and given["DocumentHash"] != document.sha256:
        raise Refusal("InvalidDocument", f"DocumentHash is not that of the document {document.name}.")


def _check_platforms(given: Members, planned: list[DocumentStep], machines: list[ManagedInstance]) -> None:
    needs_linux = all(step.script is not None for step in planned)
    for machine in machines:
        if needs_linux and machine.platform != "Linux" and machine.id in given.get("InstanceIds", ()):
            raise Refusal("UnsupportedPlatformType", f"The document is for Linux, and {machine.id} runs Windows.")


def _check_bucket(exchange: Exchange) -> None:
    bucket = exchange.members.get("OutputS3BucketName")
    if bucket and not exchange.state.account.has_bucket(exchange.scope, bucket):
        refusal = Refusal("InvalidOutputFolder", f"The S3 bucket {bucket} doesn't exist.")
        refuse_or_trust(exchange.state, Lack(exchange.scope, "bucket", bucket), refusal)


def _list_unapplied(exchange: Exchange, document: CommandDocument, planned: list[DocumentStep]) -> None:
    given = exchange.members
    unchecked = exchange.state.unchecked
    details = {
        "AlarmConfiguration": "No alarm stops a command.",
        "NotificationConfig": "No notification is sent.",
        "ServiceRoleArn": "The role is not judged.",
    }
    if given.get("CloudWatchOutputConfig", {}).get("CloudWatchOutputEnabled"):
        details["CloudWatchOutputConfig"] = "No output goes to CloudWatch Logs."
    if not _can_judge_hash(given, document):
        details["DocumentHash"] = "It is taken to be the document's."
    if not document.is_version_known and given.get("DocumentVersion") not in ("$DEFAULT", "$LATEST", "1"):
        details["DocumentVersion"] = "The version is taken to exist."
    if given.get("InstanceIds"):
        details["Targets"] = "Beside InstanceIds, the command goes to the instances of both."
    for member, detail in details.items():
        if given.get(member):
            unchecked.add("field", f"{member} of SendCommand", detail)
    for step in planned:
        for doubt in step.doubts:
            unchecked.add(*doubt)


def _new_command(
    exchange: Exchange,
    book: CommandBook,
    document: CommandDocument,
    planned: list[DocumentStep],
    machines: list[ManagedInstance],
) -> SentCommand:
    ids = exchange.state.streams.next("command")
    while (command_id := ids.uuid()) in book.commands:  # Setting the same seed again restarts the sequence.
        pass
    positions = sorted(next(book.positions) for _ in machines)
    invocations = {}
    for machine, position in zip(machines, positions, strict=True):
        results = [PluginResult(step) for step in planned]
        invocations[machine.id] = InstanceInvocation(machine.id, machine.computer_name, results, machine, position)
    request = _DEFAULTS | exchange.members
    return SentCommand(command_id, document.name, request, planned, invocations, exchange.now, next(book.positions))
