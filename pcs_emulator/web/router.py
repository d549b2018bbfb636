"""Sends an AWS request to the service that it is for."""

import logging

from pcs_emulator.account import upload_forms
from pcs_emulator.account.exchange import Forward
from pcs_emulator.account.identity import identify
from pcs_emulator.api.errors import PcsError, ValidationException
from pcs_emulator.calls.chain import as_refusal
from pcs_emulator.core.lock import Core
from pcs_emulator.core.world import World
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.log import log_line
from pcs_emulator.kernel.scope import DEFAULT_REGION, Caller
from pcs_emulator.kernel.wire import (
    Reply,
    Request,
    credential,
    json_reply,
    named_action,
    refusal_reply,
)
from pcs_emulator.pcs.call import PcsCall

MIB = 1024 * 1024
MAX_UPLOAD = 256 * MIB
_MAX_BODY = {"pcs": MIB, "cloudcontrolapi": MIB, "cloudformation": 4 * MIB, "s3": MAX_UPLOAD, "lambda": MAX_UPLOAD}
_MAX_OTHER_BODY = 8 * MIB
_SERVICES_BY_TARGET = {"AWSParallelComputingService": "pcs", "CloudApiService": "cloudcontrolapi"}


def route(core: Core, request: Request, forward: Forward | None = None) -> Reply:
    service = None
    try:
        signed = credential(request)
        if not signed.key and upload_forms.is_form(request):
            signed = upload_forms.signer(request)
        target = request.headers.get("x-amz-target", "").partition(".")[0]
        service = _SERVICES_BY_TARGET.get(target) or signed.service or "s3"  # moto, too, takes the unknown for S3.
        _check_size(service, request)
        if service == "cloudformation":
            with core as world:
                world.cloudformation.let_work_finish(named_action(request))
        with core as world:
            caller = identify(world.state, world.space, signed.key, signed.region or DEFAULT_REGION)
            reply = _serve(world, caller._replace(origin=core.origin()), service, request, forward)
        if reply.delay:
            world.ended.wait(reply.delay)
        return reply
    except PcsError as error:
        return json_reply(error.body(), error.status)
    except Exception as error:  # Before there was a call: its service or its caller could not be told.
        refusal = as_refusal(error)
    finally:
        core.send_deliveries()
    log_line(logging.INFO, service, named_action(request), f"{refusal.code}: {refusal}")
    return refusal_reply(request, service, refusal)


def _check_size(service: str, request: Request) -> None:
    limit = _MAX_BODY.get(service, _MAX_OTHER_BODY)
    if len(request.body) <= limit:
        return
    message = f"The request has {len(request.body)} bytes, but the limit for {service} is {limit // MIB} MiB."
    if service == "pcs":
        raise ValidationException(message, "cannotParse")
    raise Refusal("RequestEntityTooLarge", message, 413)


def _serve(world: World, caller: Caller, service: str, request: Request, forward: Forward | None) -> Reply:
    if service == "pcs":
        return _serve_pcs(world, caller, request)
    if service in ("cloudformation", "cloudcontrolapi"):
        return world.cloudformation.serve(caller, service, request)
    if request.method == "PUT" and world.has_cloudformation and (taken := world.cloudformation.take_callback(request)):
        return taken
    return world.gateway.serve(caller, service, request, forward=forward)


def _serve_pcs(world: World, caller: Caller, request: Request) -> Reply:
    operation = request.headers.get("x-amz-target", "").partition(".")[2]
    try:
        body = world.chain.serve(PcsCall(world.state, caller, operation, request.body))
    except PcsError as error:
        return json_reply(error.body(), error.status)._replace(delay=error.delay)
    return json_reply(body)
