import json
from pathlib import Path

from pcs_emulator.cloudformation.language.decode import decode
from tests.support import SECURITY_GROUP, SUBNET

TEMPLATES = Path(__file__).with_name("templates")
CLUSTER = TEMPLATES / "cluster.yaml"
IAM = ["CAPABILITY_IAM"]


def cluster_template():
    return decode(CLUSTER.read_text())


def lone_cluster(**properties):
    networking = {"SubnetIds": [SUBNET], "SecurityGroupIds": [SECURITY_GROUP]}
    base = {"Size": "SMALL", "Scheduler": {"Type": "SLURM", "Version": "25.11"}, "Networking": networking}
    return {"Type": "AWS::PCS::Cluster", "Properties": base | properties}


def setting(value="x", **members):
    return {"Type": "AWS::SSM::Parameter", "Properties": {"Type": "String", "Value": value}, **members}


def body(resources, **sections):
    return json.dumps({"Resources": resources, **sections})


def given(**values):
    return [{"ParameterKey": key, "ParameterValue": str(value)} for key, value in values.items()]


def described(cfn, name="stack"):
    return cfn.describe_stacks(StackName=name)["Stacks"][0]


def story(cfn, name="stack", since=0):
    """The events as "LogicalId STATUS", oldest first."""
    events = cfn.describe_stack_events(StackName=name)["StackEvents"][::-1]
    return [f"{event['LogicalResourceId']} {event['ResourceStatus']}" for event in events[since:]]


def in_order(events, *expected):
    remaining = iter(events)
    return all(event in remaining for event in expected)


def details(emulator, kind):
    return [resource["details"] for resource in emulator.state()["resources"] if resource["type"] == kind]
