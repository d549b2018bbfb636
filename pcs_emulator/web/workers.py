"""The threads that serve requests."""

import threading
from typing import Any

from waitress.task import ThreadedTaskDispatcher

from pcs_emulator.kernel.outside import work_of
from pcs_emulator.web.app import HEALTH_PATH

MAX_REQUESTS = 64  # Long polls, delayed errors and settling each hold a thread.
MAX_CALLBACKS = 16


class _Pool(ThreadedTaskDispatcher):
    """Grows when every thread is busy."""

    def __init__(self, limit: int) -> None:
        super().__init__()
        self._limit = limit
        self._growing = threading.Lock()

    def add_task(self, task: Any) -> None:
        super().add_task(task)
        with self._growing:
            if len(self.queue) > len(self.threads) - self.active_count and len(self.threads) < self._limit:
                self.set_thread_count(len(self.threads) + 1)

    def stop(self) -> None:
        with self._growing:
            self._limit = 0
            self.set_thread_count(0)


class Workers:
    """Health checks, and the calls of custom resources that others wait for, never queue behind those others."""

    def __init__(self) -> None:
        self._requests, self._callbacks, self._health = _Pool(MAX_REQUESTS), _Pool(MAX_CALLBACKS), _Pool(1)

    def add_task(self, channel: Any) -> None:
        request = channel.requests[0]
        if getattr(request, "path", None) == HEALTH_PATH:
            self._health.add_task(channel)
        elif work_of(request.headers.get("X_AMZ_SECURITY_TOKEN", "")):
            self._callbacks.add_task(channel)
        else:
            self._requests.add_task(channel)

    def stop(self) -> None:
        for pool in (self._requests, self._callbacks, self._health):
            pool.stop()
