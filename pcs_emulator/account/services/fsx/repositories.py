"""Links from Lustre to S3, and their tasks, which moto lacks. No data moves."""

from collections.abc import Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from pcs_emulator.account.exchange import Actions, Exchange, Members
from pcs_emulator.account.moto.objects import kept, new_id
from pcs_emulator.account.services.fsx import file_systems
from pcs_emulator.account.services.fsx.transitions import Life
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply

_MAX_ASSOCIATIONS = 8  # Of one file system.
_LINK_FILTERS = {"file-system-id": "FileSystemId"}
_TASK_FILTERS = {**_LINK_FILTERS, "task-lifecycle": "Lifecycle"}
_TASK_UNDER_WAY = ("EXECUTING", "CANCELING")


class _LinkOrTask(NamedTuple):
    id: str
    members: Members
    life: Life

    @property
    def subjects(self) -> set[str]:
        return {self.id, self.members["ResourceARN"], self.members["FileSystemId"]}

    @property
    def view(self) -> Members:
        view = self.members | self.life.members
        if "TaskId" in view and self.life.status not in _TASK_UNDER_WAY:
            view["EndTime"] = self.life.ended
        return view


class _Records(dict[str, dict[str, _LinkOrTask]]):
    """By noun, which is "Association" or "Task", and then by id."""


def _stored(exchange: Exchange, noun: str) -> dict[str, _LinkOrTask]:
    """Without those that have gone, by themselves or with their file system."""
    fsx = exchange.backend("fsx")
    records = kept(fsx, _Records).setdefault(noun, {})
    for record in list(records.values()):
        if record.life.status == "DELETED" or record.members["FileSystemId"] not in fsx.file_systems:
            del records[record.id]
    return records


def _find(exchange: Exchange, noun: str, name: str) -> _LinkOrTask:
    if record := _stored(exchange, noun).get(name):
        return record
    raise Refusal(f"DataRepository{noun}NotFound", f"{noun} '{name}' does not exist.")


def _links(exchange: Exchange) -> list[Members]:
    system_id = exchange.members["FileSystemId"]
    if file_systems.find(exchange, system_id).file_system_type != "LUSTRE":
        raise Refusal("UnsupportedOperation", "Only a Lustre file system has data repositories.")
    every = (link.members for link in _stored(exchange, "Association").values())
    return [link for link in every if link["FileSystemId"] == system_id]


def _repeated(exchange: Exchange, noun: str) -> _LinkOrTask | None:
    return next((record for record in _stored(exchange, noun).values() if record.life.is_repeated_by(exchange)), None)


def _associate(exchange: Exchange) -> Reply:
    given = exchange.members
    links = _links(exchange)
    if link := _repeated(exchange, "Association"):
        return exchange.reply(Association=link.view)
    path = PurePosixPath(given.get("FileSystemPath", "/"))
    if not (path.is_absolute() and given["DataRepositoryPath"].startswith("s3://")):
        raise Refusal("BadRequest", "FileSystemPath must start with / and DataRepositoryPath with s3://.")
    for other in (PurePosixPath(link["FileSystemPath"]) for link in links):
        if path.is_relative_to(other) or other.is_relative_to(path):
            raise Refusal("BadRequest", f"The path {path} overlaps {other}, which is linked already.")
    if len(links) >= _MAX_ASSOCIATIONS:
        raise Refusal("ServiceLimitExceeded", f"A file system has at most {_MAX_ASSOCIATIONS} associations.")
    link_id = new_id("dra")
    members = {
        "ImportedFileChunkSize": 1024,
        "FileSystemPath": "/",
        "BatchImportMetaDataOnCreate": False,
        **given,
        "AssociationId": link_id,
        "ResourceARN": exchange.scope.arn("fsx", f"association/{given['FileSystemId']}/{link_id}"),
    }
    link = _LinkOrTask(link_id, members, Life())
    link.life.start(exchange, link.subjects, "CREATING", "AVAILABLE")
    _stored(exchange, "Association")[link_id] = link
    return exchange.reply(Association=link.view)


def _update(exchange: Exchange) -> Reply:
    link = _find(exchange, "Association", exchange.members["AssociationId"])
    link.members.update(exchange.members)
    return exchange.reply(Association=link.view)


def _delete(exchange: Exchange) -> Reply:
    link = _find(exchange, "Association", exchange.members["AssociationId"])
    if link.life.status != "DELETING":
        link.life.move(exchange, link.subjects, "DELETING", "DELETED")
    return exchange.reply(Lifecycle="DELETING", **exchange.members)


def _start_task(exchange: Exchange) -> Reply:
    system_id = exchange.members["FileSystemId"]
    lustre = file_systems.find(exchange, system_id).lustre_configuration or {}
    if not (_links(exchange) or lustre.get("ImportPath")):
        raise Refusal("BadRequest", "The file system is linked to no data repository.")
    if task := _repeated(exchange, "Task"):
        return exchange.reply(DataRepositoryTask=task.view)
    task_id = new_id("task")
    members = {
        **exchange.members,
        "TaskId": task_id,
        "ResourceARN": exchange.scope.arn("fsx", f"task/{task_id}"),
        "Status": {"TotalCount": 0, "SucceededCount": 0, "FailedCount": 0, "LastUpdatedTime": exchange.now},
        "StartTime": exchange.now,
    }
    task = _LinkOrTask(task_id, members, Life())
    task.life.start(exchange, task.subjects, "EXECUTING", "SUCCEEDED")
    _stored(exchange, "Task")[task_id] = task
    exchange.state.unchecked.add("delivery", f"data repository tasks of {system_id}", "They move no data.")
    return exchange.reply(DataRepositoryTask=task.view | {"Lifecycle": "PENDING"})


def _cancel_task(exchange: Exchange) -> Reply:
    task = _find(exchange, "Task", exchange.members["TaskId"])
    if task.life.status not in _TASK_UNDER_WAY:
        raise Refusal("DataRepositoryTaskEnded", f"The task {task.id} has ended.")
    task.life.move(exchange, task.subjects, "CANCELING", "CANCELED")
    return exchange.reply(Lifecycle=task.life.status, TaskId=task.id)


def _describe(noun: str, member: str, filters: Mapping[str, str], exchange: Exchange) -> Reply:
    named = [_find(exchange, noun, name) for name in exchange.members.get(f"{noun}Ids", [])]
    found = [record.view for record in named or _stored(exchange, noun).values()]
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
