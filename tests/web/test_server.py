import resource
import select
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

from waitress.trigger import trigger

from pcs_emulator import Emulator
from pcs_emulator.web.workers import MAX_REQUESTS
from tests.support import create_cluster, get_cluster, send, send_pcs, serving


def test_stalled_and_idle_connections_hold_nobody_up(emulator, pcs):
    address = ("127.0.0.1", urlsplit(emulator.endpoint_url).port)
    with ExitStack() as stack:
        connections = [stack.enter_context(socket.create_connection(address)) for _ in range(250)]
        for connection in connections[:50]:
            connection.sendall(b"POST / HTTP/1.1\r\nContent-Length: 100\r\n\r\n{")
        create_cluster(pcs)
        assert get_cluster(pcs)["status"] == "CREATING"


def test_pipelined_requests_are_answered_in_order(emulator):
    request = "POST / HTTP/1.1\r\nX-Amz-Target: AWSParallelComputingService.{}\r\nContent-Length: 2\r\n{}\r\n{{}}"
    with socket.create_connection(("127.0.0.1", urlsplit(emulator.endpoint_url).port), timeout=60) as connection:
        connection.sendall(
            (request.format("ListClusters", "") + request.format("GetQueue", "Connection: close\r\n")).encode()
        )
        with connection.makefile("rb") as replies:
            assert [reply[:3] for reply in replies.read().split(b"HTTP/1.1 ")[1:]] == [b"200", b"400"]


def test_a_slow_request_in_a_stream_of_quick_ones_holds_nobody_up(emulator, pcs):
    """The thread that meets it is also the one that was polling."""
    emulator.inject_error("GetCluster", "ThrottlingException", delay=120)
    quick = b"POST / HTTP/1.1\r\nX-Amz-Target: AWSParallelComputingService.ListClusters\r\n\r\n"
    body = b'{"clusterIdentifier": "demo"}'
    slow = quick.replace(b"ListClusters", b"GetCluster\r\nContent-Length: %d" % len(body)) + body
    with socket.create_connection(("127.0.0.1", urlsplit(emulator.endpoint_url).port), timeout=60) as connection:
        for _ in range(50):
            connection.sendall(quick)
            assert connection.recv(4096).startswith(b"HTTP/1.1 200")
        connection.sendall(slow)
        while emulator.state()["errors"]:
            pass
        assert pcs.list_clusters()["clusters"] == []
        assert select.select([connection], [], [], 0)[0] == []
        emulator.reset()
        assert b"ThrottlingException" in connection.recv(4096)


def test_health_answers_while_every_worker_waits(emulator):
    emulator.inject_error("ListClusters", "ThrottlingException", times=MAX_REQUESTS, delay=120)
    with ThreadPoolExecutor(MAX_REQUESTS) as pool:
        for _ in range(MAX_REQUESTS):
            pool.submit(send_pcs, emulator.endpoint_url, "ListClusters", {})
        while emulator.state()["errors"]:
            pass
        status = send(emulator.endpoint_url, "GET", "/_pcs/health")[0]
        emulator.reset()
    assert status == 200


def test_more_connections_than_file_descriptors_cost_only_idle_ones():
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    with serving(preexec_fn=few_files) as (_, url), ExitStack() as stack:
        for _ in range(150):
            stack.enter_context(socket.create_connection(("127.0.0.1", urlsplit(url).port)))
        assert Emulator.connect(url).client("sts").get_caller_identity()["Account"]


def test_a_log_that_nobody_reads_stops_nothing():
    with serving(stderr=subprocess.PIPE) as (process, url):
        for _ in range(400):
            assert send_pcs(url, "GetCluster", {"clusterIdentifier": "a" * 900, "x": "y"})[0] == 400
        process.terminate()
        assert process.wait() == 0


def test_nothing_writes_to_the_trigger_of_a_stopped_server(monkeypatch):
    """The loop may wake for another cause, and end, just before the stop pulls the trigger."""
    pull = trigger._physical_pull
    was_closed = []

    def late_pull(self):
        if threading.current_thread() is threading.main_thread():
            pull(self)
            loop.join(60)
        was_closed.append(self._closed)
        if not self._closed:
            pull(self)

    before = set(threading.enumerate())
    emulator = Emulator().start()
    (loop,) = set(threading.enumerate()) - before
    monkeypatch.setattr(trigger, "_physical_pull", late_pull)
    emulator.stop()
    assert was_closed == [False]
