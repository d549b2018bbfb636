"""A key that the emulator issued keeps its owner's rights, for as long as it is valid."""

import datetime

import pytest
import time_machine

from tests.calls.support import as_role, as_user, clients_of, make_role, policy, user_key
from tests.cloudformation.support import body
from tests.support import listed, refused

EVERYTHING = {"Action": "*"}
ELSEWHERE = "arn:aws:iam::111122223333:role/any"


def with_token(emulator, reply):
    return clients_of(emulator, reply["Credentials"]["AccessKeyId"])


@pytest.mark.parametrize(
    ("service", "call", "code"),
    [
        ("pcs", "list_clusters", "UnrecognizedClientException"),
        ("cloudformation", "list_stacks", "InvalidClientTokenId"),
        ("ec2", "describe_vpcs", "AuthFailure"),
        ("efs", "describe_file_systems", "UnrecognizedClientException"),
        ("s3", "list_buckets", "InvalidAccessKeyId"),
        ("sts", "get_caller_identity", "InvalidClientTokenId"),
    ],
)
def test_a_key_is_invalid_while_inactive_and_once_deleted(emulator, service, call, code):
    key = {"UserName": "ada", "AccessKeyId": user_key(emulator, EVERYTHING)}
    iam = emulator.client("iam")
    send = getattr(clients_of(emulator, key["AccessKeyId"])(service), call)
    iam.update_access_key(**key, Status="Inactive")
    refused(code, send)
    iam.update_access_key(**key, Status="Active")
    send()
    iam.delete_access_key(**key)
    refused(code, send)


def test_a_key_goes_with_its_stack(emulator):
    key = {"Type": "AWS::IAM::AccessKey", "Properties": {"UserName": {"Ref": "User"}}}
    stack = emulator.deploy(body({"User": {"Type": "AWS::IAM::User"}, "Key": key}))
    emulator.client("cloudformation").delete_stack(StackName="stack")
    emulator.settle()
    refused(
        "UnrecognizedClientException", clients_of(emulator, stack.resources["Key"].physical_id)("pcs").list_clusters
    )


def test_a_key_that_nobody_issued_is_an_administrator(emulator):
    assert clients_of(emulator, "AKIAIOSFODNN7EXAMPLE")("pcs").list_clusters()["clusters"] == []


def test_a_token_is_known_as_its_user_and_ends_with_that_user(emulator):
    key = user_key(emulator)
    session = with_token(emulator, clients_of(emulator, key)("sts").get_session_token())
    assert session("sts").get_caller_identity()["Arn"] == "arn:aws:iam::123456789012:user/ada"
    emulator.client("iam").delete_access_key(UserName="ada", AccessKeyId=key)
    emulator.client("iam").delete_user(UserName="ada")
    user_key(emulator, EVERYTHING)  # Somebody else of that name.
    refused("UnrecognizedClientException", session("pcs").list_clusters)


def test_an_administrators_token_stays_in_its_account_and_within_its_policy(emulator):
    sts = clients_of(emulator, "111122223333")("sts")
    assert with_token(emulator, sts.get_session_token())("sts").get_caller_identity()["Account"] == "111122223333"
    guest = with_token(emulator, sts.get_federation_token(Name="guest", Policy=policy({"Action": "pcs:*"})))
    assert guest("sts").get_caller_identity()["Arn"] == "arn:aws:sts::111122223333:federated-user/guest"
    assert guest("pcs").list_clusters()["clusters"] == []
    refused("AccessDenied", guest("s3").list_buckets)


def test_a_session_gets_no_further_token_and_iam_wants_mfa(emulator):
    refused("AccessDenied", as_role(emulator, make_role(emulator, policy(EVERYTHING)))("sts").get_session_token)
    sts = as_user(emulator, EVERYTHING)("sts")
    refused("InvalidClientTokenId", with_token(emulator, sts.get_session_token())("iam").list_users)
    proven = sts.get_session_token(SerialNumber="arn:aws:iam::123456789012:mfa/ada", TokenCode="123456")
    assert with_token(emulator, proven)("iam").list_users()["Users"]


def test_a_session_expires_by_the_wall_clock_alone(emulator):
    pcs = as_role(emulator, make_role(emulator, policy(EVERYTHING)), DurationSeconds=900)("pcs")
    emulator.advance(86_400)
    assert pcs.list_clusters()["clusters"] == []
    with time_machine.travel(datetime.timedelta(seconds=901)):
        refused("ExpiredTokenException", pcs.list_clusters)


def test_a_missing_role_of_another_account_gives_its_administrator_to_whoever_may_assume_it(emulator):
    request = {"RoleArn": ELSEWHERE, "RoleSessionName": "me"}
    refused("AccessDenied", as_user(emulator)("sts").assume_role, **request)
    there = with_token(
        emulator, as_user(emulator, {"Action": "sts:AssumeRole"}, name="bo")("sts").assume_role(**request)
    )
    assert there("ec2").create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["OwnerId"] == "111122223333"
    assert listed(emulator) == [("id", ELSEWHERE)]
    narrowed = as_role(emulator, ELSEWHERE, Policy=policy({"Action": "s3:*"}))
    refused("AccessDeniedException", narrowed("pcs").list_clusters)


def test_the_session_of_a_deleted_role_may_do_nothing(emulator):
    pcs = as_role(emulator, make_role(emulator, policy(EVERYTHING)))("pcs")
    emulator.client("iam").delete_role_policy(RoleName="tester", PolicyName="own")
    emulator.client("iam").delete_role(RoleName="tester")
    refused("AccessDeniedException", pcs.list_clusters)
    make_role(emulator, policy(EVERYTHING))  # Another of that name.
    refused("AccessDeniedException", pcs.list_clusters)


@pytest.mark.parametrize(
    ("members", "code"),
    [
        ({"RoleArn": "arn:aws:iam::None:role/tester"}, "ValidationError"),
        ({"RoleArn": "arn:aws:iam::111122223333:user/ada"}, "ValidationError"),
        ({"DurationSeconds": 3601}, "ValidationError"),
        ({"Policy": "{"}, "MalformedPolicyDocument"),
    ],
)
def test_a_session_that_aws_would_not_give_is_refused(emulator, members, code):
    request = {"RoleArn": make_role(emulator, policy(EVERYTHING)), "RoleSessionName": "me"}
    refused(code, emulator.client("sts").assume_role, **request | members)


def test_a_trust_policy_that_an_administrator_may_not_meet_is_unchecked(emulator):
    as_role(emulator, make_role(emulator, policy(EVERYTHING), "open"))
    picky = make_role(emulator, policy(EVERYTHING), Condition={"StringEquals": {"sts:ExternalId": "right"}})
    as_role(emulator, picky, ExternalId="right")
    assert listed(emulator) == []
    as_role(emulator, picky, ExternalId="wrong")
    assert listed(emulator) == [("field", f"trust policy of {picky}")]
