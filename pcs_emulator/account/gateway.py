"""How a call to another service is run: mirror what PCS has done, correct, and let moto answer."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from importlib import import_module

from pcs_emulator.account.exchange import Exchange, Forward, Surroundings
from pcs_emulator.account.lookups import MotoAccount
from pcs_emulator.account.mirrors.alarms import AlarmMirror
from pcs_emulator.account.mirrors.base import Mirror
from pcs_emulator.account.mirrors.ec2 import Ec2Mirror
from pcs_emulator.account.mirrors.iam import RoleMirror
from pcs_emulator.account.mirrors.outbox import Outbox
from pcs_emulator.account.mirrors.secrets import SecretMirror
from pcs_emulator.account.mirrors.trail import Trail
from pcs_emulator.account.moto.space import Space
from pcs_emulator.account.service_call import ServiceCall
from pcs_emulator.calls.chain import Chain
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.outside import OutsideWork
from pcs_emulator.kernel.scope import Caller, Scope
from pcs_emulator.kernel.wire import Reply, Request, refusal_reply
from pcs_emulator.pcs.store.state import State
from pcs_emulator.slurm.answers import Answers

# These can block for long, and touch nothing of PCS's, so no lock is held around them.
_BLOCKING_SERVICES = frozenset({"apigateway", "batch", "execute-api", "states", "swf"})
_LOOKS_A_SECOND = 20  # Of a long poll.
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
    """Its callers hold the world's lock."""

    def __init__(
        self, state: State, space: Space, account: MotoAccount, chain: Chain, answers: Answers, outside: OutsideWork
    ) -> None:
        self._around = Surroundings(state, space, chain, answers, Trail(chain.log, state.journal))
        self._space = space
        self._outside = outside
        self._mirrors: list[Mirror] = [kind(state, space) for kind in (AlarmMirror, Ec2Mirror, Outbox, SecretMirror)]
        self._mirrors.append(RoleMirror(state, space, account.unshown_roles))

    def serve(
        self,
        caller: Caller,
        service: str,
        request: Request,
        *,
        answer: Forward | None = None,
        forward: Forward | None = None,
        also_needs: Sequence[str] = (),
    ) -> Reply:
        """`answer` stands in for moto and all around it, and `forward` for the way into moto alone."""
        exchange = Exchange(self._around, caller, service, request, forward or to_moto_app)
        try:
            return self._around.chain.serve(ServiceCall(exchange, answer or self._run, also_needs))
        except Refusal as refusal:
            return refusal_reply(request, service, refusal)

    def _run(self, exchange: Exchange) -> Reply:
        may_unlock = not exchange.caller.is_provider  # A provider runs inside a step of the timeline.
        if exchange.service in _BLOCKING_SERVICES:
            with self._outside.unlocked() if may_unlock else nullcontext():
                return self._space.unlocked(exchange.proceed)
        with self.entered(exchange.service, exchange.scope, exchange.action):
            reply = _correction(exchange.service)(exchange)
        return self._poll(exchange, reply) if may_unlock else reply

    def _poll(self, exchange: Exchange, reply: Reply) -> Reply:
        """A long poll that found nothing asks again once something has come."""
        seconds = exchange.wait[0] if exchange.wait else 0
        for _ in range(seconds * _LOOKS_A_SECOND):
            with self._outside.unlocked():
                self._outside.ended.wait(1 / _LOOKS_A_SECOND)
            if self._outside.ended.is_set():
                break
            with self.entered(exchange.service, exchange.scope):
                if exchange.wait and exchange.wait[1]():
                    exchange.wait = None
                    reply = _correction(exchange.service)(exchange)
            if not exchange.wait:
                break
        return reply

    @contextmanager
    def entered(self, service: str, scope: Scope, action: str = "") -> Iterator[Space]:
        """moto's state, with all that PCS has left in the service so far."""
        with self._space as space:
            _correction(service)
            for mirror in self._mirrors:
                if service in mirror.seen_by or f"{service}:{action}" in mirror.seen_by:
                    mirror.show(scope)
            if service in ("iam", "sts"):
                space.identities.clear()
            yield space

    def close(self) -> None:
        if self._space.ownership == "borrowed":
            with self._space:
                for mirror in self._mirrors:
                    mirror.withdraw()
        self._space.close()
