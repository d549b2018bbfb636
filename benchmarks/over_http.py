"""Against moto's server and MiniStack. They have no PCS, so they answer for an ECS cluster."""

import json
import re
import subprocess
import tempfile
import time
from contextlib import ExitStack
from functools import partial

from botocore import xform_name

from benchmarks.servers import started
from benchmarks.timing import interleaved, milliseconds
from pcs_emulator import Emulator
from tests.cloudformation.support import CLUSTER
from tests.support import prepare

NAMES = ("pcs-emulator", "MiniStack", "moto")
TURNS = 15  # Of a second each, with wrk. Many short ones even out the machine's changes of speed.


def start_up():
    def measure(name):
        with started(name) as server:
            return time.perf_counter() - server.started_at

    yield "Start to first answer, s", interleaved({name: partial(measure, name) for name in NAMES}, 9)


def calls():
    with ExitStack() as stack:
        servers = {name: stack.enter_context(started(name)) for name in NAMES}
        ours = servers["pcs-emulator"]
        prepare(Emulator.connect(ours.url))
        for server in servers.values():
            server.call("CreateCluster", server.api.create)
        Emulator.connect(ours.url).settle()
        canned = stack.enter_context(started("canned", ours.call(*ours.api.get).decode()))
        timed = {
            name: milliseconds(_boto3_get(server), 100)
            for name, server in ({"pcs-emulator": ours, "canned": canned} | servers).items()
        }
        yield "boto3 get over HTTP, ms", interleaved(timed, 15)
        yield "Memory after those calls, MiB", {name: server.mebibytes() for name, server in servers.items()}
        Emulator.connect(ours.url).deploy(CLUSTER)  # Rates are those of a server that also holds a stack.
        for connections in (1, 16):
            rates = {name: partial(_requests_a_second, server, connections) for name, server in servers.items()}
            yield f"Requests a second, {connections} connection{'s' * (connections > 1)}", interleaved(rates, TURNS)


def enforcement():
    with started("pcs-emulator") as server:
        emulator = prepare(Emulator.connect(server.url))
        server.call("CreateCluster", server.api.create)
        emulator.settle()
        iam = emulator.client("iam")
        iam.create_user(UserName="user")
        iam.attach_user_policy(UserName="user", PolicyArn="arn:aws:iam::aws:policy/PowerUserAccess")
        key = iam.create_access_key(UserName="user")["AccessKey"]["AccessKeyId"]

        keys = {"as a user": key, "as an administrator": "testing"}
        rates = {name: partial(_requests_a_second, server, 1, key) for name, key in keys.items()}
        yield "GetCluster a second", interleaved(rates, TURNS)


def without_strict():
    with started("pcs-emulator", "--no-strict") as server:
        server.call("CreateCluster", server.api.create)
        for _ in range(1500):
            server.call(*server.api.get)
        yield "Memory after cluster calls with strict off, MiB", {"pcs-emulator": server.mebibytes()}


def _boto3_get(server):
    operation, request = server.api.get
    return partial(getattr(Emulator.connect(server.url).client(server.api.service), xform_name(operation)), **request)


def _requests_a_second(server, connections, key="testing"):
    operation, request = server.api.get
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(f'wrk.method = "POST"\nwrk.body = [==[{json.dumps(request)}]==]\n')
        script.flush()
        return wrk(server.url, server.api.headers(operation, key), connections, "-s", script.name)


def wrk(url, headers, connections=1, *options):
    named = [f"--header={name}: {value}" for name, value in headers.items()]
    report = subprocess.check_output(["wrk", "-t1", f"-c{connections}", "-d1s", *options, *named, url], text=True)
    assert "Non-2xx" not in report, report
    return float(re.search(r"Requests/sec:\s*([\d.]+)", report)[1])
