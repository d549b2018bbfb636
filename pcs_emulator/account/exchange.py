"""One call to a service other than PCS, parsed once."""

import copy
import functools
import logging
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl

from pcs_emulator.account.mirrors.trail import Trail
from pcs_emulator.account.moto.extras import install_hint
from pcs_emulator.account.moto.objects import calling_account
from pcs_emulator.account.moto.patching import setting
from pcs_emulator.account.moto.space import Space
from pcs_emulator.calls import permissions
from pcs_emulator.calls.chain import Chain
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.log import log_line, logger
from pcs_emulator.kernel.paging import BadToken, Page
from pcs_emulator.kernel.scope import Caller
from pcs_emulator.kernel.wire import Reply, Request, named_action
from pcs_emulator.pcs.store.records import Region
from pcs_emulator.pcs.store.state import State
from pcs_emulator.shell.door import Shells

if TYPE_CHECKING:
    from pcs_emulator.account.moto.protocols import Codec

T = TypeVar("T")
Members = dict[str, Any]
Forward = Callable[["Exchange"], Reply]
# A service's corrections by action. That of "*" comes before any other. One that gives None leaves the reply to moto.
Actions = dict[str, Callable[["Exchange"], Reply | None]]

MOTO_CRASHED = "moto could not serve"
_INVOCATIONS = ("Invoke", "InvokeAsync", "InvokeWithResponseStream")


class Surroundings(NamedTuple):
    """The parts of a world that other services' calls may need."""

    state: State
    space: Space
    chain: Chain
    shells: Shells
    trail: Trail


class LongPoll(NamedTuple):
    seconds: int
    look_again: Callable[[], Reply | None]  # None while nothing has come.


class Exchange:
    def __init__(self, around: Surroundings, caller: Caller, service: str, request: Request, forward: Forward) -> None:
        if service == "sqs" and request.path != "/":  # Older clients send to the queue's URL, and name it nowhere else.
            request = request._replace(path="/", query=f"{request.query}&QueueUrl={request.path.rpartition('/')[2]}")
        self.state, self.space, self.chain, self.shells, self.trail = around
        self.caller = caller
        self.scope = caller.scope
        self.service = service
        self.request = request
        self.action = named_action(request) or self.codec.action
        self.wait: LongPoll | None = None  # Set by a call that found nothing, and may wait without the lock.
        self._forward = forward

    @property
    def region(self) -> Region:
        return self.state.region(self.scope)

    @property
    def now(self) -> float:
        return self.state.timeline.now

    @functools.cached_property
    def codec(self) -> "Codec":
        from pcs_emulator.account.moto.protocols import Codec

        return Codec(self.service, self.request, named_action(self.request))

    @functools.cached_property
    def members(self) -> Members:
        return self.codec.read_members()

    @property
    def readable_members(self) -> Members:
        """None of a request that cannot be read, which its service will refuse."""
        try:
            return self.members if self.action else {}
        except Refusal:
            return {}

    @property
    def is_judged(self) -> bool:
        return permissions.is_judged(self.state, self.caller)

    @functools.cached_property
    def form(self) -> dict[str, str]:
        """The flat fields of a call in a query protocol: cheaper than `members`, and never refused."""
        return dict(parse_qsl(self.request.query) + parse_qsl(self.request.body.decode(errors="replace")))

    def backend(self, service: str) -> Any:
        return self.space.backend(service, self.scope)

    def reply(self, **result: Any) -> Reply:
        return self.codec.write_reply(result)

    def page(
        self, items: Sequence[T], token: str | None, size: int | None, code: str = "InvalidPaginationToken", **how: Any
    ) -> Page[T]:
        """Without a size, all the rest. `code` is the error for a bad token, and `how` is for the pager."""
        if not size or size < 0:
            size = len(items)
        try:
            return self.state.pager.page((self.scope, self.service, self.action), items, token, size, **how)
        except BadToken as problem:
            raise Refusal(code, f"The token {problem}.") from None

    def paged_reply(self, member: str, items: list[Members]) -> Reply:
        page = self.page(items, self.members.get("NextToken"), self.members.get("MaxResults"))
        return self.reply(**{member: page.items}, NextToken=page.token)

    def proceed(self, **changes: Any) -> Reply:
        """moto's own answer, to the request with these members changed. None takes a member out."""
        sent = copy.copy(self)
        if changes:
            members = {name: value for name, value in (self.members | changes).items() if value is not None}
            sent.request = self.codec.write_request(members)
        with self.calling_moto(), setting(calling_account, self.scope.account):
            return self._forward(sent)

    def calling_moto(self) -> AbstractContextManager[None]:
        return self.space.calling(self._crashed)

    def _crashed(self, error: Exception) -> Refusal:
        """A 5xx would be retried, and hide the cause."""
        logger.debug("moto raised", exc_info=error)
        cause = f"{type(error).__name__}: {error!s:.500}"
        if isinstance(error, ModuleNotFoundError):
            cause = install_hint(error)
        message = f"{MOTO_CRASHED} this {self.service} request: {cause}"
        log_line(logging.WARNING, message)
        return Refusal("NotImplemented" if isinstance(error, NotImplementedError) else "InvalidRequest", message)


def to_moto_app(exchange: Exchange) -> Reply:
    from pcs_emulator.account.moto import app

    if exchange.service == "lambda" and exchange.action in _INVOCATIONS:
        raise Refusal("NotImplemented", "The emulator does not invoke Lambda functions: moto would need Docker.")
    return app.answer(exchange.request, exchange.scope.account)
