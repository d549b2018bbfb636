import json
from pathlib import Path

import boto3
import pytest
from botocore.config import Config

from contract import conformance
from contract.account import Account
from contract.coverage import Coverage
from contract.fidelity import LEVELS
from contract.target import Builder, Pace
from tests.support import serving

_COVERAGE = pytest.StashKey[Coverage]()


def pytest_addoption(parser):
    parser.addoption("--endpoint-url", help="run the contract suite on this endpoint, not on a fresh emulator")


def pytest_configure(config):
    config.stash[_COVERAGE] = Coverage(Path(__file__).parent, conformance.request_paths())
    config.pluginmanager.register(config.stash[_COVERAGE])


@pytest.fixture(autouse=True)
def _has_one_level_of_evidence(request):
    assert sum(bool(request.node.get_closest_marker(level)) for level in LEVELS) == 1


@pytest.fixture(scope="session")
def endpoint_url(request):
    if url := request.config.getoption("--endpoint-url", None):
        yield url
        return
    with serving() as (_, url):
        yield url


@pytest.fixture(scope="session")
def pace(endpoint_url):
    pace = Pace(endpoint_url)
    yield pace
    pace.restore()


@pytest.fixture(scope="session")
def exercised(pytestconfig):
    """The operations and request members that the suite has sent with success."""
    return pytestconfig.stash[_COVERAGE].exercised


@pytest.fixture(scope="session")
def client(endpoint_url, pace, exercised):
    session = boto3.Session("testing", "testing", region_name="us-east-1")
    config = Config(parameter_validation=False, retries={"total_max_attempts": 1}, proxies={})

    def remember_request(params, context, **_):
        context["sent"] = json.loads(params["body"])

    def check_reply(http_response, model, context, **_):
        assert conformance.reply_violations(model.name, http_response.status_code, http_response.content) == []
        if http_response.status_code == 200:
            exercised.update(conformance.sent_paths(context["sent"], model.input_shape.name, model.name))

    session.events.register("before-call.pcs", remember_request)
    session.events.register("after-call.pcs", check_reply)
    return lambda service, **options: session.client(service, endpoint_url=endpoint_url, config=config, **options)


@pytest.fixture(scope="session")
def pcs(client):
    return client("pcs")


@pytest.fixture(scope="session")
def account(client):
    with Account(client) as account:
        yield account


@pytest.fixture
def make(pcs, pace, account):
    builder = Builder(pcs, pace, account)
    yield builder
    builder.clean_up()


@pytest.fixture
def cluster(make):
    return make.cluster()
