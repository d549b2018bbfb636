"""Where the emulator departs from waitress's own handling of a connection."""

import itertools
from typing import Any

from waitress.channel import HTTPChannel
from waitress.task import WSGITask

_uses = itertools.count()  # Not a time, which a test may have frozen.


class _Task(WSGITask):
    """Sends the head and the body together. Each write costs a system call, and with it the GIL."""

    def service(self) -> None:
        channel: Any = self.channel
        channel.held = []
        try:
            super().service()
        finally:
            held, channel.held = channel.held, None
        channel.write_soon(b"".join(held))


class _Loop:
    """The server as one channel sees it. Waking its loop is spared when that is already listening to the channel."""

    def __init__(self, server: Any, channel: "Channel") -> None:
        self._server, self._channel = server, channel

    def __getattr__(self, name: str) -> Any:
        return getattr(self._server, name)

    def pull_trigger(self) -> None:
        if not (self._channel.is_listened_to and HTTPChannel.readable(self._channel)):
            self._server.pull_trigger()


class Channel(HTTPChannel):
    task_class = _Task
    held: list[bytes] | None = None
    is_listened_to = False

    def __init__(self, server: Any, *arguments: Any, **options: Any) -> None:
        self.last_use = next(_uses)
        super().__init__(_Loop(server, self), *arguments, **options)  # type: ignore[arg-type]

    def readable(self) -> bool:
        self.is_listened_to = False  # First, so that a worker that looks in between errs towards waking.
        self.is_listened_to = super().readable()
        return self.is_listened_to

    def write_soon(self, data: Any) -> int:
        if self.held is None:
            return super().write_soon(data)
        self.held.append(data)
        return len(data)

    @property
    def is_idle(self) -> bool:
        return not (self.requests or self.total_outbufs_len)

    def handle_read(self) -> None:
        self.last_use = next(_uses)
        super().handle_read()

    def writable(self) -> bool:
        # A thread at work sends its own reply. The loop would only spin on its lock and starve it of the GIL.
        is_in_hand = self.requests and self.total_outbufs_len <= self.adj.outbuf_high_watermark
        return not is_in_hand and super().writable()

    def send_continue(self) -> None:
        # waitress would go on to wait for the body of an empty S3 upload.
        if self.request and not self.request.completed:
            super().send_continue()
