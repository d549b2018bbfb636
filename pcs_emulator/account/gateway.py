"""The way into moto: each service is brought up to date with PCS just before it answers."""

import logging
from collections.abc import Callable
from importlib import import_module

from pcs_emulator.account import backends
from pcs_emulator.account.visit import Memory, Visit
from pcs_emulator.log import log_line, logger
from pcs_emulator.service.account import Caller
from pcs_emulator.service.state import State
from pcs_emulator.wire import Refusal, Reply, Request, refusal_reply

Forward = Callable[[Request, str], Reply]

# These can wait for long or call back, and touch nothing of PCS's, so no lock is held around them.
UNLOCKED_SERVICES = frozenset({"apigateway", "batch", "execute-api", "sns", "sqs", "states", "swf"})
# By signing name: the module and function that stand between a caller and moto.
_HANDLERS = {
    "ec2": ("ec2", "serve"),
    "fsx": ("gaps", "fsx"),
    "iam": ("iam", "serve"),
    "logs": ("gaps", "logs"),
    "s3": ("gaps", "s3"),
    "secretsmanager": ("secretsmanager", "serve"),
    "ssm": ("gaps", "ssm"),
    "sts": ("gaps", "sts"),
    "tagging": ("tagging", "serve"),
}
_SERVICES_THAT_LAUNCH_IMAGES = ("autoscaling", "eks", "elasticmapreduce")


def _to_moto_app(request: Request, account: str) -> Reply:
    from pcs_emulator.account import moto_app

    return moto_app.forward(request, account)


class Gateway:
    def __init__(self, state: State) -> None:
        self._state = state
        self._memory: Memory = {}
        self.was_used = False

    def serve(self, caller: Caller, service: str, request: Request, forward: Forward | None = None) -> Reply:
        """The caller holds the emulator's lock, unless the service is one of UNLOCKED_SERVICES."""
        self.was_used = True
        send = forward or _to_moto_app
        visit = Visit(self._state, caller, request, lambda: send(request, caller.scope.account), self._memory)
        try:
            if service in UNLOCKED_SERVICES:
                return visit.proceed()
            with backends.LOCK:
                return _handle(service, visit)
        except Refusal as refusal:
            return refusal_reply(request, service, refusal)
        except Exception as error:
            # moto meets many bad requests with a crash. A 5xx would be retried and would hide the cause.
            logger.debug("moto raised", exc_info=True)
            code = "NotImplemented" if isinstance(error, NotImplementedError) else "InvalidRequest"
            message = f"moto could not serve this {service} request: {type(error).__name__}: {error!s:.500}"
            log_line(logging.WARNING, message)
            return refusal_reply(request, service, Refusal(code, message))


def _handle(service: str, visit: Visit) -> Reply:
    if service in _HANDLERS:
        module, function = _HANDLERS[service]
        reply: Reply = getattr(import_module(f"{__package__}.{module}"), function)(visit)
        return reply
    if service in _SERVICES_THAT_LAUNCH_IMAGES:
        from pcs_emulator.account import images

        images.ec2_backend(visit.scope, with_default_images=True)
    return visit.proceed()
