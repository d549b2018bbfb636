"""Submits and watches jobs through SSM, on a PCS cluster's login node. Nothing here knows of the emulator."""

import contextlib
import shlex
import time

import boto3
from botocore.exceptions import WaiterError


class LoginNode:
    def __init__(self, cluster_name, group_name="login", user="ubuntu"):
        pcs = boto3.client("pcs")
        version = pcs.get_cluster(clusterIdentifier=cluster_name)["cluster"]["scheduler"]["version"]
        group = pcs.get_compute_node_group(clusterIdentifier=cluster_name, computeNodeGroupIdentifier=group_name)
        filters = [
            {"Name": "tag:aws:pcs:compute-node-group-id", "Values": [group["computeNodeGroup"]["id"]]},
            {"Name": "instance-state-name", "Values": ["running"]},
        ]
        reservations = boto3.client("ec2").describe_instances(Filters=filters)["Reservations"]
        self.instance_id = reservations[0]["Instances"][0]["InstanceId"]
        self.slurm = f"/opt/aws/pcs/scheduler/slurm-{version}/bin"
        self.user = user
        self.ssm = boto3.client("ssm")

    def run(self, line):
        """Runs it in the user's home, and gives what it prints."""
        sent = self.ssm.send_command(
            InstanceIds=[self.instance_id],
            DocumentName="AWS-RunShellScript",
            Parameters={"commands": [f"su - {self.user} -c {shlex.quote(line)}"]},
        )
        invocation = {"CommandId": sent["Command"]["CommandId"], "InstanceId": self.instance_id}
        with contextlib.suppress(WaiterError):  # The invocation says more.
            self.ssm.get_waiter("command_executed").wait(**invocation)
        result = self.ssm.get_command_invocation(**invocation)
        if result["Status"] != "Success":
            raise RuntimeError(f"{result['StatusDetails']}: {result['StandardErrorContent']}")
        return result["StandardOutputContent"].strip()

    def submit(self, queue, line):
        return self.run(f"{self.slurm}/sbatch --parsable -p {shlex.quote(queue)} --wrap {shlex.quote(line)}")

    def wait(self, job_id):
        """Gives the state in which the job ends."""
        while job_id in self.run(f"{self.slurm}/squeue --noheader --format=%i").split():
            time.sleep(60)
        return self.run(f"{self.slurm}/sacct -j {job_id} -X --noheader --parsable2 --format=State")

    def output(self, job_id):
        return self.run(f"cat slurm-{job_id}.out")
