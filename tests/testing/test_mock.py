import asyncio
import itertools
import os
import socket
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor

import boto3
import pytest
from botocore.config import Config
from moto import mock_aws
from moto.core.models import botocore_stubber

from pcs_emulator import ControlError, Emulator, mock_pcs
from tests.support import create_all, create_cluster, prepare, refused, running_instances

LOOK_UP = socket.getaddrinfo


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    def refuse(*address):
        raise AssertionError(f"reached for {address}")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)


@pytest.fixture
def loopback(no_network, monkeypatch):
    """For a test that calls a mock's own server."""

    def look_up(host, *rest):
        assert host in ("127.0.0.1", "0.0.0.0")  # waitress reads its unused default address.
        return LOOK_UP(host, *rest)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)


def names():
    return [cluster["name"] for cluster in boto3.client("pcs").list_clusters()["clusters"]]


def prepare_the_mock(region="us-east-1"):
    prepare(Emulator(), region).stop()  # An emulator inside a mock is its guest.


def create_and_list():
    prepare_the_mock()
    create_cluster(boto3.client("pcs"))
    return names()


def test_it_decorates_functions_and_async_functions_with_or_without_settings():
    async def later():
        await asyncio.sleep(0)
        return create_and_list()

    assert mock_pcs(create_and_list)() == mock_pcs(seed=1)(create_and_list)() == ["demo"]
    assert asyncio.run(mock_pcs(later)()) == ["demo"]
    refused("ServiceQuotaExceededException", mock_pcs(quotas={"clusters": 0})(create_and_list))
    with pytest.raises(ControlError):
        mock_pcs(timing="slow")


class Inherited:
    def test_an_inherited_method_sees_only_its_own_set_up(self):
        assert names() == ["demo"]
        create_cluster(boto3.client("pcs"), "extra")


@mock_pcs(timing="instant")
class TestAPytestClass(Inherited):
    def setup_method(self):
        create_and_list()

    def teardown_method(self, method):
        assert "demo" in names()

    def test_another_method_starts_afresh(self):
        assert names() == ["demo"]


@mock_pcs(timing="instant")
class TestAUnittestClass(Inherited, unittest.TestCase):
    def setUp(self):
        create_and_list()

    def test_another_method_starts_afresh(self):
        assert names() == ["demo"]


@pytest.mark.parametrize("fips", [False, True])
@pytest.mark.parametrize("dual_stack", [False, True])
def test_every_kind_of_host_is_intercepted(fips, dual_stack):
    config = Config(use_fips_endpoint=fips, use_dualstack_endpoint=dual_stack)
    with mock_pcs():
        prepare_the_mock("us-east-2")
        assert ":us-east-2:" in create_cluster(boto3.client("pcs", "us-east-2", config=config))["arn"]
        assert boto3.client("ec2", "us-east-2", config=config).describe_vpcs()["Vpcs"]


