"""The chain for a call to another service: the common steps, and within them mirror, correct, run."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module

from pcs_emulator.account import chain
from pcs_emulator.account.exchange import Exchange, Forward
from pcs_emulator.account.mirrors.alarms import AlarmMirror
from pcs_emulator.account.mirrors.base import Mirror
from pcs_emulator.account.mirrors.ec2 import Ec2Mirror
from pcs_emulator.account.mirrors.iam import RoleMirror
from pcs_emulator.account.mirrors.outbox import Outbox
from pcs_emulator.account.mirrors.secrets import SecretMirror
from pcs_emulator.account.moto.space import Space
from pcs_emulator.account.principals import role_named
from pcs_emulator.kernel.scope import Caller, Scope
from pcs_emulator.kernel.wire import Reply, Request
from pcs_emulator.pcs.operations.needs import SERVICE_ROLE
from pcs_emulator.pcs.store.state import State

# These can block for long, and touch nothing of PCS's, so no lock is held around them.
UNLOCKED_SERVICES = frozenset({"apigateway", "batch", "execute-api", "states", "swf"})
# By signing name, the module in corrections/.
_CORRECTIONS = {
    **{name: name for name in ("ec2", "fsx", "iam", "logs", "s3", "secretsmanager", "sqs", "ssm", "sts", "tagging")},
    "elasticfilesystem": "efs",
    "cloudtrail": "cloudtrail",
    "lambda": "awslambda",
    "monitoring": "cloudwatch",
    **dict.fromkeys(("autoscaling", "eks", "elasticmapreduce"), "launchers"),
}


def to_moto_app(exchange: Exchange) -> Reply:
    from pcs_emulator.account.moto import app

    return app.forward(exchange)


@functools.cache
def _correction(service: str) -> Callable[[Exchange], Reply]:
    if service not in _CORRECTIONS:
        return Exchange.proceed
    serve: Callable[[Exchange], Reply] = import_module(f"{__package__}.corrections.{_CORRECTIONS[service]}").serve
    return serve


class Gateway:
    def __init__(self, state: State, space: Space) -> None:
        self._state, self._space = state, space
        self._mirrors: list[Mirror] = [
            kind(state, space) for kind in (AlarmMirror, Ec2Mirror, Outbox, RoleMirror, SecretMirror)
        ]
        state.has_service_role = self.has_service_role

    def parse(self, caller: Caller, service: str, request: Request, forward: Forward | None = None) -> Exchange:
        return Exchange(self._state, self._space, caller, service, request, forward or to_moto_app)

    def serve(self, exchange: Exchange) -> Reply:
        """The caller holds the world's lock, unless the service is one of UNLOCKED_SERVICES."""
        run = functools.partial(self._run, exchange)
        return chain.serve(self._state, exchange.caller, exchange.service, exchange.action, exchange.request, run)

    def _run(self, exchange: Exchange) -> Reply:
        if exchange.service in UNLOCKED_SERVICES:
            return self._space.unlocked(exchange.proceed)
        with self._space:
            if (exchange.service, exchange.action) == ("ssm", "SendCommand"):  # Its targets are found in EC2.
                self._prepare("ec2", exchange.scope)
            return self._prepare(exchange.service, exchange.scope)(exchange)

    def has_service_role(self, scope: Scope) -> bool:
        with self.entered("iam", scope) as space:
            return bool(role_named(space.existing("iam", scope), SERVICE_ROLE))

    @contextmanager
    def entered(self, service: str, scope: Scope) -> Iterator[Space]:
        """For using a service's models directly, as up to date as a call would find them."""
        with self._space as space:
            self._prepare(service, scope)
            yield space

    def _prepare(self, service: str, scope: Scope) -> Callable[[Exchange], Reply]:
        correct = _correction(service)
        for mirror in self._mirrors:
            if service in mirror.seen_by:
                mirror.show(scope)
        if service in ("iam", "sts"):
            self._space.identities.clear()
        self._state.is_reporting |= service in ("events", "logs")
        return correct

    def serve_if_ready(self, exchange: Exchange) -> Reply | None:
        """Try a long poll again. It is over once `exchange.wait` stays empty."""
        with self._space:
            self._prepare(exchange.service, exchange.scope)
            if not (exchange.wait and exchange.wait[1]()):
                return None
            exchange.wait = None
            return self.serve(exchange)

    def close(self) -> None:
        if self._space.ownership == "borrowed":
            with self._space:
                for mirror in self._mirrors:
                    mirror.withdraw()
        self._space.close()
