"""Calls on their way to moto."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pcs_emulator import mock_pcs
from pcs_emulator.kernel.outside import OutsideWork
from tests.support import (
    NO_RETRIES,
    create_all,
    create_cluster,
    create_group,
    get_cluster,
    refused,
    running_instances,
    send,
    statuses,
)


def test_without_strict_pcs_alone_never_loads_moto_or_flask_and_answers_the_same():
    program = """
import sys
from pcs_emulator import Emulator
from tests.support import create_all, create_group, refused
with Emulator(strict=False) as emulator:
    pcs = emulator.client("pcs")
    create_all(emulator, pcs, least=2, amiId="ami-0123abcd")
    assert emulator.unchecked()
    types = [{"instanceType": "c6i.large"}, {"instanceType": "c7g.large"}]
    refused("ValidationException", create_group, pcs, "mixed", instanceConfigs=types)
    emulator.reset()
print("moto" in sys.modules, "flask" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False False\n"


@pytest.mark.parametrize(
    ("key", "content"),
    [("a b/ü+%2F?.txt", b"\x00\xff"), ("empty", b""), ("big", b"x" * 20_000_000)],
    ids=["odd key", "empty", "20 MB"],
)
def test_s3_objects_arrive_whole(emulator, key, content):
    s3 = emulator.client("s3")
    s3.create_bucket(Bucket="files")
    s3.put_object(Bucket="files", Key=key, Body=content)
    assert [found["Key"] for found in s3.list_objects_v2(Bucket="files")["Contents"]] == [key]
    assert s3.head_object(Bucket="files", Key=key)["ContentLength"] == len(content)
    assert s3.get_object(Bucket="files", Key=key)["Body"].read() == content


def test_what_moto_cannot_serve_is_a_4xx_that_says_so(emulator, ec2):
    assert "describe_ipams" in refused("NotImplemented", ec2.describe_ipams)["message"]
    assert "Docker" in refused("NotImplemented", emulator.client("lambda").invoke, FunctionName="any")["message"]


def test_a_long_poll_holds_nobody_up(emulator, pcs):
    sqs = emulator.client("sqs")
    url = sqs.create_queue(QueueName="work")["QueueUrl"]
    with ThreadPoolExecutor() as pool:
        poll = pool.submit(emulator.client("sqs").receive_message, QueueUrl=url, WaitTimeSeconds=20)
        create_all(emulator, pcs, ids=emulator.prerequisites())
        sqs.send_message(QueueUrl=url, MessageBody="done")
        assert poll.result()["Messages"][0]["Body"] == "done"


@pytest.fixture
def is_waiting(monkeypatch):
    """Set once a call has let go of the lock."""
    event = threading.Event()
    unlocked = OutsideWork.unlocked
    monkeypatch.setattr(OutsideWork, "unlocked", lambda outside: event.set() or unlocked(outside))
    return event


def poll_and_send(sqs, is_waiting, poll):
    url = sqs.create_queue(QueueName="work", Attributes={"ReceiveMessageWaitTimeSeconds": "20"})["QueueUrl"]
    with ThreadPoolExecutor() as pool:
        polling = pool.submit(poll, QueueUrl=url)
        assert is_waiting.wait(60)
        sqs.send_message(QueueUrl=url, MessageBody="done")
        return polling.result()


def test_a_long_poll_under_mock_pcs_waits_without_the_lock_and_is_one_call(is_waiting):
    with mock_pcs() as emulator:
        sqs = emulator.client("sqs")
        assert poll_and_send(sqs, is_waiting, sqs.receive_message)["Messages"][0]["Body"] == "done"
        assert [call.operation for call in emulator.calls("sqs")] == ["CreateQueue", "SendMessage", "ReceiveMessage"]


def test_so_does_that_of_an_older_client_which_posts_a_form_to_the_queue(emulator, is_waiting):
    headers = {
        "Authorization": "AWS4-HMAC-SHA256 Credential=a/20260101/us-east-1/sqs/aws4_request,",
        "Content-Type": "application/x-www-form-urlencoded",
    }
    form = b"Action=ReceiveMessage&AttributeName.1=All"

    def poll(**_):
        return send(emulator.endpoint_url, "POST", "/123456789012/work", form, headers)

    _, reply = poll_and_send(emulator.client("sqs"), is_waiting, poll)
    assert b"<Body>done</Body><Attribute>" in reply
    assert emulator.calls("sqs")[-1].operation == "ReceiveMessage"


@pytest.mark.pcs(timing="instant", quotas={"clusters": 16})
def test_sixteen_threads_can_mix_pcs_ec2_and_secrets_manager(emulator, pcs, ec2, pcs_prerequisites):
    manager = emulator.client("secretsmanager", config=NO_RETRIES)

    def work(number):
        name = f"cluster-{number}"
        create_cluster(pcs, name, ids=pcs_prerequisites)
        create_group(pcs, cluster=name, least=2, ids=pcs_prerequisites)
        ec2.create_subnet(VpcId=pcs_prerequisites.vpc_id, CidrBlock=f"10.0.{100 + number}.0/24")
        manager.get_secret_value(SecretId=get_cluster(pcs, name)["slurmConfiguration"]["authKey"]["secretArn"])
        running_instances(ec2)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, range(16)))
    assert (len(running_instances(ec2)), len(statuses(emulator))) == (32, 17)


def test_motos_recorder_is_off(emulator):
    assert send(emulator.endpoint_url, "POST", "/moto-api/recorder/start-recording")[0] == 400
