"""How a call to another service is run: mirror what PCS has done, correct, and let moto answer."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from pcs_emulator.account.exchange import Exchange, Forward, LongPoll, Surroundings, to_moto_app
from pcs_emulator.account.lookups import MotoAccount
from pcs_emulator.account.mirrors.base import Mirror
from pcs_emulator.account.mirrors.ec2 import Ec2Mirror
from pcs_emulator.account.mirrors.iam import RoleMirror
from pcs_emulator.account.mirrors.outbox import Outbox
from pcs_emulator.account.mirrors.secrets import SecretMirror
from pcs_emulator.account.mirrors.trail import Trail
from pcs_emulator.account.moto.space import Space
from pcs_emulator.account.service_call import ServiceCall
from pcs_emulator.calls.chain import Chain
from pcs_emulator.calls.names import only_reads
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.outside import OutsideWork
from pcs_emulator.kernel.scope import Caller, Scope
from pcs_emulator.kernel.wire import Reply, Request, refusal_reply
from pcs_emulator.pcs.fleet import fleet
from pcs_emulator.pcs.store.state import State
from pcs_emulator.shell.door import Shells

# These can block for long, and touch nothing of PCS's, so no lock is held around them.
_BLOCKING_SERVICES = frozenset({"apigateway", "batch", "execute-api", "states", "swf"})
_ROUTING_SERVICES = frozenset({"events", "firehose", "logs", "monitoring", "sns"})  # They say where reports go.
_LOOKS_A_SECOND = 20  # Of a long poll.


class Gateway:
    """Its callers hold the world's lock."""

    def __init__(
        self, state: State, space: Space, account: MotoAccount, chain: Chain, shells: Shells, outside: OutsideWork
    ) -> None:
        self._around = Surroundings(state, space, chain, shells, Trail(chain.log, state.journal))
        self._space = space
        self._outside = outside
        self._outbox = Outbox(state, space)
        self._mirrors: list[Mirror] = [Ec2Mirror(state, space), self._outbox, SecretMirror(state, space)]
        self._mirrors.append(RoleMirror(state, space, account.unshown_roles))
        self.is_heard_outside = False  # Then reports cannot wait for a look.

    def serve(
        self,
        caller: Caller,
        service: str,
        request: Request,
        *,
        answer: Forward | None = None,
        forward: Forward | None = None,
    ) -> Reply:
        """`answer` stands in for moto and all around it, and `forward` for the way into moto alone."""
        exchange = Exchange(self._around, caller, service, request, forward or to_moto_app)
        try:
            return self._around.chain.serve(ServiceCall(exchange, answer or self._run))
        except Refusal as refusal:
            return refusal_reply(request, service, refusal)

    def _run(self, exchange: Exchange) -> Reply:
        from pcs_emulator.account.services import table

        may_unlock = not exchange.caller.is_provider  # A provider runs inside a step of the timeline.
        if exchange.service in _BLOCKING_SERVICES:
            world_unlocked = self._outside.unlocked() if may_unlock else nullcontext()
            with world_unlocked, self._space.unlocked():
                return exchange.proceed()
        with self.entered(exchange.service, exchange.scope, exchange.action):
            reply = table.serve(exchange)
            if exchange.service in _ROUTING_SERVICES and not only_reads(exchange.action):
                self.is_heard_outside = self._outbox.has_outside_receivers()
        if exchange.service in ("ec2", "iam") and not only_reads(exchange.action):
            fleet.follow_account(exchange.state)
        if exchange.wait and may_unlock:
            return self._poll(exchange, exchange.wait) or reply
        return reply

    def _poll(self, exchange: Exchange, wait: LongPoll) -> Reply | None:
        for _ in range(wait.seconds * _LOOKS_A_SECOND):
            with self._outside.unlocked():
                self._outside.ended.wait(1 / _LOOKS_A_SECOND)
            if self._outside.ended.is_set():
                break
            with self.entered(exchange.service, exchange.scope):
                if reply := wait.look_again():
                    return reply
        return None

    @contextmanager
    def entered(self, service: str, scope: Scope, action: str = "") -> Iterator[Space]:
        """moto's state, with all that PCS has left in the service so far."""
        with self._space as space:
            for mirror in self._mirrors:
                if service in mirror.seen_by or f"{service}:{action}" in mirror.seen_by:
                    mirror.show(scope)
            yield space

    def send_reports(self) -> None:
        """To the deliveries, rules and alarms that would otherwise get them at the next look."""
        with self._space:
            self._outbox.empty()

    def close(self) -> None:
        if self._space.ownership == "borrowed":
            with self._space:
                for mirror in self._mirrors:
                    mirror.withdraw()
                for end in list(self._space.unfinished):
                    end()
        self._space.close()
