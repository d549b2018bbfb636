"""The emulator in a suite that also uses moto."""

import gc
import http.server
import os
import subprocess
import sys
import threading
import weakref

import boto3
import pytest
from botocore.config import Config
from moto import mock_aws

from pcs_emulator import Emulator, mock_pcs
from tests.support import create_all, create_cluster, get_cluster, refused, running_instances, statuses

# A call that nothing takes ends at a closed port on this machine.
DEAD_END = Config(proxies={"https": "http://127.0.0.1:9"}, retries={"total_max_attempts": 1})
KEYS = {"aws_access_key_id": "early", "aws_secret_access_key": "early"}
EARLY = {name: boto3.Session().client(name, "eu-west-1", config=DEAD_END, **KEYS) for name in ("pcs", "s3")}


def buckets(s3):
    return [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]]


def with_object(s3, bucket, content):
    s3.create_bucket(Bucket=bucket)
    s3.put_object(Bucket=bucket, Key="key", Body=content)
    return s3


def content_of(s3, bucket):
    return s3.get_object(Bucket=bucket, Key="key")["Body"].read()


def test_two_emulators_and_a_later_mock_aws_each_keep_their_own_bucket_of_one_name():
    with Emulator() as one:
        ours = with_object(one.client("s3"), "same", b"one")
        with Emulator() as other, mock_aws():
            theirs = with_object(boto3.client("s3", "us-east-1"), "same", b"moto")
            assert content_of(with_object(other.client("s3"), "same", b"other"), "same") == b"other"
            other.reset()
            assert content_of(theirs, "same") == b"moto"
        assert content_of(ours, "same") == b"one"


@pytest.mark.parametrize(
    ("service", "create", "count"),
    [
        ("sqs", lambda c: c.create_queue(QueueName="a"), lambda c: len(c.list_queues().get("QueueUrls", []))),
        ("sns", lambda c: c.create_topic(Name="a"), lambda c: len(c.list_topics()["Topics"])),
        ("iam", lambda c: c.create_user(UserName="a"), lambda c: len(c.list_users()["Users"])),
        (
            "swf",
            lambda c: c.register_domain(name="a", workflowExecutionRetentionPeriodInDays="1"),
            lambda c: len(c.list_domains(registrationStatus="REGISTERED")["domainInfos"]),
        ),
    ],
)
def test_services_are_kept_apart(service, create, count):
    with Emulator() as one, Emulator() as other:
        create(one.client(service))
        assert (count(one.client(service)), count(other.client(service))) == (1, 0)


@pytest.mark.parametrize("guest", [Emulator, mock_pcs])
def test_inside_mock_aws_only_pcs_and_its_traces_go(guest):
    with mock_aws():
        s3, ec2 = with_object(boto3.client("s3", "us-east-1"), "outer", b"kept"), boto3.client("ec2", "us-east-1")
        for _ in range(2):  # The same seed gives the same secret name again.
            with guest(seed=1) as emulator:
                create_all(emulator, emulator.client("pcs"), ids=emulator.prerequisites(), least=1)
                assert len(running_instances(emulator.client("ec2"))) == 1
                assert len(emulator.client("secretsmanager").list_secrets()["SecretList"]) == 1
                emulator.reset()
                assert content_of(emulator.client("s3"), "outer") == b"kept"
        assert (content_of(s3, "outer"), len(ec2.describe_launch_templates()["LaunchTemplates"])) == (b"kept", 2)
        assert running_instances(ec2) == ec2.describe_network_interfaces()["NetworkInterfaces"] == []


def test_inside_mock_pcs_an_emulator_shares_everything_and_clears_nothing():
    with mock_pcs() as outer:
        create_cluster(boto3.client("pcs"), ids=outer.prerequisites())
        with Emulator(enforce_eol=True) as guest:
            guest.reset()
            assert (list(statuses(guest)), outer.configure()["enforce_eol"]) == (["demo"], True)
        assert (list(statuses(outer)), outer.configure()["enforce_eol"]) == (["demo"], False)


class TestUnderAClassScopedMock:
    @pytest.fixture(scope="class")
    @classmethod
    def outer(cls):
        with mock_aws():
            yield with_object(boto3.client("s3", "us-east-1"), "outer", b"kept")

    @pytest.mark.parametrize("repeat", range(2))
    def test_the_fixtures_share_its_account(self, outer, pcs_emulator, pcs_prerequisites, repeat):
        assert content_of(outer, "outer") == content_of(pcs_emulator.client("s3"), "outer") == b"kept"


