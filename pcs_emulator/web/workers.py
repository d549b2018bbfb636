"""The threads that serve requests."""

import threading
from queue import SimpleQueue
from typing import Any

from pcs_emulator.kernel.log import report_fault
from pcs_emulator.kernel.outside import work_of
from pcs_emulator.web.app import HEALTH_PATH

MAX_REQUESTS = 64  # Long polls, delayed errors and settling each hold a thread.
MAX_CALLBACKS = 16
_STALL_SECONDS = 0.01
_SHED_EVERY = 16  # Under steady load no thread is ever idle, so spare ones leave now and then.


class _Pool:
    """One thread serves while it keeps up, since more would only fight over the lock. Others join when it stalls."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._tasks: SimpleQueue[Any] = SimpleQueue()
        self._counting = threading.Lock()
        self._threads = 0
        self._idle = 0
        self._taken = 0
        self._has_backlog = threading.Event()
        self._stopped = threading.Event()

    def add_task(self, task: Any) -> None:
        self._tasks.put(task)
        if not self._threads:
            self._add_threads(1)
            threading.Thread(target=self._watch, name="pcs-watch", daemon=True).start()
        elif self._tasks.qsize() > self._idle and not self._has_backlog.is_set():
            self._has_backlog.set()

    def stop(self) -> None:
        self._stopped.set()
        self._has_backlog.set()
        self._tasks.put(None)

    def _add_threads(self, count: int) -> None:
        with self._counting:
            for _ in range(min(count, self._limit - self._threads)):
                self._threads += 1
                self._idle += 1
                threading.Thread(target=self._work, name="pcs-worker", daemon=True).start()

    def _watch(self) -> None:
        while self._has_backlog.wait() and not self._stopped.is_set():
            taken = self._taken
            self._stopped.wait(_STALL_SECONDS)
            if self._taken == taken:
                self._add_threads(self._tasks.qsize() - self._idle)
            self._has_backlog.clear()
            if not self._tasks.empty():
                self._has_backlog.set()

    def _work(self) -> None:
        while task := self._tasks.get():
            with self._counting:
                self._idle -= 1
                self._taken += 1
            if not self._tasks.empty() and not self._has_backlog.is_set():
                self._has_backlog.set()
            try:
                task.service()
            except Exception as error:
                report_fault(error)
            with self._counting:
                is_shed = self._threads > 1 and not self._tasks.empty() and self._taken % _SHED_EVERY == 0
                if self._idle or is_shed:
                    self._threads -= 1
                    return
                self._idle += 1
        self._tasks.put(None)  # For the next thread.


class Workers:
    """Health checks, and the calls of custom resources that others wait for, never queue behind those others."""

    def __init__(self) -> None:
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
            self._requests.add_task(channel)

    def stop(self) -> None:
        for pool in (self._requests, self._callbacks, self._health):
            pool.stop()
