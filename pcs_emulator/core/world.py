"""All that a reset throws away."""

import functools
import secrets
import threading
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from pcs_emulator.account.gateway import Gateway
from pcs_emulator.account.lookups import MotoAccount
from pcs_emulator.account.moto.space import Ownership, Space
from pcs_emulator.calls.chain import Chain
from pcs_emulator.kernel.ids import Streams
from pcs_emulator.kernel.outside import OutsideWork
from pcs_emulator.kernel.settings import Settings
from pcs_emulator.kernel.unchecked import Ledger
from pcs_emulator.pcs import lifecycle
from pcs_emulator.pcs.fleet import fleet
from pcs_emulator.pcs.store.state import State
from pcs_emulator.shell.door import Shells
from pcs_emulator.slurm.answers import Answers

if TYPE_CHECKING:
    from pcs_emulator.cloudformation.service import CloudFormation


class World:
    def __init__(
        self, settings: Settings, ownership: Ownership, lock: threading.Condition, endpoint_url: Callable[[], str]
    ) -> None:
        self.id = secrets.token_hex(8)  # So that the page can tell a reset.
        self.endpoint_url = endpoint_url
        self.unchecked = Ledger()
        self.space = Space(ownership, self.unchecked)
        self.account = MotoAccount(self.space)
        self.state = State(settings, self.account, self.unchecked, endpoint_url)
        self.chain = Chain(self.state)
        self.answers = Answers()
        self.outside = OutsideWork(lock, self.state.timeline)
        self.shells = Shells(self.state, self.chain, self.answers)
        self.outside.on_end.add(self.shells.close)
        self.gateway = Gateway(self.state, self.space, self.account, self.chain, self.shells, self.outside)
        self.ended = self.outside.ended
        self.has_ticker = False
        lifecycle.watch_end_of_life(self.state)

    @functools.cached_property
    def cloudformation(self) -> "CloudFormation":
        from pcs_emulator.cloudformation.service import CloudFormation

        return CloudFormation(self)

    @property
    def has_cloudformation(self) -> bool:
        """Asking spares those who use none of it the import."""
        return "cloudformation" in vars(self)

    def configure(self, changes: Mapping[str, Any]) -> None:
        state = self.state
        state.settings = state.settings.changed(changes)
        state.timeline.manual = state.settings.timing == "manual"
        if "seed" in changes:
            state.streams = Streams(state.settings.seed)
        if "enforce_iam" in changes:
            fleet.follow_account(state)
        if "enforce_eol" in changes:
            lifecycle.enforce_end_of_life(state)

    def send_deliveries_aside(self) -> None:
        """As outside work, so that settling waits for them and for what they cause."""
        if self.space.deliveries.needs_a_sender:
            self.outside.start(self.space.deliveries.send, then=lambda result: None, on_fault=str)

    def close(self) -> None:
        self.outside.end()
        self.account.release_all()
        self.gateway.close()
