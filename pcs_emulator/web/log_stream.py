"""The server's log on standard error, which must never hold a request up even if nobody reads it."""

import logging
import os
import threading
from collections import deque

MAX_WAITING_LINES = 10_000
_WRITE_EVERY_SECONDS = 0.05
_PATIENCE_SECONDS = 1


class BackgroundLog(logging.Handler):
    """Lines that find the queue full are counted, and the count is logged in their place.

    It writes in batches. A QueueListener wakes for each line, which costs the server a sixth of its rate.
    """

    def __init__(self, descriptor: int = 2) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
        self._descriptor = descriptor
        self._lines: deque[str] = deque()
        self._dropped = 0
        self._closing = threading.Event()
        self._writer = threading.Thread(target=self._keep_writing, name="pcs-log", daemon=True)
        self._writer.start()

    def emit(self, record: logging.LogRecord) -> None:
        if len(self._lines) >= MAX_WAITING_LINES:
            self._dropped += 1
            return
        if self._dropped:
            self._lines.append(f"{self._dropped} lines were dropped, because nobody read this log.\n")
            self._dropped = 0
        self._lines.append(self.format(record) + "\n")

    def close(self) -> None:
        self._closing.set()
        self._writer.join(_PATIENCE_SECONDS)
        super().close()

    def _keep_writing(self) -> None:
        is_last = False
        while not is_last:
            is_last = self._closing.wait(_WRITE_EVERY_SECONDS)
            text = "".join([self._lines.popleft() for _ in range(len(self._lines))])
            rest = memoryview(text.encode(errors="backslashreplace"))
            try:
                while rest:  # Not through sys.stderr, whose lock a blocked write would still hold at exit.
                    rest = rest[os.write(self._descriptor, rest) :]
            except OSError:
                return
