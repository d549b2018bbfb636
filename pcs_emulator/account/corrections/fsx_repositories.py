"""Links from Lustre to S3, and their tasks, which moto lacks. No data moves, and both are finished at once."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import PurePosixPath

from pcs_emulator.account.corrections.ec2_listing import new_id, paged
from pcs_emulator.account.exchange import Exchange, Members
from pcs_emulator.account.moto.space import kept
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply

_MAX_ASSOCIATIONS = 8  # Of one file system.


class _Associations(dict[str, Members]):
    pass


class _Tasks(dict[str, Members]):
    pass


_Kind = Callable[[], dict[str, Members]]


def _stored(exchange: Exchange, kind: _Kind) -> dict[str, Members]:
    """Without those whose file system has gone."""
    fsx = exchange.backend("fsx")
    stored = kept(fsx, kind)
    for name in [name for name, item in stored.items() if item["FileSystemId"] not in fsx.file_systems]:
        del stored[name]
    return stored


def _links(exchange: Exchange) -> list[Members]:
    system_id = exchange.members["FileSystemId"]
    if not (system := exchange.backend("fsx").file_systems.get(system_id)):
        raise Refusal("FileSystemNotFound", f"File system '{system_id}' does not exist.")
    if system.file_system_type != "LUSTRE":
        raise Refusal("UnsupportedOperation", "Only a Lustre file system has data repositories.")
    return [link for link in _stored(exchange, _Associations).values() if link["FileSystemId"] == system_id]


def _repeated(exchange: Exchange, kind: _Kind) -> Members | None:
    token = exchange.members.get("ClientRequestToken")
    return next(
        (item for item in _stored(exchange, kind).values() if token and item.get("ClientRequestToken") == token), None
    )


def _associate(exchange: Exchange) -> Reply:
    given, links = exchange.members, _links(exchange)
    if link := _repeated(exchange, _Associations):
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
    link = _stored(exchange, _Associations)[link_id] = (
        {"ImportedFileChunkSize": 1024, "FileSystemPath": "/", "BatchImportMetaDataOnCreate": False}
        | given
        | {
            "AssociationId": link_id,
            "ResourceARN": exchange.scope.arn("fsx", f"association/{given['FileSystemId']}/{link_id}"),
            "Lifecycle": "AVAILABLE",
            "CreationTime": exchange.now,
        }
    )
    return exchange.reply(Association=link | {"Lifecycle": "CREATING"})


def _link(exchange: Exchange) -> Members:
    if link := _stored(exchange, _Associations).get(link_id := exchange.members["AssociationId"]):
        return link
    raise Refusal("DataRepositoryAssociationNotFound", f"Association '{link_id}' does not exist.")


def _update(exchange: Exchange) -> Reply:
    (link := _link(exchange)).update(
        {name: value for name, value in exchange.members.items() if name != "ClientRequestToken"}
    )
    return exchange.reply(Association=link)


def _delete(exchange: Exchange) -> Reply:
    del _stored(exchange, _Associations)[_link(exchange)["AssociationId"]]
    return exchange.reply(Lifecycle="DELETING", **exchange.members)


def _start_task(exchange: Exchange) -> Reply:
    given, now = exchange.members, exchange.now
    system = _links(exchange) or exchange.backend("fsx").file_systems[given["FileSystemId"]].lustre_configuration
    if not (isinstance(system, list) or (system and system.get("ImportPath"))):
        raise Refusal("BadRequest", "The file system is linked to no data repository.")
    if not (task := _repeated(exchange, _Tasks)):
        task_id = new_id("task")
        task = _stored(exchange, _Tasks)[task_id] = given | {
            "TaskId": task_id,
            "ResourceARN": exchange.scope.arn("fsx", f"task/{task_id}"),
            "Lifecycle": "SUCCEEDED",
            "Status": {"TotalCount": 0, "SucceededCount": 0, "FailedCount": 0, "LastUpdatedTime": now},
            **dict.fromkeys(("CreationTime", "StartTime", "EndTime"), now),
        }
    return exchange.reply(DataRepositoryTask=task | {"Lifecycle": "PENDING", "EndTime": None})


def _cancel_task(exchange: Exchange) -> Reply:
    if (task_id := exchange.members["TaskId"]) in _stored(exchange, _Tasks):
        raise Refusal("DataRepositoryTaskEnded", f"The task {task_id} has ended.")
    raise Refusal("DataRepositoryTaskNotFound", f"Task '{task_id}' does not exist.")


def _describe(kind: _Kind, noun: str, member: str, filters: Mapping[str, str], exchange: Exchange) -> Reply:
    given, stored = exchange.members, _stored(exchange, kind)
    if unknown := [name for name in given.get(f"{noun}Ids", []) if name not in stored]:
        raise Refusal(f"DataRepository{noun}NotFound", f"{noun} '{unknown[0]}' does not exist.")
    found = [stored[name] for name in given.get(f"{noun}Ids") or stored]
    for wanted in given.get("Filters", []):
        if wanted.get("Name") not in filters:
            raise Refusal("NotImplemented", f"Of the filters, only {' and '.join(filters)} are implemented.")
        found = [item for item in found if item[filters[wanted["Name"]]] in wanted.get("Values", [])]
    return exchange.reply(**paged(member, found, given))


_BY_SYSTEM = {"file-system-id": "FileSystemId"}
ACTIONS: dict[str, Callable[[Exchange], Reply]] = {
    "CancelDataRepositoryTask": _cancel_task,
    "CreateDataRepositoryAssociation": _associate,
    "CreateDataRepositoryTask": _start_task,
    "DeleteDataRepositoryAssociation": _delete,
    "DescribeDataRepositoryAssociations": partial(_describe, _Associations, "Association", "Associations", _BY_SYSTEM),
    "DescribeDataRepositoryTasks": partial(
        _describe, _Tasks, "Task", "DataRepositoryTasks", _BY_SYSTEM | {"task-lifecycle": "Lifecycle"}
    ),
    "UpdateDataRepositoryAssociation": _update,
}
