"""Short ways to make resources, with ids that `prepare` makes real."""

import http.client
import json
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from botocore.config import Config

from contract.target import refused, scaling, settings
from pcs_emulator.kernel.scope import Scope
from tests import faults

__all__ = ["refused", "scaling", "settings"]

NO_RETRIES = Config(retries={"total_max_attempts": 1})
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
SHARED = Path(__file__).parents[2] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the samples are not part of the project")
SUBNET = "subnet-0123456789abcdef0"
SECURITY_GROUP = "sg-0123456789abcdef0"
TEMPLATE = "lt-0123456789abcdef0"
PROFILE = "arn:aws:iam::123456789012:instance-profile/nodes"


def prepare(emulator, region="us-east-1", account="123456789012"):
    """Make the ids above exist. Gives the emulator."""
    profile = PROFILE.replace("123456789012", account).replace(":aws:", f":{Scope(account, region).partition}:")
    network = {"subnet_id": SUBNET, "security_group_id": SECURITY_GROUP}
    emulator.prerequisites(region, account, **network, launch_template_id=TEMPLATE, instance_profile_arn=profile)
    return emulator


def cluster_request(name="demo", version="25.11", ids=None, **changes):
    subnet, group = (ids.subnet_id, ids.security_group_id) if ids else (SUBNET, SECURITY_GROUP)
    return {
        "clusterName": name,
        "scheduler": {"type": "SLURM", "version": version},
        "size": "SMALL",
        "networking": {"subnetIds": [subnet], "securityGroupIds": [group]},
    } | changes


def group_request(name="compute", cluster="demo", least=0, most=4, ids=None, **changes):
    profile = ids.instance_profile_arn if ids else PROFILE
    return {
        "clusterIdentifier": cluster,
        "computeNodeGroupName": name,
        "subnetIds": [ids.subnet_id if ids else SUBNET],
        "customLaunchTemplate": {"id": ids.launch_template_id if ids else TEMPLATE, "version": "1"},
        "iamInstanceProfileArn": profile,
        "scalingConfiguration": scaling(least, most),
        "instanceConfigs": [{"instanceType": "c6i.xlarge"}],
    } | changes


def create_cluster(pcs, *args, **changes):
    return pcs.create_cluster(**cluster_request(*args, **changes))["cluster"]


def create_group(pcs, *args, **changes):
    return pcs.create_compute_node_group(**group_request(*args, **changes))["computeNodeGroup"]


def create_queue(pcs, *groups, name="jobs", cluster="demo"):
    entries = [{"computeNodeGroupId": group["id"]} for group in groups]
    return pcs.create_queue(clusterIdentifier=cluster, queueName=name, computeNodeGroupConfigurations=entries)["queue"]


def create_all(emulator, pcs, version="25.11", ids=None, **group_changes):
    """An ACTIVE cluster `demo` with the group `compute` and the queue `jobs`."""
    cluster = create_cluster(pcs, version=version, ids=ids)
    emulator.settle()
    group = create_group(pcs, ids=ids, **group_changes)
    emulator.settle()
    queue = create_queue(pcs, group)
    emulator.settle()
    return cluster, group, queue


def get_cluster(pcs, name="demo"):
    return pcs.get_cluster(clusterIdentifier=name)["cluster"]


def statuses(emulator):
    return {resource["name"]: resource["status"] for resource in emulator.state()["resources"]}


def listed(emulator):
    """The kind and subject of each thing that is unchecked."""
    return [(entry.kind, entry.subject) for entry in emulator.unchecked()]


def running_instances(ec2):
    filters = [{"Name": "instance-state-name", "Values": ["running"]}]
    return [i for found in ec2.describe_instances(Filters=filters)["Reservations"] for i in found["Instances"]]


def signed(service, region="us-east-1"):
    return {"Authorization": f"AWS4-HMAC-SHA256 Credential=testing/20260101/{region}/{service}/aws4_request,"}


def send(url, method, path, body=b"", headers=None):
    """One raw HTTP exchange: the status and the body."""
    with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
        connection.request(method, path, body if isinstance(body, bytes) else json.dumps(body), headers or {})
        reply = connection.getresponse()
        return reply.status, reply.read()


def send_pcs(url, operation, body):
    status, reply = send(url, "POST", "/", body, {"X-Amz-Target": f"AWSParallelComputingService.{operation}"})
    return status, json.loads(reply)


def run_cli(*arguments, **options):
    command = [sys.executable, "-m", "pcs_emulator", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False, **options)


@contextmanager
def serving(*flags, stderr=None, **options):
    """The command line's server, and its URL."""
    command = [sys.executable, "-m", "pcs_emulator", "--port", "0", *map(str, flags)]
    with tempfile.TemporaryFile() as log:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr or log, text=True, **options) as process:
            try:
                ready = process.stdout.readline()
                assert ready.startswith("PCS emulator listening on http://")
                yield process, ready.split()[-1]
            finally:
                process.terminate()
        faults.assert_none_in(log)
