"""Users and roles with given rights."""

import json

from tests.support import NO_RETRIES

ROOT = {"AWS": "arn:aws:iam::123456789012:root"}
STACKS = {"Service": "cloudformation.amazonaws.com"}


def policy(*statements):
    """Each statement allows on every resource, unless it says otherwise."""
    completed = [{"Effect": "Allow", "Resource": "*"} | statement for statement in statements]
    return json.dumps({"Version": "2012-10-17", "Statement": completed})


def make_role(emulator, document, name="tester", trusted=ROOT, **trust_members):
    statement = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": trusted} | trust_members
    trust = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    iam = emulator.client("iam")
    arn = iam.create_role(RoleName=name, AssumeRolePolicyDocument=trust)["Role"]["Arn"]
    iam.put_role_policy(RoleName=name, PolicyName="own", PolicyDocument=document)
    return arn


def clients_of(emulator, key):
    return lambda service: emulator.client(service, aws_access_key_id=key, config=NO_RETRIES)


def as_role(emulator, arn, **members):
    session = emulator.client("sts").assume_role(RoleArn=arn, RoleSessionName="test", **members)
    return clients_of(emulator, session["Credentials"]["AccessKeyId"])


def user_key(emulator, *statements, name="ada"):
    iam = emulator.client("iam")
    iam.create_user(UserName=name)
    if statements:
        iam.put_user_policy(UserName=name, PolicyName="own", PolicyDocument=policy(*statements))
    return iam.create_access_key(UserName=name)["AccessKey"]["AccessKeyId"]


def as_user(emulator, *statements, name="ada"):
    return clients_of(emulator, user_key(emulator, *statements, name=name))


def actions_in(document):
    return {action for statement in document["Statement"] for action in statement["Action"]}
