"""Sends this process's connections to a cluster's REST endpoint to the emulator instead. Others are untouched."""

import errno
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit
from weakref import WeakValueDictionary

from pcs_emulator.core.lock import Core, Peer
from pcs_emulator.pcs.access import REST_PORT, serves_rest
from pcs_emulator.pcs.store.records import Cluster

_PROXY_VARIABLES = ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY")
# By their own end. They outlast a test, as a client's pool does.
_own_sockets: WeakValueDictionary[tuple[str, str], socket.socket] = WeakValueDictionary()


def _target(core: Core, family: int, address: Any) -> Any:
    """None if the connection is to be refused."""
    if not (isinstance(address, tuple) and address[1:2] == (REST_PORT,)):
        return address
    with core as world:
        is_local = world.state.settings.local_endpoints and address[0] == "127.0.0.1"
        meant = [cluster for cluster in world.state.clusters() if is_local or _is_at(cluster, address[0])]
        if not any(map(serves_rest, meant)):
            return None if meant or address[0] in world.state.controller_addresses else address
    loopback = "::ffff:127.0.0.1" if family == socket.AF_INET6 else "127.0.0.1"
    return loopback, urlsplit(core.endpoint_url()).port


def _is_at(cluster: Cluster, host: str) -> bool:
    return host in (cluster.interface.address, cluster.interface.ipv6_address)


def _local_end(sock: socket.socket) -> tuple[str, str] | None:
    """None once it is closed."""
    if sock.family not in (socket.AF_INET, socket.AF_INET6):
        return None
    try:
        address, port, *_ = sock.getsockname()
    except OSError:
        return None
    return address, str(port)


def _remember(sock: socket.socket) -> None:
    if end := _local_end(sock):
        _own_sockets[end] = sock


def _is_redirected(peer: Peer | None) -> bool:
    """A child process reaches the same port, but not through our sockets. A proxy makes its own connections too."""
    if any(map(os.environ.get, _PROXY_VARIABLES)):
        return False
    if not peer:
        return True
    end = (peer.address, peer.port)
    sock = _own_sockets.get(end)
    return sock is not None and _local_end(sock) == end


@contextmanager
def redirecting(core: Core) -> Iterator[None]:
    def redirected(original: Callable[..., Any], refuse: Callable[[], int]) -> Callable[..., Any]:
        def replacement(sock: socket.socket, address: Any) -> Any:
            target = _target(core, sock.family, address)
            try:
                return refuse() if target is None else original(sock, target)
            finally:  # A socket that does not block has its port although it raises.
                _remember(sock)

        return replacement

    with (
        patch.object(socket.socket, "connect", redirected(socket.socket.connect, _refuse)),
        patch.object(socket.socket, "connect_ex", redirected(socket.socket.connect_ex, lambda: errno.ECONNREFUSED)),
        patch.object(core, "is_redirected", _is_redirected),
    ):
        yield


def _refuse() -> int:
    raise ConnectionRefusedError(errno.ECONNREFUSED, "Connection refused: the cluster does not serve the REST API")
