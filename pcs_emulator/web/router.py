"""Sends an AWS request to the service that it is for."""

import logging
import re

from pcs_emulator.account.gateway import UNLOCKED_SERVICES, Forward
from pcs_emulator.account.lookups import identify
from pcs_emulator.api.errors import PcsError, ValidationException
from pcs_emulator.core import Core, World
from pcs_emulator.log import log_line
from pcs_emulator.service import dispatch
from pcs_emulator.service.account import DEFAULT_REGION
from pcs_emulator.wire import (
    CUSTOM_RESOURCE_TOKEN,
    Credential,
    Refusal,
    Reply,
    Request,
    credential,
    json_reply,
    refusal_reply,
)

MIB = 1024 * 1024
MAX_UPLOAD = 256 * MIB
_MAX_BODY = {"pcs": MIB, "cloudcontrolapi": MIB, "cloudformation": 4 * MIB, "s3": MAX_UPLOAD, "lambda": MAX_UPLOAD}
_MAX_OTHER_BODY = 8 * MIB
_INSTANT_PATIENCE_SECONDS = 5
_FORM_ACTION = re.compile(rb"(?:^|&)Action=(\w+)")
PCS_TARGET = "AWSParallelComputingService."


def route(core: Core, request: Request, forward: Forward | None = None) -> Reply:
    service = None
    try:
        signed = credential(request)
        service = _service(request, signed)
        if len(request.body) > (limit := _MAX_BODY.get(service, _MAX_OTHER_BODY)):
            message = f"The request has {len(request.body)} bytes, but the limit for {service} is {limit // MIB} MiB."
            if service == "pcs":
                return _pcs_error(ValidationException(message, "cannotParse"))
            raise Refusal("RequestEntityTooLarge", message, 413)
        if service == "pcs":
            return _serve_pcs(core, request, signed)
        reply = _serve_other(core, request, signed, service, forward)
        log_line(logging.INFO, service, _action(request), "OK" if reply.status < 400 else f"HTTP {reply.status}")
        return reply
    except Refusal as refusal:
        log_line(logging.INFO, service, _action(request), f"{refusal.code}: {refusal.message}")
        return refusal_reply(request, service, refusal)


def _action(request: Request) -> str:
    if target := request.headers.get("x-amz-target"):
        return target.rpartition(".")[2]
    named = _FORM_ACTION.search(request.body) if "urlencoded" in request.headers.get("content-type", "") else None
    return named[1].decode() if named else f"{request.method} {request.path}"


def _service(request: Request, signed: Credential) -> str:
    target = request.headers.get("x-amz-target", "")
    if target.startswith(PCS_TARGET):
        return "pcs"
    if target.startswith("CloudApiService."):
        return "cloudcontrolapi"
    return signed.service or "s3"  # As in moto, which takes whatever it does not recognise for S3.


def _serve_pcs(core: Core, request: Request, signed: Credential) -> Reply:
    operation = request.headers.get("x-amz-target", "").removeprefix(PCS_TARGET)
    try:
        with core as world:
            caller = identify(world.state, signed.key, signed.region or DEFAULT_REGION)
            return json_reply(dispatch.call(world.state, caller, operation, request.body))
    except PcsError as error:
        if error.delay:
            world.ended.wait(error.delay)
        return _pcs_error(error)


def _pcs_error(error: PcsError) -> Reply:
    return json_reply(error.body(), error.status)


def _should_see_the_end(world: World, request: Request) -> bool:
    """Under `instant` a waiter's first look should find its stack done, although custom resources take real time."""
    is_own_call = request.headers.get("x-amz-security-token") == CUSTOM_RESOURCE_TOKEN
    return world.state.settings.timing == "instant" and _action(request) == "DescribeStacks" and not is_own_call


def _serve_other(core: Core, request: Request, signed: Credential, service: str, forward: Forward | None) -> Reply:
    with core as world:
        caller = identify(world.state, signed.key, signed.region or DEFAULT_REGION)
        if service in ("cloudformation", "cloudcontrolapi"):
            if _should_see_the_end(world, request):
                core.wait_for_custom_resources(world, _INSTANT_PATIENCE_SECONDS)
            with core as world:  # There may have been a reset meanwhile.
                return world.formation(caller.scope).serve(service, request)
        if service not in UNLOCKED_SERVICES:
            return world.gateway.serve(caller, service, request, forward)
    return world.gateway.serve(caller, service, request, forward)
