"""The application on a socket, served by waitress from a thread."""

import ipaddress
import logging
import socket
import threading
from typing import Any

from waitress import wasyncore
from waitress.server import create_server

from pcs_emulator.core import Core
from pcs_emulator.web.app import App
from pcs_emulator.web.channel import tune
from pcs_emulator.web.router import MAX_UPLOAD

THREADS = 32  # Long polls, delayed errors and custom resources each hold one.
MAX_CONNECTIONS = 1000
_NEVER = 10**12

logging.getLogger("waitress.queue").setLevel(logging.ERROR)


class Server:
    def __init__(self, core: Core, host: str, port: int) -> None:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        self.port: int = listener.getsockname()[1]
        self._address = ipaddress.ip_address(listener.getsockname()[0])
        self.url = f"http://{_bracketed(host)}:{self.port}"
        self.local_url = f"http://{_bracketed({'0.0.0.0': '127.0.0.1', '::': '::1'}.get(host, host))}:{self.port}"
        self._channels: dict[int, Any] = {}
        server: Any = create_server(
            App(core),
            map=self._channels,
            sockets=[listener],
            threads=THREADS,
            connection_limit=MAX_CONNECTIONS,
            max_request_body_size=MAX_UPLOAD,
            asyncore_use_poll=True,
            channel_timeout=_NEVER,  # A test that jumps the clock would otherwise cut its own connections.
            clear_untrusted_proxy_headers=False,  # Nothing here reads them.
            ident="pcs-emulator",
        )
        tune(server, core)
        self._waitress = server
        self._thread = threading.Thread(target=self._waitress.run, name="pcs-emulator", daemon=True)
        self._thread.start()

    @property
    def is_on_loopback(self) -> bool:
        return self._address.is_loopback

    def stop(self) -> None:
        self._waitress.task_dispatcher.set_thread_count(0)
        self._waitress.trigger.pull_trigger(lambda: wasyncore.close_all(self._channels))
        self._thread.join()


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host
