"""The threads that serve requests."""

import logging
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from waitress.task import ThreadedTaskDispatcher

from pcs_emulator.kernel.outside import work_of
from pcs_emulator.web.app import HEALTH_PATH

MAX_REQUESTS = 64  # Long polls, delayed errors and settling each hold a thread.
MAX_CALLBACKS = 16
_STALL_SECONDS = 0.01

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


class _Round:
    """The requests that arrived together, as one task."""

    def __init__(self, channels: Iterator[Any]) -> None:
        self._channels = channels
        self._unfinished = threading.Lock()  # An Event would cost a twentieth of a request.
        self._unfinished.acquire()

    def service(self) -> None:
        for channel in self._channels:
            channel.service()
        self._unfinished.release()

    def ends_within(self, seconds: float) -> bool:
        return self._unfinished.acquire(timeout=seconds)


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

    def serve_arrivals(self) -> None:
        """One thread serves them while the listener waits, since more would only fight over the GIL.

        If that thread stalls, each of the rest gets its own.
        """
        left = len(self._arrived)
        if not left:
            return
        together = _Round(self._take_arrivals())
        self._requests.add_task(together)
        while not together.ends_within(_STALL_SECONDS) and 0 < len(self._arrived) < left:
            left = len(self._arrived)
        for channel in self._take_arrivals():
            self._requests.add_task(channel)

    def _take_arrivals(self) -> Iterator[Any]:
        with suppress(IndexError):  # Another thread may take the last one, so there is no asking first.
            while True:
                yield self._arrived.popleft()

    def stop(self) -> None:
        for pool in (self._requests, self._callbacks, self._health):
            pool.stop()
