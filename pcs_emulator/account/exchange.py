"""One call to a service other than PCS, parsed once."""

import functools
import logging
from collections.abc import Callable
from pathlib import Path
from traceback import walk_tb
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from pcs_emulator.account.mirrors.trail import Trail
from pcs_emulator.account.moto.space import Space
from pcs_emulator.calls.chain import Chain
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.log import log_line, logger
from pcs_emulator.kernel.scope import Caller, Scope
from pcs_emulator.kernel.wire import Reply, Request, named_action
from pcs_emulator.pcs.store.records import Region
from pcs_emulator.pcs.store.state import State
from pcs_emulator.slurm.answers import Answers

Members = dict[str, Any]
Forward = Callable[["Exchange"], Reply]

_PACKAGE = Path(__file__).parents[1]
_PASSING_ON = ("exchange.py", "app.py", "intercept.py")


class Surroundings(NamedTuple):
    """The parts of a world that other services' calls may need."""

    state: State
    space: Space
    chain: Chain
    answers: Answers
    trail: Trail


class Exchange:
    def __init__(self, around: Surroundings, caller: Caller, service: str, request: Request, forward: Forward) -> None:
        self.state, self.space, self.chain, self.answers, self.trail = around
        self.caller = caller
        self.service = service
        self.request = request
        self._forward = forward
        self.action, self._in_path = named_action(request), Members()
        if not self.action:
            from pcs_emulator.account.moto import protocols

            self.action, self._in_path = protocols.match_route(service, request)
        # A long poll that found nothing: how many seconds it may wait, and whether something has come.
        self.wait: tuple[int, Callable[[], bool]] | None = None

    @property
    def scope(self) -> Scope:
        return self.caller.scope

    @property
    def region(self) -> Region:
        return self.state.region(self.scope)

    @property
    def now(self) -> float:
        return self.state.timeline.now

    @functools.cached_property
    def members(self) -> Members:
        from pcs_emulator.account.moto import protocols

        return protocols.read_members(self.service, self.action, self.request, self._in_path)

    @functools.cached_property
    def form(self) -> dict[str, str]:
        """The flat fields of a call in a query protocol: cheaper than `members`, and never refused."""
        return dict(parse_qsl(self.request.query) + parse_qsl(self.request.body.decode(errors="replace")))

    def backend(self, service: str) -> Any:
        try:
            return self.space.backend(service, self.scope)
        except KeyError:
            raise Refusal("InvalidRequest", f"moto has no {service} in the region {self.scope.region}.") from None

    def reply(self, **result: Any) -> Reply:
        from pcs_emulator.account.moto import protocols

        return protocols.write_reply(self.service, self.action, self.request, result)

    def error_in(self, reply: Reply) -> tuple[str, str]:
        from pcs_emulator.account.moto import protocols

        return protocols.read_error(self.service, self.request, reply)

    def proceed(self) -> Reply:
        """moto's own answer. It meets many bad requests with a crash; a 5xx would be retried and hide the cause."""
        try:
            return self._forward(self)
        except Refusal:
            raise
        except Exception as error:
            if _is_ours(error):
                raise
            logger.debug("moto raised", exc_info=True)
            message = f"moto could not serve this {self.service} request: {type(error).__name__}: {error!s:.500}"
            if isinstance(error, ModuleNotFoundError):
                message += f". Install its extra: pip install 'moto[{self.service}]'"
            log_line(logging.WARNING, message)
            code = "NotImplemented" if isinstance(error, NotImplementedError) else "InvalidRequest"
            raise Refusal(code, message) from None


def _is_ours(error: Exception) -> bool:
    """Whether it was raised by one of our patches, inside moto."""
    *_, (frame, _) = walk_tb(error.__traceback__)
    path = Path(frame.f_code.co_filename)
    return path.is_relative_to(_PACKAGE) and path.name not in _PASSING_ON
