"""How cost grows with what the emulator holds."""

import itertools
import json
import uuid
from contextlib import ExitStack
from functools import partial

from benchmarks.servers import started
from benchmarks.timing import at_two_sizes, interleaved, milliseconds
from pcs_emulator import Emulator
from tests.cloudformation.support import body, lone_cluster, setting
from tests.support import cluster_request, create_cluster, create_group, prepare, running_instances


def timed(work):
    return lambda size: milliseconds(partial(work, size))()


def many_clusters():
    with ExitStack() as stack:
        servers, networks, numbers = {}, {}, itertools.count()
        for count in (10_000, 100):
            server = servers[f"{count:,} clusters"] = stack.enter_context(
                started("pcs-emulator", "--quota", "clusters=99999", "--quota", "creating_clusters=99999")
            )
            ec2 = Emulator.connect(server.url).client("ec2")
            vpc_id = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
            subnet_id = ec2.create_subnet(VpcId=vpc_id, CidrBlock="10.0.0.0/16")["Subnet"]["SubnetId"]
            networks[server.url] = Emulator.connect(server.url).prerequisites(subnet_id=subnet_id)
            for number in range(count):
                server.call("CreateCluster", cluster_request(f"held-{number}", ids=networks[server.url]))
            Emulator.connect(server.url).settle()

        def create(server):
            names = [f"new-{next(numbers)}" for _ in range(20)]
            requests = (cluster_request(name, ids=networks[server.url]) for name in names)
            taken = milliseconds(lambda: server.call("CreateCluster", next(requests)), len(names))()
            Emulator.connect(server.url).settle()
            for name in names:
                server.call("DeleteCluster", {"clusterIdentifier": name})
            Emulator.connect(server.url).settle()
            return taken

        def repeated(server, operation, request):
            return milliseconds(partial(server.call, operation, request), 200)

        def second_page(server):
            return {"nextToken": json.loads(server.call("ListClusters", {"maxResults": 50}))["nextToken"]}

        yield (
            "Get, ms",
            interleaved(
                {n: repeated(s, "GetCluster", {"clusterIdentifier": "held-50"}) for n, s in servers.items()}, 9
            ),
        )
        yield "Create, ms", interleaved({name: partial(create, server) for name, server in servers.items()}, 45)
        yield (
            "One list page, ms",
            interleaved({n: repeated(s, "ListClusters", second_page(s)) for n, s in servers.items()}, 9),
        )


def churn():
    with started("pcs-emulator") as server:
        emulator = prepare(Emulator.connect(server.url))
        memory = {}
        for calls in range(2, 100_001, 2):
            server.call("CreateCluster", cluster_request(clientToken=str(uuid.uuid4())))
            emulator.settle()
            server.call("DeleteCluster", {"clusterIdentifier": "demo", "clientToken": str(uuid.uuid4())})
            emulator.settle()
            if calls in (20_000, 100_000):
                memory[f"after {calls:,} calls"] = server.mebibytes()
        yield "Memory under create and delete, MiB", dict(reversed(memory.items()))


def large_things():
    with started("pcs-emulator") as server:
        emulator = Emulator.connect(server.url)
        pcs, ec2, cfn = map(emulator.client, ("pcs", "ec2", "cloudformation"))

        def nodes(count):
            ids = emulator.prerequisites()
            create_cluster(pcs, size="LARGE", ids=ids)
            emulator.settle()
            create_group(pcs, least=count, most=count, ids=ids)
            emulator.settle()
            assert len(running_instances(ec2)) == count
            pcs.delete_compute_node_group(clusterIdentifier="demo", computeNodeGroupIdentifier="compute")
            emulator.settle()
            assert not running_instances(ec2)
            emulator.reset()

        def stack(count):
            network = {"Vpc": {"Type": "AWS::EC2::VPC", "Properties": {"CidrBlock": "10.0.0.0/16"}}}
            for number in range(count - 1):
                firewall = {
                    "Type": "AWS::EC2::SecurityGroup",
                    "Properties": {"GroupDescription": "x", "VpcId": {"Ref": "Vpc"}},
                }
                network[f"R{number}"] = setting({"Ref": f"R{number - 1}"}) if number % 2 else firewall
            emulator.deploy(body(network))
            cfn.delete_stack(StackName="stack")
            emulator.settle()
            assert not cfn.describe_stacks()["Stacks"]
            emulator.reset()

        yield (
            "Static nodes: create, describe and delete, ms",
            at_two_sizes(timed(nodes), 204, 3),
        )
        yield (
            "A stack: create and delete, ms",
            at_two_sizes(timed(stack), 50, 3),
        )


def resets():
    with started("pcs-emulator") as server:
        emulator, memory = Emulator.connect(server.url), {}
        ec2 = emulator.client("ec2")
        for count in range(1, 501):
            ec2.describe_images(ImageIds=[emulator.prerequisites().ami_id])
            emulator.reset()
            if count in (50, 500):
                memory[f"after {count} resets"] = server.mebibytes()
        yield "Memory over resets that use EC2 images, MiB", dict(reversed(memory.items()))


def clusters_in_a_stack():
    with started("pcs-emulator", "--quota", "clusters=50", "--quota", "creating_clusters=50") as server:
        emulator = Emulator.connect(server.url)

        def deploy(count):
            prepare(emulator).deploy(body({f"C{number}": lone_cluster() for number in range(count)}))
            emulator.reset()

        yield (
            "Clusters in one stack, ms",
            at_two_sizes(timed(deploy), 5, 9),
        )


def getting_started(recipes):
    """`recipes` is a checkout of github.com/aws-samples/aws-hpc-recipes."""
    with started("pcs-emulator", "--run-custom-resources", "--bucket", f"aws-hpc-recipes/main={recipes}") as server:
        emulator = Emulator.connect(server.url)
        cfn, place = emulator.client("cloudformation", "us-east-2"), {"region": "us-east-2"}
        emulator.client("ec2", "us-east-2").create_key_pair(KeyName="login")

        def create_and_delete():
            emulator.deploy(recipes / "recipes/pcs/getting_started/assets/cluster.yaml", {"KeyName": "login"}, **place)
            cfn.delete_stack(StackName="stack")
            emulator.settle()
            assert not cfn.describe_stacks()["Stacks"]

        create_and_delete()
        yield (
            "The getting-started stack, warm: create and delete, ms",
            interleaved({"pcs-emulator": milliseconds(create_and_delete)}, 5),
        )
