"""The fixtures and the marker. pytest loads this in every run, so it imports nothing heavy until a fixture is used."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from pcs_emulator.controls.results import Prerequisites
    from pcs_emulator.testing.emulator import Emulator

_GRANTS = pytest.StashKey[set[tuple[str, str]]]()
_SHARED = pytest.StashKey[list["Emulator"]]()
_EMULATOR = pytest.StashKey["Emulator"]()
_ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_REGION": "us-east-1",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_EC2_METADATA_DISABLED": "true",
}
# Each of these could send a client past the emulator.
_UNSET_PREFIXES = (
    "AWS_DEFAULT_PROFILE",
    "AWS_ENDPOINT_URL",
    "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS",
    "AWS_PROFILE",
    "AWS_SECURITY_TOKEN",
    "AWS_SESSION_TOKEN",
    "AWS_USE_DUALSTACK_ENDPOINT",
    "AWS_USE_FIPS_ENDPOINT",
)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--pcs-least-policy", metavar="FILE", help="write the IAM policy that the run's calls needed")


def pytest_configure(config: pytest.Config) -> None:
    config.stash[_GRANTS], config.stash[_SHARED] = set(), []
    config.addinivalue_line("markers", "pcs(**settings): settings of the PCS emulator for this test")


@pytest.fixture(scope="session")
def _pcs_server() -> Iterator[Emulator]:
    from pcs_emulator.testing.emulator import Emulator, hosts

    enclosing, hosts[:] = hosts[:], []  # The session's own server is nobody's guest, wherever it is first needed.
    emulator = Emulator()
    hosts[:] = enclosing
    with emulator:
        yield emulator


@contextmanager
def _clean(server: Emulator, settings: Any) -> Iterator[Emulator]:
    """Inside `mock_pcs` a guest of that mock. Inside `mock_aws` the account is borrowed."""
    from pcs_emulator.account.moto.space import is_mock_active
    from pcs_emulator.testing.emulator import Emulator, hosts

    if hosts:
        with Emulator(**settings) as guest:
            yield guest
        return
    server._core.reset("borrowed" if is_mock_active() else "private")
    try:
        server.configure(**settings)
        yield server
    finally:
        server._core.reset("private")


@contextmanager
def _reached_by_every_client(emulator: Emulator) -> Iterator[None]:
    from pcs_emulator.account.botocore.intercept import intercepting
    from pcs_emulator.testing.redirect import redirecting
    from pcs_emulator.web.router import route

    with (
        pytest.MonkeyPatch.context() as patch,
        intercepting(partial(route, emulator._core)),
        redirecting(emulator._core),
    ):
        for name in [name for name in os.environ if name.startswith(_UNSET_PREFIXES)]:
            patch.delenv(name)
        no_proxy = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"]))
        ours = {"AWS_ENDPOINT_URL": emulator.endpoint_url, "no_proxy": no_proxy, "NO_PROXY": no_proxy}
        for name, value in (_ENVIRONMENT | ours).items():
            patch.setenv(name, value)
        _forget_default_session()
        yield
    _forget_default_session()


def _settings(request: pytest.FixtureRequest) -> Any:
    settings: Any = {"timing": "realistic"} if "pcs_virtual_time" in request.fixturenames else {}
    for marker in reversed(list(request.node.iter_markers("pcs"))):
        if marker.args:
            raise pytest.UsageError('The pcs marker takes settings by name, as in pcs(timing="manual").')
        settings |= marker.kwargs
    return settings


@contextmanager
def _provided(request: pytest.FixtureRequest, server: Emulator) -> Iterator[Emulator]:
    """Inside a shared emulator it is that one, with the settings changed for as long as this lasts."""
    shared, settings = request.config.stash[_SHARED], _settings(request)
    if shared:
        before = shared[-1].configure()
        shared[-1]._restore(settings)
        try:
            yield shared[-1]
        finally:
            shared[-1]._restore({name: before[name] for name in settings})
        return
    with _clean(server, settings) as emulator, _reached_by_every_client(emulator):
        yield emulator
        if request.config.getoption("--pcs-least-policy"):
            from pcs_emulator.policy import least

            request.config.stash[_GRANTS] |= least.grants_in(emulator.least_policy())


def _shared(request: pytest.FixtureRequest, server: Emulator) -> Iterator[Emulator]:
    with _provided(request, server) as emulator:
        request.config.stash[_SHARED].append(emulator)
        yield emulator
        request.config.stash[_SHARED].pop()


@pytest.fixture(scope="module")
def pcs_emulator_module(request: pytest.FixtureRequest, _pcs_server: Emulator) -> Iterator[Emulator]:
    """One Emulator for a module's tests. The other fixtures use it, and do not reset it."""
    yield from _shared(request, _pcs_server)


