"""S3's actions, which depend on more than the operation."""

from collections.abc import Iterator
from urllib.parse import parse_qs, unquote

from pcs_emulator.account import upload_forms
from pcs_emulator.account.exchange import Exchange
from pcs_emulator.account.moto.objects import bucket_owner
from pcs_emulator.kernel.wire import credential
from pcs_emulator.policy import actions
from pcs_emulator.policy.needs import UNKNOWN_OPERATION, Need

_ON_VERSIONS = {
    "s3:DeleteObject": "s3:DeleteObjectVersion",
    "s3:DeleteObjectTagging": "s3:DeleteObjectVersionTagging",
    "s3:GetObject": "s3:GetObjectVersion",
    "s3:GetObjectAcl": "s3:GetObjectVersionAcl",
    "s3:GetObjectTagging": "s3:GetObjectVersionTagging",
    "s3:PutObjectAcl": "s3:PutObjectVersionAcl",
    "s3:PutObjectTagging": "s3:PutObjectVersionTagging",
}
_FOR_HEADERS = {"x-amz-acl": "s3:PutObjectAcl", "x-amz-tagging": "s3:PutObjectTagging"}  # Of an upload.
_GRANTED_BY_ACLS = ("s3:DeleteObject", "s3:GetObject", "s3:ListBucket", "s3:PutObject")


def of(exchange: Exchange, action: str) -> Iterator[Need]:
    request = exchange.request
    if upload_forms.is_form(request):
        yield _on(exchange, "s3:PutObject", _path_of_upload(exchange))
        return
    if not exchange.action or "x-amz-account-id" in request.headers:  # S3 Control signs as S3 does.
        yield Need(f"s3{UNKNOWN_OPERATION}", is_named=False)
        return
    in_path = exchange.codec.in_path
    path = "/".join(in_path[member] for member in ("Bucket", "Key") if member in in_path)
    listed = exchange.readable_members.get("Delete", {}).get("Objects") if exchange.action == "DeleteObjects" else None
    if listed:
        yield from (_on(exchange, action, f"{path}/{entry['Key']}", "VersionId" in entry) for entry in listed)
        return
    yield _on(exchange, action, path, "versionId" in parse_qs(request.query))
    if action == "s3:PutObject":
        yield from (_on(exchange, name, path) for header, name in _FOR_HEADERS.items() if header in request.headers)
    if source := request.headers.get("x-amz-copy-source"):
        source_path, _, version = source.partition("?versionId=")
        yield _on(exchange, "s3:GetObject", unquote(source_path).lstrip("/"), bool(version))


def _path_of_upload(exchange: Exchange) -> str:
    """No operation of the model takes a form, so the bucket is read as that of a listing at the same URL."""
    from pcs_emulator.account.moto.protocols import Codec

    listing = Codec("s3", exchange.request._replace(method="GET"), "")
    key = upload_forms.object_key(exchange.request)
    return f"{listing.in_path['Bucket']}/{key}" if "Bucket" in listing.in_path else ""


def _on(exchange: Exchange, action: str, path: str, has_version: bool = False) -> Need:
    need = Need(_ON_VERSIONS.get(action, action) if has_version else action, is_named=actions.is_known(action))
    if not (path and exchange.is_judged):
        return need
    bucket = path.partition("/")[0]
    policy = exchange.state.account.bucket_policy(bucket)
    if policy and not action.startswith(_GRANTED_BY_ACLS):
        policy = policy._replace(has_acls=False)
    need = need.on(f"arn:{exchange.scope.partition}:s3:::{path}", policy)
    if credential(exchange.request).region:
        return need
    # A form or the older kind of signature: S3 serves such a request where its bucket is.
    with exchange.space as space:
        owner = bucket_owner(space, bucket)
        region = owner.buckets[bucket].region_name if owner else exchange.scope.region
    return need._replace(context={**need.context, "aws:requestedregion": [region]})
