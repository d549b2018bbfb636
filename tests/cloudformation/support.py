import json
from pathlib import Path

from pcs_emulator.cloudformation.language.decode import decode
from tests.support import SECURITY_GROUP, SUBNET

TEMPLATES = Path(__file__).with_name("templates")
CLUSTER = TEMPLATES / "cluster.yaml"
IAM = ["CAPABILITY_IAM"]
TABLE = {
    "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
    "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}],
    "BillingMode": "PAY_PER_REQUEST",
}


def cluster_template():
    return decode(CLUSTER.read_text())


def lone_cluster(**properties):
    networking = {"SubnetIds": [SUBNET], "SecurityGroupIds": [SECURITY_GROUP]}
    base = {"Size": "SMALL", "Scheduler": {"Type": "SLURM", "Version": "25.11"}, "Networking": networking}
    return {"Type": "AWS::PCS::Cluster", "Properties": base | properties}


def setting(value="x", **members):
    return {"Type": "AWS::SSM::Parameter", "Properties": {"Type": "String", "Value": value}, **members}


def resource(kind, **properties):
    return {"Type": f"AWS::{kind}", "Properties": properties}


def ref(name):
    return {"Ref": name}


def attribute(path):
    return {"Fn::GetAtt": path}


def outputs(**values):
    return {name: {"Value": value} for name, value in values.items()}


def remove(emulator, name="stack"):
    """Gives the status in which the deletion ends."""
    cfn = emulator.client("cloudformation")
    stack_id = described(cfn, name)["StackId"]
    cfn.delete_stack(StackName=name)
    emulator.settle()
    return described(cfn, stack_id)["StackStatus"]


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
