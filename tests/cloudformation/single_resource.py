"""Deploying a stack that is about one resource."""

from tests.cloudformation.support import body, resource
from tests.support import listed

GRANT = {"Statement": [{"Effect": "Allow", "Principal": "*", "Action": "*", "Resource": "*"}]}


def tagged(**tags):
    return {"Tags": [{"Key": key, "Value": value} for key, value in tags.items()]}


def deploy(emulator, kind, properties, beside=None):
    """Gives the physical id."""
    return emulator.deploy(body({"It": resource(kind, **properties)} | (beside or {}))).resources["It"].physical_id


def unapplied(emulator):
    return [subject.partition(" of ")[0] for kind, subject in listed(emulator) if kind == "property"]
