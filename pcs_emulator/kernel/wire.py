"""An HTTP exchange, whether it came over a socket or was intercepted in botocore."""

import json
import re
from typing import Any, NamedTuple
from urllib.parse import parse_qs

from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.ids import Ids

_SIGV4_SCOPE = re.compile(r"([^/\s]{1,128})/\d{8}/([a-z0-9-]{1,40})/([A-Za-z0-9.-]{1,60})/aws4_request")
_SIGV4_HEADER = re.compile(rf"AWS4-[A-Z0-9-]+ +Credential={_SIGV4_SCOPE.pattern}\b")
_SIGV2_HEADER = re.compile(r"AWS ([^:\s]{1,128}):\S+$")
_FORM_ACTION = re.compile(rb"(?:^|&)Action=(\w{1,100})(?:&|$)")
_AWS_HOST = re.compile(r"\.(aws|amazon(aws|webservices)\.(com|com\.cn|eu)|(ic|sgov)\.gov|adc-e\.uk|scloud)$")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_REQUEST_IDS = Ids(None)  # uuid4 would make a system call for each, and with it hand the GIL over.
_JSON_TYPE = "application/x-amz-json-1.0"


class Request(NamedTuple):
    method: str
    path: str  # Still percent-encoded.
    query: str
    headers: dict[str, str]  # By lower-case name.
    body: bytes


class Reply(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    body: bytes
    delay: float = 0  # Real seconds to wait before it is sent, with no lock held.
    hint: str = ""  # Of a refusal, for a stack that made the call. It is not sent.


class Credential(NamedTuple):
    key: str = ""
    region: str | None = None
    service: str | None = None


class WrittenRefusal(Refusal):
    """One whose reply the service has written itself."""

    def __init__(self, code: str, message: str, reply: Reply) -> None:
        super().__init__(code, message, reply.status)
        self.reply = reply


def credential(request: Request) -> Credential:
    """What the request says it is signed with. Signatures are not verified, and a request may have none."""
    if header := request.headers.get("authorization"):
        if match := _SIGV4_HEADER.match(header):
            return Credential(*match.groups())
        if match := _SIGV2_HEADER.match(header):
            return Credential(match[1], None, "s3")
        raise Refusal(
            "IncompleteSignatureException",
            "Authorization must start with AWS4-HMAC-SHA256 Credential=KEY/DATE/REGION/SERVICE/aws4_request.",
        )
    if "X-Amz-Credential=" in request.query:
        presigned = parse_qs(request.query).get("X-Amz-Credential", [""])[0]
        if scoped := scoped_credential(presigned):
            return scoped
    if "AWSAccessKeyId=" in request.query:  # As boto3 presigns a URL by default.
        return Credential(parse_qs(request.query).get("AWSAccessKeyId", [""])[0][:128], None, "s3")
    return Credential()


def scoped_credential(text: str) -> Credential | None:
    match = _SIGV4_SCOPE.fullmatch(text)
    return Credential(*match.groups()) if match else None


def is_aws_host(name: str) -> bool:
    return bool(_AWS_HOST.search(name))


def request_id() -> str:
    return _REQUEST_IDS.uuid()


def json_reply(body: bytes | dict[str, Any], status: int = 200) -> Reply:
    encoded = body if isinstance(body, bytes) else json.dumps(body).encode()
    return Reply(status, [("Content-Type", _JSON_TYPE), ("x-amzn-RequestId", request_id())], encoded)


def xml_reply(document: dict[str, Any], status: int = 200) -> Reply:
    import xmltodict  # Only for those who call more than PCS.

    text = xmltodict.unparse(_fit_for_xml(document))
    headers = [("Content-Type", "text/xml"), ("x-amzn-RequestId", request_id())]
    return Reply(status, headers, text.replace("\r", "&#13;").encode())


def _fit_for_xml(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _fit_for_xml(part) for name, part in value.items()}
    if isinstance(value, list):
        return [_fit_for_xml(item) for item in value]
    return _NOT_IN_XML.sub("\ufffd", value) if isinstance(value, str) else value


def refusal_reply(request: Request, service: str | None, refusal: Refusal) -> Reply:
    """The refusal in the protocol that the request's client can read."""
    reply = refusal.reply if isinstance(refusal, WrittenRefusal) else _error_reply(request, service, refusal)
    return reply._replace(delay=refusal.delay, hint=refusal.hint)


def _error_reply(request: Request, service: str | None, refusal: Refusal) -> Reply:
    error = {"Code": refusal.code, "Message": refusal.message}
    if service == "ec2":
        return xml_reply({"Response": {"Errors": {"Error": error}, "RequestID": request_id()}}, refusal.status)
    if "x-amz-target" not in request.headers:
        if service == "s3":
            return xml_reply({"Error": error}, refusal.status)
        is_form = "urlencoded" in request.headers.get("content-type", "")
        if is_form or service in ("cloudformation", "cloudfront", "route53"):
            document = {"Error": {"Type": "Sender", **error}, "RequestId": request_id()}
            return xml_reply({"ErrorResponse": document}, refusal.status)
    return json_reply({"__type": refusal.code, "message": refusal.message}, refusal.status)


def named_action(request: Request) -> str:
    """The action, in the protocols that spell it out. In a REST protocol only the service's routes can tell."""
    if target := request.headers.get("x-amz-target"):
        return target.rpartition(".")[2][:100]
    if "smithy-protocol" in request.headers:
        return request.path.rpartition("/")[2][:100]
    is_form = request.method == "POST" and request.path == "/"
    named = _FORM_ACTION.search(request.query.encode() + b"&" + (request.body if is_form else b""))
    return named[1].decode() if named else ""
