"""A form that is posted to a bucket. It has its object's key and its signer's among its fields."""

from contextlib import suppress

from pcs_emulator.kernel.wire import Credential, Request, scoped_credential

_LONGEST_FORM = 20_000  # S3's limit on the fields before the file.


def is_form(request: Request) -> bool:
    return request.method == "POST" and request.headers.get("content-type", "").startswith("multipart/form-data")


def signer(request: Request) -> Credential:
    fields = _fields(request)
    scoped = scoped_credential(fields.get("x-amz-credential", ""))
    return scoped or Credential(fields.get("awsaccesskeyid", "")[:128], None, "s3")


def object_key(request: Request) -> str:
    fields = _fields(request)
    return fields.get("key", "").replace("${filename}", fields.get("file", ""))


def _fields(request: Request) -> dict[str, str]:
    """By lower-case name. The file, which comes last and is not read, gives its name."""
    from werkzeug.http import parse_options_header  # Slow to import, and few post a form.
    from werkzeug.sansio import multipart

    _, options = parse_options_header(request.headers["content-type"])
    decoder = multipart.MultipartDecoder(options.get("boundary", "").encode())
    decoder.receive_data(request.body[:_LONGEST_FORM])
    fields: dict[str, str] = {}
    name = ""
    with suppress(ValueError):  # A malformed form is moto's to refuse.
        for event in iter(decoder.next_event, multipart.NEED_DATA):
            if isinstance(event, multipart.File):
                return fields | {"file": event.filename}
            if isinstance(event, multipart.Field):
                name = (event.name or "").lower()
            elif isinstance(event, multipart.Data):
                fields[name] = event.data.decode(errors="replace")
    return fields
