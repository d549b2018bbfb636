"""The threads that serve requests."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from waitress.task import ThreadedTaskDispatcher

from pcs_emulator.kernel.outside import work_of
from pcs_emulator.web.app import HEALTH_PATH

MAX_REQUESTS = 64  # Long polls, delayed errors and settling each hold a thread.
MAX_CALLBACKS = 16
_STALL_SECONDS = 0.01
Poll = Callable[[float], bool]  # Waits at most so long for the sockets, and reads them. False once the server stops.

logging.getLogger("waitress.queue").setLevel(logging.ERROR)


class _Pool(ThreadedTaskDispatcher):
    """waitress's own, with threads that start when they are first needed."""

    def __init__(self, limit: int) -> None:
        super().__init__()
        self._limit = limit

    def add_task(self, task: Any) -> None:
        self.set_thread_count(min(self._limit, max(len(self.threads), self.active_count + len(self.queue) + 1)))
        super().add_task(task)

    def stop(self) -> None:
        self._limit = 0
        self.set_thread_count(0)


class _Shift:
    """One thread both polls and serves while requests keep coming, since handing each over would cost a fifth more."""

    def __init__(self, take_arrivals: Callable[[], Iterator[Any]], poll: Poll) -> None:
        self._take_arrivals = take_arrivals
        self._poll = poll
        self._served = 0
        self._is_relieved = False
        self._polling = threading.Lock()
        self._ended = threading.Event()

    def service(self) -> None:
        is_on_duty = True
        while is_on_duty:
            for channel in self._take_arrivals():
                channel.service()
                self._served += 1
            with self._polling:
                is_on_duty = not self._is_relieved and self._poll(_STALL_SECONDS)
        self._ended.set()

    def relieve_when_it_halts(self) -> None:
        """A request is slow, or none comes. From then on the shift does not poll."""
        served = 0
        while not self._ended.wait(_STALL_SECONDS) and self._served > served:
            served = self._served
        self._is_relieved = True
        with self._polling:  # Until a poll that is under way has returned.
            pass


class Workers:
    """Health checks, and the calls of custom resources that others wait for, never queue behind those others."""

    def __init__(self) -> None:
        self._arrived: deque[Any] = deque()
        self._requests = _Pool(MAX_REQUESTS)
        self._callbacks = _Pool(MAX_CALLBACKS)
        self._health = _Pool(1)

    def add_task(self, channel: Any) -> None:
        request = channel.requests[0]
        if getattr(request, "path", None) == HEALTH_PATH:
            self._health.add_task(channel)
        elif work_of(request.headers.get("X_AMZ_SECURITY_TOKEN", "")):
            self._callbacks.add_task(channel)
        else:
            self._arrived.append(channel)

    @property
    def has_arrivals(self) -> bool:
        return bool(self._arrived)

    def serve_arrivals(self, poll: Poll) -> None:
        """One thread serves them while the listener waits, since more would only fight over the GIL.

        If that thread stalls, each of the rest gets its own.
        """
        if not self._arrived:
            return
        shift = _Shift(self._take_arrivals, poll)
        self._requests.add_task(shift)
        shift.relieve_when_it_halts()
        for channel in self._take_arrivals():
            self._requests.add_task(channel)

    def _take_arrivals(self) -> Iterator[Any]:
        """Those that wait now. A client that pipelines comes back at once, and would keep everybody else unheard."""
        with suppress(IndexError):  # Another thread may take some.
            for _ in range(len(self._arrived)):
                yield self._arrived.popleft()

    def stop(self) -> None:
        for pool in (self._requests, self._callbacks, self._health):
            pool.stop()
