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
from pcs_emulator.pcs.store.records import Cluster


def _target(core: Core, family: int, address: Any) -> Any:
    """None if the connection is to be refused."""
    if not (isinstance(address, tuple) and address[1:2] == (REST_PORT,)):
        return address
    with core as world:
        is_local = world.state.settings.local_endpoints and address[0] == "127.0.0.1"
        meant = [cluster for cluster in world.state.clusters() if is_local or _is_at(cluster, address[0])]
        if not any(map(serves_rest, meant)):
            return None if meant else address
    loopback = "::ffff:127.0.0.1" if family == socket.AF_INET6 else "127.0.0.1"
    return loopback, urlsplit(core.endpoint_url()).port


def _is_at(cluster: Cluster, host: str) -> bool:
    return host in (cluster.interface.address, cluster.interface.ipv6_address)


@contextmanager
def redirecting(core: Core) -> Iterator[None]:
    def redirected(original: Callable[..., Any], refuse: Callable[[], int]) -> Callable[..., Any]:
        def replacement(sock: socket.socket, address: Any) -> Any:
            target = _target(core, sock.family, address)
            return refuse() if target is None else original(sock, target)

        return replacement

    with (
        patch.object(socket.socket, "connect", redirected(socket.socket.connect, _refuse)),
        patch.object(socket.socket, "connect_ex", redirected(socket.socket.connect_ex, lambda: errno.ECONNREFUSED)),
    ):
        yield


def _refuse() -> int:
    raise ConnectionRefusedError(errno.ECONNREFUSED, "Connection refused: the cluster does not serve the REST API")
