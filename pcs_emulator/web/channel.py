"""Where the emulator departs from waitress's own handling of a connection."""

import itertools
import re
from typing import Any

from waitress.channel import HTTPChannel
from waitress.task import WSGITask

_METADATA_NAME = re.compile(rb"\nX-Amz-Meta-[^:]*")
_uses = itertools.count()  # Not a time, which a test may have frozen.


class _Response(WSGITask):
    def service(self) -> None:
        """Sends the head and the body together. Each write costs a system call, and with it the GIL."""
        channel: Any = self.channel
        parts: list[bytes] = []
        channel.held = parts
        try:
            super().service()
        finally:
            channel.held = None
        channel.write_soon(b"".join(parts))

    def build_response_header(self) -> bytes:
        """waitress capitalises every name, but those of S3's metadata reach the user's code as keys."""
        return _METADATA_NAME.sub(lambda name: name[0].lower(), super().build_response_header())


class Channel(HTTPChannel):
    task_class = _Response
    held: list[bytes] | None = None

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self.last_use = next(_uses)
        super().__init__(*arguments, **options)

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
