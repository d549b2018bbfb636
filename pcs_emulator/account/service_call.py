"""The steps around a call to any service but PCS: authorize, inject, run, record."""

import re
from collections.abc import Callable

from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.log import report_fault
from pcs_emulator.kernel.scope import Caller
from pcs_emulator.kernel.wire import Reply, Request, refusal_reply
from pcs_emulator.pcs import permissions
from pcs_emulator.pcs.faults import InjectedError
from pcs_emulator.pcs.store.state import State

_PREFIXES = {"cloudcontrolapi": "cloudformation", "monitoring": "cloudwatch", "tagging": "tag"}  # By signing name.
_ACTIONS = {
    "lambda:Invoke": "lambda:InvokeFunction",
    "s3:DeleteObjects": "s3:DeleteObject",
    "s3:HeadObject": "s3:GetObject",
    "s3:ListBuckets": "s3:ListAllMyBuckets",
    "sqs:DeleteMessageBatch": "sqs:DeleteMessage",
    "sqs:SendMessageBatch": "sqs:SendMessage",
    **dict.fromkeys(("s3:HeadBucket", "s3:ListObjects", "s3:ListObjectsV2"), "s3:ListBucket"),
    **dict.fromkeys(
        ("s3:CompleteMultipartUpload", "s3:CopyObject", "s3:CreateMultipartUpload", "s3:UploadPart"), "s3:PutObject"
    ),
}
# The first three need no permission, and AssumeRole is judged together with its trust policy.
_NOT_JUDGED_HERE = ("sts:AssumeRoleWithWebIdentity", "sts:GetCallerIdentity", "sts:GetSessionToken", "sts:AssumeRole")
_READ = re.compile("(Describe|Get|Head|List)[A-Z].*")  # No model says which operations only read.
_STATUSES = {
    "InternalError": 500,
    "InternalFailure": 500,
    "InternalServerError": 500,
    "ServiceUnavailable": 503,
    "SlowDown": 503,
}
_CODE = re.compile(rb'<Code>([\w.-]+)<|"(?:__type|[Cc]ode|ErrorCode)": ?"(?:[^"#]*#)?([\w.-]+)"')
_MESSAGE = re.compile(rb'<Message>([^<]*)<|"[Mm]essage": ?"((?:[^"\\]|\\.)*)"')


def denied(service: str, request: Request, message: str) -> Refusal:
    if service == "ec2":
        return Refusal("UnauthorizedOperation", f"You are not authorized to perform this operation. {message}", 403)
    if "x-amz-target" in request.headers:
        return Refusal("AccessDeniedException", message)
    return Refusal("AccessDenied" if service == "s3" or request.path == "/" else "AccessDeniedException", message, 403)


def serve(state: State, caller: Caller, service: str, action: str, request: Request, run: Callable[[], Reply]) -> Reply:
    injected, outcome = None, None
    try:
        _authorize(state, caller, service, action, request)
        injected = _take_error(state, caller, service, action, request)
        if not injected or injected.after_commit:
            reply = run()
        if injected:
            raise Refusal(injected.error, injected.message, _STATUSES.get(injected.error, 400))
    except Exception as error:
        refusal = error if isinstance(error, Refusal) else Refusal("InternalFailure", report_fault(error), 500)
        reply, outcome = refusal_reply(request, service, refusal), (refusal.code, str(refusal))
    resource = request.path[:200] if request.path != "/" else None
    state.calls.add(
        service, action or request.method, caller, state.timeline.now, b"", resource, *outcome or _outcome(reply)
    )
    return reply._replace(delay=injected.delay) if injected else reply


def _authorize(state: State, caller: Caller, service: str, action: str, request: Request) -> None:
    name = f"{_PREFIXES.get(service, service)}:{action}"
    if not action or name in _NOT_JUDGED_HERE or (caller.is_provider and _READ.fullmatch(action)):
        return
    if message := permissions.judge_action(state, caller, _ACTIONS.get(name, name)):
        raise denied(service, request, message)


def _take_error(state: State, caller: Caller, service: str, action: str, request: Request) -> InjectedError | None:
    for error in state.faults.errors:
        is_meant = error.operation in (f"{service}:{action}", f"{service}:*") and error.account in (
            None,
            caller.scope.account,
        )
        if is_meant and (
            not error.resource or error.resource in request.path or error.resource.encode() in request.body
        ):
            state.faults.spend_error(error)
            return error
    return None


def _outcome(reply: Reply) -> tuple[str, str | None]:
    if reply.status < 400:
        return "OK", None
    code, message = (
        match and (match[1] or match[2] or b"").decode(errors="replace")
        for match in (each.search(reply.body[:8000]) for each in (_CODE, _MESSAGE))
    )
    in_header = next((value for name, value in reply.headers if name.lower() == "x-amzn-errortype"), None)
    return code or in_header or f"HTTP {reply.status}", message or f"HTTP {reply.status}"
