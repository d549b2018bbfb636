"""Where this process's emulators live: on their own, or as guests of the mocks that are running."""

import functools
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from pcs_emulator.account.moto.space import Ownership, count_mocks, is_mock_active
from pcs_emulator.controls.control import Control, Result
from pcs_emulator.core.lock import Core, GuestCore
from pcs_emulator.kernel.scope import DEFAULT_REGION
from pcs_emulator.kernel.settings import Settings
from pcs_emulator.policy.least import Grant
from pcs_emulator.testing.redirect import redirecting
from pcs_emulator.web.router import route
from pcs_emulator.web.server import Server


class Local:
    """A core in this process. It gets a server on a free loopback port when its URL is first needed."""

    def __init__(self, core: Core) -> None:
        self.core = core
        self._server: Server | None = None
        self._starting = threading.Lock()
        core.endpoint_url = self.url

    def url(self) -> str:
        with self._starting:
            self._server = self._server or Server(self.core, "127.0.0.1", 0)
            return self._server.url

    def run(self, control: Control[Result], members: Mapping[str, Any]) -> Result:
        return control.run(self.core, members)

    def stop(self) -> None:
        try:
            if isinstance(self.core, GuestCore):
                self.core.leave()
            else:
                self.core.reset()
        finally:
            if self._server:
                self._server.stop()
                self._server = None


class _Hosting:
    """Mocks that overlap share the first one's world and one set of patches, until the last of them ends."""

    def __init__(self) -> None:
        self.first_mock: Local | None = None
        self._mock_count = 0
        self._patches = ExitStack()
        self._lock = threading.RLock()
        self._needed: set[Grant] = set()

    def for_emulator(self, settings: Mapping[str, Any]) -> Local:
        with self._lock:
            if self.first_mock:
                return Local(GuestCore(self.first_mock.core, settings))
        return Local(Core(Settings().changed(settings), _ownership()))

    def for_session(self) -> Local:
        """The fixtures' server is nobody's guest, wherever it is first needed."""
        return self._recorded(Core(Settings()))

    @contextmanager
    def for_fixtures(self, session: Local) -> Iterator[Local]:
        with ExitStack() as ending:
            if self.first_mock:
                local = self.for_emulator({})
                ending.callback(local.stop)
            else:
                local = session
                local.core.reset(_ownership())
                ending.callback(local.core.reset, "private")
            yield local

    def start_mock(self, settings: Mapping[str, Any]) -> Local:
        """Not a generator, whose clean-up would run as soon as nobody held on to the mock."""
        with self._lock:
            local = self.for_emulator(settings) if self.first_mock else self._start_first_mock(settings)
            self._mock_count += 1
            return local

    def end_mock(self, local: Local) -> None:
        with self._lock:
            self._mock_count -= 1
            end = local.core.leave if local is self.first_mock else local.stop  # The first's server may be in use.
            if not self._mock_count:
                if self.first_mock and count_mocks() > 1:  # A mock_aws that started later goes on.
                    self.first_mock.core.hand_over()
                self.first_mock = None
                self._patches.close()
            end()

    def needed(self) -> set[Grant]:
        """What all calls under the fixtures and mocks have needed, before resets too."""
        with self._lock:
            return self._needed.union(self.first_mock.core.needed() if self.first_mock else ())

    def _start_first_mock(self, settings: Mapping[str, Any]) -> Local:
        from pcs_emulator.account.botocore.intercept import mocking

        # As with mock_aws, the outermost mock alone clears moto's state.
        local = self._recorded(Core(Settings().changed(settings), "borrowed" if is_mock_active() else "shared"))
        with ExitStack() as patches:
            if "AWS_DEFAULT_REGION" not in os.environ:
                os.environ["AWS_DEFAULT_REGION"] = DEFAULT_REGION
                patches.callback(os.environ.pop, "AWS_DEFAULT_REGION", None)
            patches.enter_context(mocking(functools.partial(route, local.core)))
            patches.enter_context(redirecting(local.core))
            patches.callback(local.stop)
            patches.callback(local.core.reset, "private")  # Or a reset after the end would clear a later mock's state.
            self._patches = patches.pop_all()
        self.first_mock = local
        return local

    def _recorded(self, core: Core) -> Local:
        core.before_reset = lambda: self._needed.update(core.needed())
        return Local(core)


def _ownership() -> Ownership:
    return "borrowed" if is_mock_active() else "private"


hosting = _Hosting()