def test_a_mock_aws_that_starts_later_takes_nothing_from_the_fixtures(pcs_emulator, pcs_prerequisites):
    with mock_aws():
        assert EARLY["pcs"].list_clusters()["clusters"] == []
    assert pcs_emulator.client("ec2").describe_vpcs(VpcIds=[pcs_prerequisites.vpc_id])["Vpcs"]


def test_clients_made_at_import_reach_the_fixture(pcs_emulator):
    create_cluster(EARLY["pcs"], ids=pcs_emulator.prerequisites("eu-west-1"))
    EARLY["s3"].create_bucket(Bucket="early", CreateBucketConfiguration={"LocationConstraint": "eu-west-1"})
    EARLY["s3"].put_object(Bucket="early", Key="key", Body=b"content")
    assert get_cluster(pcs_emulator.client("pcs", "eu-west-1"))["name"] == "demo"
    assert content_of(pcs_emulator.client("s3"), "early") == content_of(EARLY["s3"], "early") == b"content"


def test_a_client_that_found_no_credentials_reaches_the_fixture(pytester, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    pytester.makepyfile("""
        import boto3, botocore.config
        PCS = boto3.client("pcs", "us-east-1", config=botocore.config.Config(proxies={"https": "http://127.0.0.1:9"}))
        def test_it(pcs_emulator):
            assert PCS.list_clusters()["clusters"] == []
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


def test_mock_pcs_leaves_a_child_process_its_endpoint(monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL_PCS", "http://127.0.0.1:9")
    program = "import boto3; print(boto3.client('pcs').meta.endpoint_url)"
    with mock_pcs():
        assert boto3.client("pcs").list_clusters()["clusters"] == []
        assert subprocess.check_output([sys.executable, "-c", program], text=True) == "http://127.0.0.1:9\n"


def test_a_reset_lets_go_of_the_account(pcs_emulator, pcs_prerequisites):
    create_all(pcs_emulator, pcs_emulator.client("pcs"), ids=pcs_prerequisites, least=1)
    pcs_emulator.client("ec2").describe_images(ImageIds=[pcs_prerequisites.ami_id])
    with pcs_emulator._core as world, world.space as space:
        held = weakref.ref(space.accounts("ec2")["123456789012"]["us-east-1"]), weakref.ref(world)
    del world, space
    pcs_emulator.reset()
    gc.collect()
    assert [reference() for reference in held] == [None, None]


@pytest.fixture
def hook(pcs_emulator):
    """A local receiver that calls the emulator back, which would hang if a delivery held the lock."""
    received = []

    class Receiver(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            pcs_emulator.state()
            received.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(int(self.path[1:] or 200))
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}/", received
        server.shutdown()


def publish_to(emulator, endpoint):
    sns = emulator.client("sns")
    topic = sns.create_topic(Name="alerts")["TopicArn"]
    sns.subscribe(TopicArn=topic, Protocol="http", Endpoint=endpoint)
    sns.publish(TopicArn=topic, Message="hello")


def test_a_delivery_reaches_loopback_without_the_lock(pcs_emulator, hook):
    url, received = hook
    publish_to(pcs_emulator, url)
    assert [b"hello" in body for body in received] == [True]
    assert pcs_emulator.unchecked() == []


@pytest.mark.parametrize("status", [302, 404, 500])
def test_a_delivery_that_its_receiver_does_not_take_is_listed(pcs_emulator, hook, status):
    publish_to(pcs_emulator, f"{hook[0]}{status}")
    (entry,) = pcs_emulator.unchecked()
    assert (entry.kind, entry.detail) == ("delivery", f"It got the status {status}, and is not tried again.")


@pytest.mark.parametrize("host", ["hooks.example.invalid", "192.0.2.1", "3221225985", "0xc0000201", "[2001:db8::1]"])
def test_a_delivery_to_any_other_host_is_dropped_and_logged(pcs_emulator, host, caplog, monkeypatch):
    sent = []
    monkeypatch.setattr("pcs_emulator.account.moto.deliveries._send", lambda *request: sent.append(request))
    publish_to(pcs_emulator, f"http://{host}/")
    assert (sent, "was dropped" in caplog.text) == ([], True)


def test_an_action_is_not_guessed_from_a_name(pcs_emulator):
    functions = pcs_emulator.client("lambda")
    refused("ResourceNotFoundException", functions.delete_function, FunctionName="invocations-report")
    refused("NotImplemented", functions.invoke, FunctionName="report")
