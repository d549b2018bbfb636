"""Sends an AWS request to the service that it is for."""

import json
import logging
from urllib.parse import urlsplit

from pcs_emulator.account.exchange import Forward
from pcs_emulator.account.gateway import UNLOCKED_SERVICES
from pcs_emulator.account.identity import identify
from pcs_emulator.api.errors import PcsError, ValidationException
from pcs_emulator.core.lock import Core
from pcs_emulator.core.world import World
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.log import log_line, report_fault
from pcs_emulator.kernel.scope import DEFAULT_REGION, Caller
from pcs_emulator.kernel.timeline import TooManySteps
from pcs_emulator.kernel.wire import (
    Credential,
    Reply,
    Request,
    credential,
    is_aws_host,
    json_reply,
    named_action,
    refusal_reply,
)
from pcs_emulator.pcs import dispatch

MIB = 1024 * 1024
MAX_UPLOAD = 256 * MIB
_MAX_BODY = {"pcs": MIB, "cloudcontrolapi": MIB, "cloudformation": 4 * MIB, "s3": MAX_UPLOAD, "lambda": MAX_UPLOAD}
_MAX_OTHER_BODY = 8 * MIB
_SERVICES_BY_TARGET = {"AWSParallelComputingService": "pcs", "CloudApiService": "cloudcontrolapi"}
_LOOKS_A_SECOND = 20


def route(core: Core, request: Request, forward: Forward | None = None) -> Reply:
    service = None
    try:
        signed = credential(request)
        target, _, operation = request.headers.get("x-amz-target", "").partition(".")
        service = _SERVICES_BY_TARGET.get(target) or signed.service or "s3"  # moto, too, takes the unknown for S3.
        _check_size(service, request)
        if service == "pcs":
            return _serve_pcs(core, signed, operation, request)
        if service in ("cloudformation", "cloudcontrolapi"):
            return _serve_stacks(core, signed, service, request)
        return _serve_account(core, signed, service, request, forward)
    except PcsError as error:
        return json_reply(error.body(), error.status)
    except Refusal as error:
        refusal = error
    except TooManySteps as error:
        refusal = Refusal("TooManySteps", str(error))
    except Exception as error:
        refusal = Refusal("InternalFailure", report_fault(error), 500)
    finally:
        core.send_deliveries()
    log_line(logging.INFO, service, named_action(request), f"{refusal.code}: {refusal}")
    return refusal_reply(request, service, refusal)


def _check_size(service: str, request: Request) -> None:
    if len(request.body) > (limit := _MAX_BODY.get(service, _MAX_OTHER_BODY)):
        message = f"The request has {len(request.body)} bytes, but the limit for {service} is {limit // MIB} MiB."
        raise (
            ValidationException(message, "cannotParse")
            if service == "pcs"
            else Refusal("RequestEntityTooLarge", message, 413)
        )


def _caller(world: World, signed: Credential) -> Caller:
    return identify(world.state, world.space, signed.key, signed.region or DEFAULT_REGION)


def _serve_pcs(core: Core, signed: Credential, operation: str, request: Request) -> Reply:
    try:
        with core as world:
            body = dispatch.call(world.state, _caller(world, signed), operation, request.body)
            return json_reply(
                _with_local_endpoint(core, request, body) if world.state.settings.local_endpoints else body
            )
    except PcsError as error:
        if error.delay:
            world.ended.wait(error.delay)
        raise


def _with_local_endpoint(core: Core, request: Request, body: bytes) -> bytes:
    reply = json.loads(body)
    for endpoint in reply.get("cluster", reply).get("endpoints", ()):
        if endpoint["type"] == "SLURMRESTD":
            reached = urlsplit(f"//{request.headers.get('host', '')}")
            reached = (
                urlsplit(core.endpoint_url()) if is_aws_host(reached.hostname or ".aws") else reached
            )  # Intercepted.
            endpoint.pop("ipv6Address", None)
            endpoint.update(privateIpAddress=reached.hostname, port=str(reached.port or 80))
    return json.dumps(reply).encode()


def _serve_stacks(core: Core, signed: Credential, service: str, request: Request) -> Reply:
    action = named_action(request)
    with core as world:
        world.cloudformation.let_work_finish(action)
    with core as world:  # There may have been a reset meanwhile.
        reply = world.cloudformation.serve(_caller(world, signed), service, action, request)
    world.ended.wait(reply.delay)
    return reply


def _serve_account(core: Core, signed: Credential, service: str, request: Request, forward: Forward | None) -> Reply:
    with core as world:
        if (
            request.method == "PUT"
            and world.has_cloudformation
            and (taken := world.cloudformation.take_callback(request))
        ):
            return taken
        exchange = world.gateway.parse(_caller(world, signed), service, request, forward)
        reply = None if service in UNLOCKED_SERVICES else world.gateway.serve(exchange)
    reply = reply or world.gateway.serve(exchange)
    for _ in range(exchange.wait[0] * _LOOKS_A_SECOND if exchange.wait else 0):
        if not exchange.wait or world.ended.wait(1 / _LOOKS_A_SECOND):
            break
        with core:
            reply = world.gateway.serve_if_ready(exchange) or reply
    world.ended.wait(reply.delay)
    return reply
