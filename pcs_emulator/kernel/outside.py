"""Work that runs on a thread without the lock, such as a custom resource, so that it can call the emulator back."""

import itertools
import re
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from pcs_emulator.kernel.errors import ControlError
from pcs_emulator.kernel.log import report_fault
from pcs_emulator.kernel.timeline import Timeline

MAX_RUNNING = 16  # Not counting those that wait for others.
MAX_WAITING = 100
TOKEN_PREFIX = "custom-resource-"
_TOKEN = re.compile(TOKEN_PREFIX + "([0-9]{1,18})")

# The number of the work that this thread, or the request that it serves, belongs to. Zero for none.
current_work: ContextVar[int] = ContextVar("current_work", default=0)
_numbers = itertools.count(1)


def session_token() -> str:
    """What a request carries to say which work sends it."""
    return f"{TOKEN_PREFIX}{current_work.get()}"


def work_of(token: str) -> int:
    match = _TOKEN.fullmatch(token)
    return int(match[1]) if match else 0


class _Work(NamedTuple):
    number: int
    run: Callable[[], Any]
    then: Callable[[Any], None]
    on_fault: Callable[[str], Any]


class OutsideWork:
    """Every method but `end` needs the lock."""

    def __init__(self, lock: threading.Condition, timeline: Timeline) -> None:
        self._lock = lock
        self._timeline = timeline
        self._queued: deque[_Work] = deque()
        self._running = 0
        self._waiting = 0
        self.unfinished: set[int] = set()
        self.ended = threading.Event()
        self.on_end: set[Callable[[], None]] = set()

    def start(self, run: Callable[[], Any], then: Callable[[Any], None], on_fault: Callable[[str], Any]) -> None:
        """`then` runs with the lock. It gets the result of `run`, or of `on_fault` if that raised."""
        work = _Work(next(_numbers), run, then, on_fault)
        self._queued.append(work)
        self.unfinished.add(work.number)
        self._start_queued()

    @property
    def is_busy(self) -> bool:
        """Work minds only what began after it, so that it never waits for itself and no two wait for each other."""
        return max(self.unfinished, default=0) > current_work.get() and not self.ended.is_set()

    def wait(self, seconds: float | None = None) -> None:
        """Gives the lock up meanwhile."""
        is_work = current_work.get() in self.unfinished
        if is_work and self._waiting >= MAX_WAITING:
            raise ControlError(f"{MAX_WAITING} custom resources are waiting for other custom resources already.")
        self._waiting += is_work
        try:
            self._start_queued()
            self._lock.wait_for(lambda: not self.is_busy, seconds)
        finally:
            self._waiting -= is_work

    @contextmanager
    def unlocked(self) -> Iterator[None]:
        """For a request that blocks. Not for a step of the timeline, which nobody may see half done."""
        self._lock.release()
        try:
            yield
        finally:
            self._lock.acquire()
        if not self.ended.is_set():
            self._timeline.catch_up()

    def end(self) -> None:
        self.ended.set()
        for stop in list(self.on_end):
            stop()

    def _start_queued(self) -> None:
        while self._queued and self._running - self._waiting < MAX_RUNNING:
            self._running += 1
            threading.Thread(target=self._run, args=[self._queued.popleft()], name="pcs-outside", daemon=True).start()

    def _run(self, work: _Work) -> None:
        with self._lock:  # The work's time limit should not start while the lock is still busy with its stack.
            if self.ended.is_set():
                return
        current_work.set(work.number)
        try:
            result = work.run()
        except Exception as error:
            result = work.on_fault(report_fault(error))
        with self._lock:
            self._running -= 1
            self.unfinished.remove(work.number)
            self._lock.notify_all()
            if not self.ended.is_set():
                self._start_queued()
                self._timeline.catch_up()
                work.then(result)
                self._timeline.catch_up()
