"""Sends this process's connections to a cluster's REST endpoint to the emulator instead. Others are untouched."""

import errno
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from pcs_emulator.core.lock import Core
from pcs_emulator.pcs.access import REST_PORT, serves_rest


def _target(core: Core, family: int, address: Any) -> Any:
    """None if the connection is to be refused."""
    if not (isinstance(address, tuple) and address[1:2] == (REST_PORT,)):
        return address
    with core as world:
        is_local = world.state.settings.local_endpoints and address[0] == "127.0.0.1"
        every = (cluster for region in world.state.regions.values() for cluster in region.clusters)
        meant = [
            each for each in every if is_local or address[0] in (each.interface.address, each.interface.ipv6_address)
        ]
        if not any(map(serves_rest, meant)):
            return None if meant else address
    return "::ffff:127.0.0.1" if family == socket.AF_INET6 else "127.0.0.1", urlsplit(core.endpoint_url()).port


@contextmanager
def redirecting(core: Core) -> Iterator[None]:
    connect, connect_ex = socket.socket.connect, socket.socket.connect_ex

    def redirected(original: Callable[..., Any], refuse: Callable[[], int]) -> Callable[..., Any]:
        def replacement(sock: socket.socket, address: Any) -> Any:
            target = _target(core, sock.family, address)
            return refuse() if target is None else original(sock, target)

        return replacement

    with (
        patch.object(socket.socket, "connect", redirected(connect, _refuse)),
        patch.object(socket.socket, "connect_ex", redirected(connect_ex, lambda: errno.ECONNREFUSED)),
    ):
        yield


def _refuse() -> int:
    raise ConnectionRefusedError(errno.ECONNREFUSED, "Connection refused: the cluster does not serve the REST API")