def test_the_account_and_the_controls_work_with_no_endpoint(monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
    with mock_pcs() as emulator:
        create_all(emulator, boto3.client("pcs"), ids=emulator.prerequisites(), least=1)
        assert len(running_instances(boto3.client("ec2"))) == 1
        s3 = boto3.client("s3")
        s3.create_bucket(Bucket="files")
        s3.put_object(Bucket="files", Key="a", Body=b"content")
        assert s3.get_object(Bucket="files", Key="a")["Body"].read() == b"content"
        assert s3.head_object(Bucket="files", Key="a")["ContentLength"] == 7
        other = boto3.client("sts", aws_access_key_id="111122223333", aws_secret_access_key="x")
        assert other.get_caller_identity()["Account"] == "111122223333"


def test_inside_mock_aws_it_shares_motos_data_and_leaves_it():
    with mock_aws():
        ec2 = boto3.client("ec2", "us-west-2")
        boto3.client("s3", "us-east-1").create_bucket(Bucket="outer")
        with mock_pcs() as emulator:
            ids = emulator.prerequisites("us-west-2")
            assert boto3.client("s3").list_buckets()["Buckets"][0]["Name"] == "outer"
        assert ec2.describe_vpcs(VpcIds=[ids.vpc_id])["Vpcs"]
        assert ec2.describe_images(ImageIds=["ami-12c6146b"])["Images"]


def test_inner_mocks_share_the_outer_ones_resources():
    with mock_pcs() as emulator:
        create_and_list()
        with mock_aws(), mock_pcs(enforce_eol=True):
            assert (names(), emulator.configure()["enforce_eol"]) == (["demo"], True)
        assert (names(), emulator.configure()["enforce_eol"]) == (["demo"], False)


def test_nothing_stays_patched_even_after_an_exception():
    before = dict(os.environ), dict(vars(botocore_stubber))
    with pytest.raises(KeyError), mock_pcs():
        create_and_list()
        raise KeyError
    assert (dict(os.environ), vars(botocore_stubber)) == before
    assert mock_pcs(names)() == []


def patched():
    return dict(os.environ), dict(vars(botocore_stubber)), socket.socket.connect, socket.socket.connect_ex


def test_it_starts_and_stops():
    before = patched()
    mock = mock_pcs(seed=1)
    for _ in range(2):
        emulator = mock.start()
        try:
            assert (create_and_list(), emulator.configure()["seed"]) == (["demo"], 1)
        finally:
            mock.stop()
    with pytest.raises(RuntimeError, match="before start"):
        mock.stop()
    assert patched() == before


@pytest.mark.parametrize(
    "order", list(itertools.permutations(["local_endpoints", "wait_for_signals", "enforce_eol"])), ids=" ".join
)
def test_mocks_that_overlap_share_all_until_the_last_ends(order, monkeypatch):
    monkeypatch.delenv("AWS_DEFAULT_REGION", raising=False)
    before = patched()
    mocks = {name: mock_pcs(**{name: True}) for name in sorted(order)}
    running = {name: mock.start() for name, mock in mocks.items()}
    try:
        create_cluster(boto3.client("pcs"), ids=running["enforce_eol"].prerequisites())
        boto3.client("s3").create_bucket(Bucket="shared")
        for ending in order:
            assert (names(), len(boto3.client("s3").list_buckets()["Buckets"])) == (["demo"], 1)
            settings = running[ending].configure()
            assert {name for name in order if settings[name]} == running.keys()
            del running[ending]
            mocks[ending].stop()
    finally:
        for name in running:
            mocks[name].stop()
    assert patched() == before
    with mock_pcs():
        assert (names(), boto3.client("s3").list_buckets()["Buckets"]) == ([], [])


def test_what_a_mock_has_configured_lasts_as_long_as_it_does(loopback):
    with mock_pcs(quotas={"queues": 1}) as outer:
        with mock_pcs(quotas={"tags": 2}) as inner:
            outer.configure(timing="manual")
            Emulator.connect(inner.endpoint_url).configure(enforce_eol=True)
            assert [inner.configure()["quotas"][name] for name in ("queues", "tags")] == [1, 2]
        settings = outer.configure()
    assert (settings["timing"], settings["enforce_eol"], settings["quotas"]["tags"]) == ("manual", False, 50)


def test_a_reset_over_http_clears_only_for_the_outermost_mock(loopback):
    with mock_pcs(seed=1) as outer, mock_pcs(timing="manual") as inner:
        for emulator, left in ((inner, ["demo"]), (outer, [])):
            if not names():
                create_and_list()
            emulator.configure(seed=2, timing="instant")
            Emulator.connect(emulator.endpoint_url).reset()
            assert (names(), emulator.configure()["seed"], emulator.configure()["timing"]) == (left, 1, "manual")


def test_one_decorated_function_runs_in_two_threads_and_the_first_ends_first():
    first_began, second_began, first_ended = threading.Event(), threading.Event(), threading.Event()

    @mock_pcs
    def run(began, may_end):
        if not names():
            create_and_list()
        began.set()
        assert may_end.wait(60)
        return names()

    before = patched()
    with ThreadPoolExecutor() as pool:
        first = pool.submit(run, first_began, second_began)
        first.add_done_callback(lambda _: first_ended.set())
        assert first_began.wait(60)
        second = pool.submit(run, second_began, first_ended)
    assert (first.result(), second.result(), patched()) == (["demo"], ["demo"], before)


def test_the_first_of_two_coroutines_ends_first():
    @mock_pcs(timing="manual")
    async def first():
        create_and_list()
        await asyncio.sleep(0)

    @mock_pcs
    async def second(other):
        await other
        return names()

    async def both():
        task = asyncio.create_task(first())
        await asyncio.sleep(0)
        return await second(task)

    assert asyncio.run(both()) == ["demo"]


def test_an_ended_mocks_emulator_cannot_clear_a_later_mock():
    with mock_pcs() as ended:
        pass
    with mock_aws():
        s3 = boto3.client("s3", "us-east-1")
        s3.create_bucket(Bucket="later")
        ended.reset()
        assert len(s3.list_buckets()["Buckets"]) == 1


def test_a_later_mock_aws_keeps_the_account_when_mock_pcs_ends_first():
    mock = mock_pcs()
    mock.start()
    with mock_aws():
        boto3.client("s3").create_bucket(Bucket="kept")
        mock.stop()
        assert [bucket["Name"] for bucket in boto3.client("s3", "us-east-1").list_buckets()["Buckets"]] == ["kept"]
