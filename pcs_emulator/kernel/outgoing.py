"""HTTP requests that wait for the lock to go."""

import threading
from collections import deque
from collections.abc import Callable


class Outgoing:
    """One thread sends at a time, so they arrive in order, and a receiver that calls back is sent nothing meanwhile."""

    def __init__(self) -> None:
        self._waiting: deque[Callable[[], None]] = deque()
        self._sending = threading.Lock()

    def add(self, send: Callable[[], None]) -> None:
        self._waiting.append(send)

    @property
    def needs_a_sender(self) -> bool:
        return bool(self._waiting) and not self._sending.locked()

    def send(self) -> None:
        """Returns at once if another thread is at it, which then sends these too."""
        while self._waiting and self._sending.acquire(blocking=False):
            try:
                while self._waiting:
                    self._waiting.popleft()()
            finally:
                self._sending.release()