@pytest.fixture(scope="class")
def pcs_emulator_class(request: pytest.FixtureRequest, _pcs_server: Emulator) -> Iterator[Emulator]:
    """One Emulator for a class's tests. The other fixtures use it, and do not reset it."""
    yield from _shared(request, _pcs_server)


@pytest.fixture
def pcs_emulator(request: pytest.FixtureRequest, _pcs_server: Emulator) -> Iterator[Emulator]:
    """A clean Emulator, which every boto3 client in this process and every subprocess of the test reaches."""
    with _provided(request, _pcs_server) as emulator:
        request.node.stash[_EMULATOR] = emulator
        yield emulator


def _forget_default_session() -> None:
    """boto3's default session keeps the credentials and configuration that it first found."""
    if boto3 := sys.modules.get("boto3"):
        vars(boto3)["DEFAULT_SESSION"] = None


@pytest.fixture
def pcs_client(pcs_emulator: Emulator) -> Iterator[Any]:
    """The emulator's boto3 PCS client."""
    client = pcs_emulator.client("pcs")
    yield client
    client.close()


@pytest.fixture
def pcs_prerequisites(pcs_emulator: Emulator) -> Prerequisites:
    """A VPC, subnet, security group, image, launch template and instance profile."""
    return pcs_emulator.prerequisites()


@pytest.fixture
def pcs_virtual_time(pcs_emulator: Emulator) -> Iterator[Any]:
    """freezegun holds the clock, and `time.sleep` in the test's thread moves it instead of waiting."""
    import datetime
    import threading

    import freezegun

    real_sleep, test_thread = time.sleep, threading.current_thread()

    def sleep(seconds: float) -> None:
        if seconds < 0 or threading.current_thread() is not test_thread:
            return real_sleep(seconds)
        clock.tick(seconds)
        if pcs_emulator.configure()["timing"] == "manual":
            pcs_emulator.advance(seconds)
        return None

    now = datetime.datetime.now(datetime.UTC)
    with (
        freezegun.freeze_time(now, real_asyncio=True, ignore=["_pytest.timing"]) as clock,
        pytest.MonkeyPatch.context() as patch,
    ):
        # `from time import sleep` has put the real one into other modules too.
        for module in list(sys.modules.values()):
            if getattr(module, "__dict__", {}).get("sleep") is real_sleep:
                patch.setattr(module, "sleep", sleep)
        yield clock


@pytest.hookimpl(hookwrapper=True)  # The newer kind of wrapper would stop pytest 7 from starting.
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if not report.failed or report.when == "teardown" or "pcs_emulator.testing.emulator" not in sys.modules:
        return
    from pcs_emulator.testing import explanation
    from pcs_emulator.testing.emulator import hosts

    running = [item.stash.get(_EMULATOR, None), *item.config.stash[_SHARED], *hosts]
    if emulator := next(filter(None, running), None):
        report.sections += explanation.sections(emulator)
    elif call.excinfo:  # A mock has ended by now, and left its account of things on the exception.
        report.sections += getattr(call.excinfo.value, explanation.ATTRIBUTE, [])


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    """Of pytest-xdist."""
    node.config.stash[_GRANTS] |= set(map(tuple, getattr(node, "workeroutput", {}).get("pcs_grants", ())))


@pytest.hookimpl(trylast=True)  # After the last fixtures have ended.
def pytest_sessionfinish(session: pytest.Session) -> None:
    if not (path := session.config.getoption("--pcs-least-policy")):
        return
    from pcs_emulator.policy import least

    grants = session.config.stash[_GRANTS] | least.from_ended_mocks
    if (output := getattr(session.config, "workeroutput", None)) is not None:
        output["pcs_grants"] = sorted(grants)
    else:
        (session.config.invocation_params.dir / path).write_text(
            json.dumps(least.document(grants), indent=2) + "\n", "utf-8"
        )
