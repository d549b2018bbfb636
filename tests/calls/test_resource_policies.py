"""A bucket's, secret's, queue's, topic's or key's own policy can grant and deny."""

import json

import pytest
from botocore.exceptions import ClientError

from tests.calls.support import ROOT, as_role, as_user, make_role, policy
from tests.cloudformation.support import body

ADA = {"AWS": "arn:aws:iam::123456789012:user/ada"}
ANYTHING = {"Action": "*"}
NOTHING_OF_USE = {"Action": "pcs:*"}


def bucket(emulator, document):
    s3 = emulator.client("s3")
    s3.create_bucket(Bucket="files")
    s3.put_object(Bucket="files", Key="a")
    s3.put_bucket_policy(
        Bucket="files", Policy=document.replace('"Resource": "*"', '"Resource": "arn:aws:s3:::files/*"')
    )
    return lambda client: client("s3").get_object(Bucket="files", Key="a")


def secret(emulator, document):
    manager = emulator.client("secretsmanager")
    manager.create_secret(Name="secret", SecretString="v")
    manager.put_resource_policy(SecretId="secret", ResourcePolicy=document)
    return lambda client: client("secretsmanager").get_secret_value(SecretId="secret")


def queue(emulator, document):
    url = emulator.client("sqs").create_queue(QueueName="inbox", Attributes={"Policy": document})["QueueUrl"]
    return lambda client: client("sqs").send_message(QueueUrl=url, MessageBody="v")


def key(emulator, document):
    kms = emulator.client("kms")
    kms.create_alias(AliasName="alias/own", TargetKeyId=kms.create_key(Policy=document)["KeyMetadata"]["KeyId"])
    return lambda client: client("kms").encrypt(KeyId="alias/own", Plaintext=b"v")


def key_of_a_stack(emulator, document):
    stack = emulator.deploy(body({"Key": {"Type": "AWS::KMS::Key", "Properties": {"KeyPolicy": json.loads(document)}}}))
    encrypted = emulator.client("kms").encrypt(KeyId=stack.resources["Key"].physical_id, Plaintext=b"v")
    return lambda client: client("kms").decrypt(CiphertextBlob=encrypted["CiphertextBlob"])


def topic(emulator, document):
    arn = emulator.client("sns").create_topic(Name="alerts", Attributes={"Policy": document})["TopicArn"]
    return lambda client: client("sns").publish(TopicArn=arn, Message="v")


each_kind = pytest.mark.parametrize("make", [bucket, secret, queue, topic, key, key_of_a_stack])


def may(use, client):
    try:
        use(client)
    except ClientError as error:
        assert "is not authorized" in str(error)
        return False
    return True


@each_kind
def test_it_grants_to_whom_it_names_and_to_nobody_else(emulator, make):
    use = make(emulator, policy(ANYTHING | {"Principal": ADA}))
    assert (may(use, as_user(emulator)), may(use, as_user(emulator, name="bo"))) == (True, False)


@each_kind
def test_naming_the_account_leaves_it_to_the_callers_own_policies(emulator, make):
    use = make(emulator, policy(ANYTHING | {"Principal": ROOT}))
    assert (may(use, as_user(emulator)), may(use, as_user(emulator, ANYTHING, name="bo"))) == (False, True)


@each_kind
def test_it_denies_whom_it_names_and_nobody_else(emulator, make):
    use = make(emulator, policy(ANYTHING | {"Principal": ROOT}, ANYTHING | {"Effect": "Deny", "Principal": ADA}))
    assert (may(use, as_user(emulator, ANYTHING)), may(use, as_user(emulator, ANYTHING, name="bo"))) == (False, True)


@each_kind
def test_a_grant_to_a_role_is_still_limited_by_its_session(emulator, make):
    role = make_role(emulator, policy(NOTHING_OF_USE))
    use = make(emulator, policy(ANYTHING | {"Principal": {"AWS": role}}))
    narrowed = as_role(emulator, role, Policy=policy(NOTHING_OF_USE))
    assert (may(use, as_role(emulator, role)), may(use, narrowed)) == (True, False)


@each_kind
def test_the_callers_own_policy_is_held_to_the_resource_that_it_names(emulator, make):
    use = make(emulator, policy(ANYTHING | {"Principal": ROOT}))
    others = [
        "arn:aws:s3:::other/*",
        *(f"arn:aws:{service}:*:*:*other*" for service in ("kms", "secretsmanager", "sqs")),
    ]
    assert not may(use, as_user(emulator, ANYTHING | {"Resource": others}))


def test_a_grant_for_a_topics_deliveries_is_none_for_a_user(emulator):
    from_a_topic = {"ArnEquals": {"aws:SourceArn": "arn:aws:sns:us-east-1:123456789012:alerts"}}
    assert not may(queue(emulator, policy(ANYTHING | {"Principal": "*", "Condition": from_a_topic})), as_user(emulator))


def test_a_keys_policy_has_to_allow_it(emulator):
    assert not may(key(emulator, policy(ANYTHING | {"Principal": ADA})), as_user(emulator, ANYTHING, name="bo"))


def test_a_keys_grant_is_enough(emulator):
    use = key(emulator, policy(ANYTHING | {"Principal": ROOT}))
    kms = emulator.client("kms")
    kms.create_grant(KeyId=kms.list_keys()["Keys"][0]["KeyId"], GranteePrincipal=ADA["AWS"], Operations=["Encrypt"])
    assert may(use, as_user(emulator))


def test_a_grants_constraints_are_listed(emulator):
    use = key(emulator, policy(ANYTHING | {"Principal": ROOT}))
    kms = emulator.client("kms")
    grant = {"GranteePrincipal": ADA["AWS"], "Operations": ["Encrypt"]}
    constraints = {"EncryptionContextEquals": {"team": "cfd"}}
    kms.create_grant(KeyId=kms.list_keys()["Keys"][0]["KeyId"], Constraints=constraints, **grant)
    assert may(use, as_user(emulator))
    assert [entry.kind for entry in emulator.unchecked()] == ["field"]


def test_a_topic_is_also_named_as_a_target(emulator):
    attributes = {"Policy": policy(ANYTHING | {"Principal": ADA})}
    arn = emulator.client("sns").create_topic(Name="alerts", Attributes=attributes)["TopicArn"]
    assert may(lambda client: client("sns").publish(TargetArn=arn, Message="v"), as_user(emulator))


def test_each_secret_of_a_batch_is_judged(emulator):
    secret(emulator, policy(ANYTHING | {"Principal": ADA}))
    emulator.client("secretsmanager").create_secret(Name="other", SecretString="v")
    ada = as_user(emulator, {"Action": "secretsmanager:BatchGetSecretValue"})

    def reading(*names):
        return lambda client: client("secretsmanager").batch_get_secret_value(SecretIdList=names)

    assert (may(reading("secret"), ada), may(reading("secret", "other"), ada)) == (True, False)


def test_both_keys_of_a_re_encryption_are_judged(emulator):
    kms = emulator.client("kms")
    hers = kms.create_key(Policy=policy(ANYTHING | {"Principal": ADA}))["KeyMetadata"]["KeyId"]
    other = kms.create_key()["KeyMetadata"]["KeyId"]
    ada = as_user(emulator)

    def may_move(source, target):
        blob = kms.encrypt(KeyId=source, Plaintext=b"v")["CiphertextBlob"]
        return may(lambda client: client("kms").re_encrypt(CiphertextBlob=blob, DestinationKeyId=target), ada)

    assert (may_move(hers, hers), may_move(hers, other), may_move(other, hers)) == (True, False, False)
