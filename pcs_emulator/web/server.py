"""The application on a socket, served by waitress from a thread."""

import ipaddress
import os
import socket
import threading
from typing import Any

from waitress import wasyncore
from waitress.server import create_server

from pcs_emulator.core.lock import Core
from pcs_emulator.web.app import App
from pcs_emulator.web.channel import Channel
from pcs_emulator.web.router import MAX_UPLOAD
from pcs_emulator.web.workers import Workers

MAX_CONNECTIONS = 1000
_POLL_SECONDS = 1
_NEVER = 10**12


class Server:
    def __init__(self, core: Core, host: str, port: int) -> None:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        self.port: int = listener.getsockname()[1]
        self._address = ipaddress.ip_address(listener.getsockname()[0])
        self.url = f"http://{_bracketed(host)}:{self.port}"
        self.local_url = f"http://{_bracketed({'0.0.0.0': '127.0.0.1', '::': '::1'}.get(host, host))}:{self.port}"
        self._channels: dict[int, Any] = {}
        self._workers = Workers()
        self._limit = _connection_limit()
        server: Any = create_server(
            App(core),
            map=self._channels,
            sockets=[listener],
            _dispatcher=self._workers,  # type: ignore[arg-type]
            connection_limit=_NEVER,
            max_request_body_size=MAX_UPLOAD,
            channel_request_lookahead=1,  # So the loop keeps listening while a request is served.
            channel_timeout=_NEVER,  # A test that jumps the clock would otherwise cut its own connections.
            clear_untrusted_proxy_headers=False,  # Nothing here reads them.
            ident="pcs-emulator",
        )
        self._accept = server.handle_accept
        self._trigger = server.trigger
        self._waking = threading.Lock()
        self._is_stopped = False
        self._is_polling = False
        server.channel_class = Channel
        server.readable = self._has_room
        server.handle_accept = self._make_room_and_accept
        server.pull_trigger = self._wake
        self._thread = threading.Thread(target=self._listen, name="pcs-emulator", daemon=True)
        self._thread.start()

    @property
    def is_on_loopback(self) -> bool:
        return self._address.is_loopback

    def stop(self) -> None:
        with self._waking:
            self._is_stopped = True
            self._trigger.pull_trigger()
        self._thread.join()
        self._workers.stop()
        wasyncore.close_all(self._channels)  # Only now, when nobody can write to the trigger's pipe any more.

    def _listen(self) -> None:
        while self._poll(_POLL_SECONDS):
            self._workers.serve_arrivals(self._poll)

    def _poll(self, seconds: float) -> bool:
        self._is_polling = True  # First, so that a change is either seen below or wakes the poll.
        if not self._is_stopped:
            wasyncore.loop(0 if self._workers.has_arrivals else seconds, use_poll=True, map=self._channels, count=1)
        self._is_polling = False
        return not self._is_stopped

    def _wake(self) -> None:
        """waitress asks after each reply, but the next poll looks at every connection anyway."""
        with self._waking:
            # A request may outlast the server, and by then the pipe's number may be another file's.
            if self._is_polling and not self._is_stopped:
                self._trigger.pull_trigger()

    def _idle(self) -> list[Channel]:
        return [channel for channel in self._channels.values() if isinstance(channel, Channel) and channel.is_idle]

    def _has_room(self) -> bool:
        return len(self._channels) < self._limit or bool(self._idle())

    def _make_room_and_accept(self) -> None:
        if len(self._channels) >= self._limit and (idle := self._idle()):
            min(idle, key=lambda channel: channel.last_use).handle_close()
        self._accept()


def _connection_limit() -> int:
    """Half of the file descriptors stay free for imports, uploads and custom resources."""
    return min(MAX_CONNECTIONS, os.sysconf("SC_OPEN_MAX") // 2) if hasattr(os, "sysconf") else MAX_CONNECTIONS


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host
