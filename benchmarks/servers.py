"""The servers under measurement, each in a process of its own on loopback."""

import http.client
import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tests.support import cluster_request

RIVALS = Path(__file__).parents[1] / ".clients/rivals"
CANNED = """
import sys, waitress
body = sys.argv[2].encode()
def app(environ, start_response):
    environ["wsgi.input"].read()
    start_response("200 OK", [("Content-Type", "application/x-amz-json-1.0"), ("Content-Length", str(len(body)))])
    return [body]
waitress.serve(app, host="127.0.0.1", port=int(sys.argv[1]))
"""


class Api(NamedTuple):
    service: str
    prefix: str
    json_version: str
    create: dict
    get: tuple[str, dict]

    def headers(self, operation, key="testing"):
        scope = f"{key}/20260101/us-east-1/{self.service}/aws4_request"
        return {
            "X-Amz-Target": f"{self.prefix}.{operation}",
            "Content-Type": f"application/x-amz-json-{self.json_version}",
            "Authorization": f"AWS4-HMAC-SHA256 Credential={scope}, SignedHeaders=host, Signature=0",
        }


PCS = Api("pcs", "AWSParallelComputingService", "1.0", cluster_request(), ("GetCluster", {"clusterIdentifier": "demo"}))
ECS = Api(
    "ecs",
    "AmazonEC2ContainerServiceV20141113",
    "1.1",
    {"clusterName": "demo"},
    ("DescribeClusters", {"clusters": ["demo"]}),
)


def install_rivals():
    """Apart from our own environment, so that there is no docker package beside MiniStack."""
    if not (RIVALS / "bin/ministack").exists() or not (RIVALS / "bin/slurm-emulator").exists():
        subprocess.run([sys.executable, "-m", "venv", RIVALS], check=True)
        subprocess.run(
            [
                RIVALS / "bin/pip",
                "install",
                "--quiet",
                "ministack",
                "moto[ecs]",
                "flask",
                "flask-cors",
                "slurm-emulator==0.9.10",
            ],
            check=True,
        )
    installed = subprocess.check_output([RIVALS / "bin/pip", "freeze"], text=True)
    assert "docker==" not in installed
    return ", ".join(re.findall(r"^(?:moto|ministack|slurm-emulator)==\S+", installed, re.MULTILINE))


class Running:
    def __init__(self, process, port, api, started_at):
        self.process = process
        self.api = api
        self.url = f"http://127.0.0.1:{port}"
        self.started_at = started_at
        self.connection = http.client.HTTPConnection("127.0.0.1", port)

    def call(self, operation, request):
        self.connection.request("POST", "/", json.dumps(request), self.api.headers(operation))
        reply = self.connection.getresponse()
        body = reply.read()
        assert reply.status == 200, body
        return body

    def mebibytes(self, measure="VmRSS"):
        """Resident memory now, or with "VmHWM" at its peak."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{measure}:\s*(\d+)", status)[1]) / 1024


@contextmanager
def started(name, *flags, wait_for="answer"):
    """Gives the server once it has given a first "answer", or once its "port" is open."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    command, api = {
        "pcs-emulator": ([sys.executable, "-m", "pcs_emulator", "--port", port], PCS),
        "canned": ([sys.executable, "-c", CANNED, port], PCS),
        "MiniStack": ([RIVALS / "bin/ministack"], ECS),
        "moto": ([RIVALS / "bin/moto_server", "-H", "127.0.0.1", "-p", port], ECS),
    }[name]
    environment = os.environ | {
        "BIND_HOST": "127.0.0.1",
        "GATEWAY_PORT": port,
        "IOT_MTLS_ENABLED": "0",
        "SFTP_ENABLED": "0",
    }
    start = time.perf_counter()
    with subprocess.Popen(
        [*command, *flags], env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        server = Running(process, int(port), api, start)
        try:
            with closing(server.connection):
                first_call = partial(server.call, "ListClusters", {})
                _retry(server, first_call if wait_for == "answer" else server.connection.connect)
                yield server
        finally:
            process.terminate()


def _retry(server, attempt):
    for _ in range(10_000):
        try:
            return attempt()
        except ConnectionError:
            server.connection.close()
            assert server.process.poll() is None, "the server stopped"
            time.sleep(0.003)
    raise TimeoutError
