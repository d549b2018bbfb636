"""Where the emulator departs from waitress's own handling of a connection."""

from typing import Any

from waitress.channel import HTTPChannel

from pcs_emulator.core import Core
from pcs_emulator.web.router import PCS_TARGET


def tune(server: Any, core: Core) -> None:
    hand_to_thread = server.add_task

    class Channel(HTTPChannel):
        is_reading = has_new_request = False

        def handle_read(self) -> None:
            self.is_reading, self.has_new_request = True, False
            super().handle_read()
            self.is_reading = False
            if self.has_new_request and not self._serve_here():
                hand_to_thread(self)

        def _serve_here(self) -> bool:
            """Waking a thread costs more than a PCS call does, so the loop serves one itself unless it could wait."""
            request, *pipelined = self.requests
            if pipelined or not request.headers.get("X_AMZ_TARGET", "").startswith(PCS_TARGET):
                return False
            if not core.lock.acquire(blocking=False):
                return False
            try:
                if is_quick := core.answers_pcs_at_once():
                    self.service()
                return is_quick
            finally:
                core.lock.release()

        def writable(self) -> bool:
            # A thread at work sends its own reply. The loop would only spin on its lock and starve it of the GIL.
            is_in_hand = self.requests and self.total_outbufs_len <= self.adj.outbuf_high_watermark
            return not is_in_hand and super().writable()

        def send_continue(self) -> None:
            # waitress would go on to wait for the body of an empty S3 upload.
            if self.request and not self.request.completed:
                super().send_continue()

    def add_task(channel: Channel) -> None:
        if channel.is_reading:
            channel.has_new_request = True  # The channel's own lock is still held.
        else:
            hand_to_thread(channel)

    server.channel_class, server.add_task = Channel, add_task
