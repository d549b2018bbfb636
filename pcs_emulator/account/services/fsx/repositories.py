"""Links from Lustre to S3, and their tasks, which moto lacks. No data moves, and both are finished at once."""

from collections.abc import Mapping
from functools import partial
from pathlib import PurePosixPath

from pcs_emulator.account.exchange import Actions, Exchange, Members
from pcs_emulator.account.moto.objects import kept, new_id
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply

_MAX_ASSOCIATIONS = 8  # Of one file system.
_LINK_FILTERS = {"file-system-id": "FileSystemId"}
_TASK_FILTERS = {**_LINK_FILTERS, "task-lifecycle": "Lifecycle"}


class _Records(dict[str, dict[str, Members]]):
    """By noun, which is "Association" or "Task", and then by id."""


def _stored(exchange: Exchange, noun: str) -> dict[str, Members]:
    """Without those whose file system has gone."""
    fsx = exchange.backend("fsx")
    records = kept(fsx, _Records)
    before = records.get(noun, {})
    records[noun] = {name: item for name, item in before.items() if item["FileSystemId"] in fsx.file_systems}
    return records[noun]


def _find(exchange: Exchange, noun: str, name: str) -> Members:
    if item := _stored(exchange, noun).get(name):
        return item
    raise Refusal(f"DataRepository{noun}NotFound", f"{noun} '{name}' does not exist.")


def _links(exchange: Exchange) -> list[Members]:
    system_id = exchange.members["FileSystemId"]
    if not (system := exchange.backend("fsx").file_systems.get(system_id)):
        raise Refusal("FileSystemNotFound", f"File system '{system_id}' does not exist.")
    if system.file_system_type != "LUSTRE":
        raise Refusal("UnsupportedOperation", "Only a Lustre file system has data repositories.")
    return [link for link in _stored(exchange, "Association").values() if link["FileSystemId"] == system_id]


def _repeated(exchange: Exchange, noun: str) -> Members | None:
    token = exchange.members.get("ClientRequestToken")
    items = _stored(exchange, noun).values()
    return next((item for item in items if token and item.get("ClientRequestToken") == token), None)


def _associate(exchange: Exchange) -> Reply:
    given = exchange.members
    links = _links(exchange)
    if link := _repeated(exchange, "Association"):
        return exchange.reply(Association=link)
    path = PurePosixPath(given.get("FileSystemPath", "/"))
    if not (path.is_absolute() and given["DataRepositoryPath"].startswith("s3://")):
        raise Refusal("BadRequest", "FileSystemPath must start with / and DataRepositoryPath with s3://.")
    for other in (PurePosixPath(link["FileSystemPath"]) for link in links):
        if path.is_relative_to(other) or other.is_relative_to(path):
            raise Refusal("BadRequest", f"The path {path} overlaps {other}, which is linked already.")
    if len(links) >= _MAX_ASSOCIATIONS:
        raise Refusal("ServiceLimitExceeded", f"A file system has at most {_MAX_ASSOCIATIONS} associations.")
    link_id = new_id("dra")
    link = {
        "ImportedFileChunkSize": 1024,
        "FileSystemPath": "/",
        "BatchImportMetaDataOnCreate": False,
        **given,
        "AssociationId": link_id,
        "ResourceARN": exchange.scope.arn("fsx", f"association/{given['FileSystemId']}/{link_id}"),
        "Lifecycle": "AVAILABLE",
        "CreationTime": exchange.now,
    }
    _stored(exchange, "Association")[link_id] = link
    return exchange.reply(Association={**link, "Lifecycle": "CREATING"})


def _update(exchange: Exchange) -> Reply:
    link = _find(exchange, "Association", exchange.members["AssociationId"])
    link.update({name: value for name, value in exchange.members.items() if name != "ClientRequestToken"})
    return exchange.reply(Association=link)


def _delete(exchange: Exchange) -> Reply:
    link = _find(exchange, "Association", exchange.members["AssociationId"])
    del _stored(exchange, "Association")[link["AssociationId"]]
    return exchange.reply(Lifecycle="DELETING", **exchange.members)


def _start_task(exchange: Exchange) -> Reply:
    links = _links(exchange)
    lustre = exchange.backend("fsx").file_systems[exchange.members["FileSystemId"]].lustre_configuration or {}
    if not (links or lustre.get("ImportPath")):
        raise Refusal("BadRequest", "The file system is linked to no data repository.")
    if not (task := _repeated(exchange, "Task")):
        task_id = new_id("task")
        task = {
            **exchange.members,
            "TaskId": task_id,
            "ResourceARN": exchange.scope.arn("fsx", f"task/{task_id}"),
            "Lifecycle": "SUCCEEDED",
            "Status": {"TotalCount": 0, "SucceededCount": 0, "FailedCount": 0, "LastUpdatedTime": exchange.now},
            **dict.fromkeys(("CreationTime", "StartTime", "EndTime"), exchange.now),
        }
        _stored(exchange, "Task")[task_id] = task
        subject = f"data repository tasks of {task['FileSystemId']}"
        exchange.state.unchecked.add("delivery", subject, "They succeed, and move no data.")
    return exchange.reply(DataRepositoryTask={**task, "Lifecycle": "PENDING", "EndTime": None})


def _cancel_task(exchange: Exchange) -> Reply:
    task = _find(exchange, "Task", exchange.members["TaskId"])
    raise Refusal("DataRepositoryTaskEnded", f"The task {task['TaskId']} has ended.")


def _describe(noun: str, member: str, filters: Mapping[str, str], exchange: Exchange) -> Reply:
    named = [_find(exchange, noun, name) for name in exchange.members.get(f"{noun}Ids", [])]
    found = named or list(_stored(exchange, noun).values())
    for wanted in exchange.members.get("Filters", []):
        if wanted.get("Name") not in filters:
            raise Refusal("NotImplemented", f"Of the filters, only {' and '.join(filters)} are implemented.")
        found = [item for item in found if item[filters[wanted["Name"]]] in wanted.get("Values", [])]
    return exchange.paged_reply(member, found)


ACTIONS: Actions = {
    "CancelDataRepositoryTask": _cancel_task,
    "CreateDataRepositoryAssociation": _associate,
    "CreateDataRepositoryTask": _start_task,
    "DeleteDataRepositoryAssociation": _delete,
    "DescribeDataRepositoryAssociations": partial(_describe, "Association", "Associations", _LINK_FILTERS),
    "DescribeDataRepositoryTasks": partial(_describe, "Task", "DataRepositoryTasks", _TASK_FILTERS),
    "UpdateDataRepositoryAssociation": _update,
}
