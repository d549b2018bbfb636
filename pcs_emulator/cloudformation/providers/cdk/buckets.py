"""Filling and emptying buckets."""

import io
import json
import mimetypes
import zipfile
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from pcs_emulator.cloudformation.account_client import AccountClient
from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.providers.cdk.adjustments import CdkProperties
from pcs_emulator.cloudformation.providers.common import unless_gone
from pcs_emulator.cloudformation.providers.reading import all_pages
from pcs_emulator.kernel.wire import request_id

MAX_DEPLOYED_BYTES = 128 * 1024 * 1024
_MAX_DELETED_AT_ONCE = 1000
_AUTO_DELETE_TAG = "aws-cdk:auto-delete-objects"
_OWNER_TAG = "aws-cdk:cr-owned"


class _Folder(NamedTuple):
    bucket: str
    prefix: str


class _AutoDeleteProperties(CdkProperties):
    bucket_name: str


class _DeploymentProperties(CdkProperties):
    source_bucket_names: list[str]
    source_object_keys: list[str]
    source_markers: list[dict[str, str]] = []
    source_markers_config: list[dict[str, str]] = []
    destination_bucket_name: str
    destination_bucket_key_prefix: str = ""
    destination_bucket_arn: str | None = None
    extract: bool = True
    prune: bool = True
    retain_on_delete: bool = True
    output_object_keys: bool = True
    exclude: list[str] = []
    include: list[str] = []
    user_metadata: dict[str, str] = {}
    system_metadata: dict[str, str] = {}

    @property
    def folder(self) -> _Folder:
        prefix = self.destination_bucket_key_prefix.strip("/")
        return _Folder(self.destination_bucket_name, f"{prefix}/" if prefix else "")

    def covers(self, name: str) -> bool:
        is_included = any(fnmatchcase(name, pattern) for pattern in self.include)
        return is_included or not any(fnmatchcase(name, pattern) for pattern in self.exclude)


def _tags(client: AccountClient, bucket: str) -> dict[str, str]:
    with unless_gone():
        return {tag["Key"]: tag["Value"] for tag in client.call("s3", "GetBucketTagging", {"Bucket": bucket})["TagSet"]}
    return {}


def auto_delete(client: AccountClient, event: dict[str, Any]) -> dict[str, Any]:
    bucket = _AutoDeleteProperties.model_validate(event["ResourceProperties"]).bucket_name
    if event["RequestType"] != "Delete":
        return {"PhysicalResourceId": bucket}
    if _tags(client, bucket).get(_AUTO_DELETE_TAG) == "true":  # Without the tag, its owner has changed their mind.
        listed = all_pages(client, "s3", "ListObjectVersions", {"Bucket": bucket})
        _delete(client, bucket, [*listed.get("Versions", []), *listed.get("DeleteMarkers", [])])
    return {}


def deploy(client: AccountClient, event: dict[str, Any]) -> dict[str, Any]:
    given = _DeploymentProperties.model_validate(event["ResourceProperties"])
    bucket, prefix = given.folder
    if event["RequestType"] == "Delete":
        owner = ":".join(filter(None, [_OWNER_TAG, given.destination_bucket_key_prefix]))
        if not given.retain_on_delete and not any(key.startswith(owner) for key in _tags(client, bucket)):
            with unless_gone():
                _remove(client, given.folder)
        return {}
    old = _DeploymentProperties.model_validate(event.get("OldResourceProperties") or event["ResourceProperties"])
    if old.folder != given.folder and not given.retain_on_delete:
        _remove(client, old.folder)
    files = _files(client, given)
    if given.prune:
        _remove(client, given.folder, lambda name: name not in files and given.covers(name))
    headers = {name.replace("-", ""): value for name, value in given.system_metadata.items()}
    for name in filter(given.covers, files):
        members = {"Bucket": bucket, "Key": prefix + name, "Body": files[name], "Metadata": given.user_metadata}
        client.call("s3", "PutObject", {"contenttype": mimetypes.guess_type(name)[0], **headers, **members})
    keys = given.source_object_keys if given.output_object_keys else []
    return {
        "PhysicalResourceId": event.get("PhysicalResourceId") or f"aws.cdk.s3deployment.{request_id()}",
        "Data": {"DestinationBucketArn": given.destination_bucket_arn, "SourceObjectKeys": keys},
    }


def _files(client: AccountClient, given: _DeploymentProperties) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    room = MAX_DEPLOYED_BYTES
    for number, (bucket, key) in enumerate(zip(given.source_bucket_names, given.source_object_keys, strict=False)):
        content = client.call("s3", "GetObject", {"Bucket": bucket, "Key": key})["Body"].read()
        if not given.extract:
            files[key.rpartition("/")[2]] = content
            continue
        markers = given.source_markers[number] if number < len(given.source_markers) else {}
        config = given.source_markers_config[number] if number < len(given.source_markers_config) else {}
        try:
            archive = zipfile.ZipFile(io.BytesIO(content))
            for member in archive.infolist():
                if member.is_dir():
                    continue
                room = _spend(room, member.file_size)
                text = archive.read(member)
                for marker, value in markers.items():
                    escaped = json.dumps(value)[1:-1] if config.get("jsonEscape") == "true" else value
                    room = _spend(room, text.count(marker.encode()) * len(escaped))
                    text = text.replace(marker.encode(), escaped.encode())
                files[member.filename] = text
        except zipfile.BadZipFile:
            raise ResourceError(f"s3://{bucket}/{key} is not a zip file.") from None
    return files


def _spend(room: int, size: int) -> int:
    if size > room:
        raise ResourceError(f"The emulator deploys at most {MAX_DEPLOYED_BYTES} bytes to a bucket at once.")
    return room - size


def _remove(client: AccountClient, folder: _Folder, is_unwanted: Callable[[str], bool] = lambda name: True) -> None:
    listed = all_pages(client, "s3", "ListObjectsV2", {"Bucket": folder.bucket, "Prefix": folder.prefix})
    unwanted = [found for found in listed.get("Contents", []) if is_unwanted(found["Key"].removeprefix(folder.prefix))]
    _delete(client, folder.bucket, unwanted)


def _delete(client: AccountClient, bucket: str, listed: list[dict[str, Any]]) -> None:
    objects = [{"Key": found["Key"], "VersionId": found.get("VersionId")} for found in listed]
    for start in range(0, len(objects), _MAX_DELETED_AT_ONCE):
        batch = objects[start : start + _MAX_DELETED_AT_ONCE]
        client.call("s3", "DeleteObjects", {"Bucket": bucket, "Delete": {"Objects": batch}})
