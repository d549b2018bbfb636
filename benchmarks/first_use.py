"""From a new process to something that a test can use, against moto's server."""

import statistics
import time
from pathlib import Path

from benchmarks.servers import started
from pcs_emulator import Emulator
from tests.support import create_cluster, create_group, create_queue, get_cluster

STACK = Path(__file__).parents[1] / "examples/login-node/cluster.yaml"
TURNS = 7


def make_cluster(emulator, pcs):
    """A cluster with a queue and a login node, on the network of `prerequisites`."""
    ids = emulator.prerequisites()
    create_cluster(pcs, ids=ids)
    emulator.settle()
    create_group(pcs, "login", least=1, most=1, ids=ids)
    compute = create_group(pcs, "compute", ids=ids)
    emulator.settle()
    create_queue(pcs, compute)
    emulator.settle()


def _check_cluster(emulator, pcs):
    assert get_cluster(pcs)["status"] == "ACTIVE"
    assert [queue["status"] for queue in pcs.list_queues(clusterIdentifier="demo")["queues"]] == ["ACTIVE"]
    assert [node.state for node in emulator.nodes("demo") if node.group == "login"] == ["IDLE+CLOUD"]


def _by_api(emulator):
    pcs = emulator.client("pcs")
    make_cluster(emulator, pcs)
    _check_cluster(emulator, pcs)


def _by_stack(emulator):
    emulator.deploy(STACK)
    _check_cluster(emulator, emulator.client("pcs"))


def _instance(emulator):
    ec2 = emulator.client("ec2")
    vpc_id = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    subnet_id = ec2.create_subnet(VpcId=vpc_id, CidrBlock="10.0.0.0/24")["Subnet"]["SubnetId"]
    launch = {"ImageId": "ami-12c6146b", "InstanceType": "c6i.xlarge", "MinCount": 1, "MaxCount": 1}
    assert ec2.run_instances(SubnetId=subnet_id, **launch)["Instances"]


def _cost(name, work):
    """The work begins as soon as the port is open, so that neither server answers any other call."""
    with started(name, wait_for="port") as server:
        work(Emulator.connect(server.url))
        return time.perf_counter() - server.started_at, server.mebibytes("VmHWM")


def first_cluster():
    ways = {"by API": ("pcs-emulator", _by_api), "by a stack": ("pcs-emulator", _by_stack), "moto": ("moto", _instance)}
    for way in ways.values():
        _cost(*way)  # This process loads its clients' models, and the servers' files get into the disk's cache.
    turns = [{title: _cost(*way) for title, way in ways.items()} for _ in range(TURNS)]
    for place, unit in enumerate(("s", "MiB at most")):
        medians = {title: statistics.median(turn[title][place] for turn in turns) for title in ways}
        for title in ("by API", "by a stack"):
            yield f"From start to a cluster {title}, {unit}", {"pcs-emulator": medians[title], "moto": medians["moto"]}
