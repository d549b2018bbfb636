"""The fixtures and the marker. pytest loads this in every run, so it imports nothing heavy until a fixture is used."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from pcs_emulator.emulator import Emulator
    from pcs_emulator.results import Prerequisites

REPORTED_CALLS = 20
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


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "pcs(**settings): settings of the PCS emulator for this test")


@pytest.fixture(scope="session")
def _pcs_server() -> Iterator[Emulator]:
    from pcs_emulator.emulator import Emulator, hosts

    enclosing, hosts[:] = hosts[:], []  # The session's own server is nobody's guest, wherever it is first needed.
    emulator = Emulator()
    hosts[:] = enclosing
    with emulator:
        yield emulator


@contextmanager
def _clean(server: Emulator, settings: Any) -> Iterator[Emulator]:
    """Inside `mock_pcs` a guest of that mock. Inside `mock_aws` the account is borrowed."""
    from pcs_emulator.account.space import is_mock_active
    from pcs_emulator.emulator import Emulator, hosts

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
    from pcs_emulator.account.intercept import intercepting
    from pcs_emulator.web.redirect import redirecting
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


@pytest.fixture
def pcs_emulator(request: pytest.FixtureRequest, _pcs_server: Emulator) -> Iterator[Emulator]:
    """A clean Emulator, which every boto3 client in this process and every subprocess of the test reaches."""
    settings: Any = {"timing": "realistic"} if "pcs_virtual_time" in request.fixturenames else {}
    for marker in reversed(list(request.node.iter_markers("pcs"))):
        if marker.args:
            raise pytest.UsageError('The pcs marker takes settings by name, as in pcs(timing="manual").')
        settings |= marker.kwargs
    with _clean(_pcs_server, settings) as emulator, _reached_by_every_client(emulator):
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
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if report.failed and report.when != "teardown" and _EMULATOR in item.stash:
        from pcs_emulator.log import one_line

        lines = [
            one_line(" ".join(filter(None, [call.operation, call.resource, call.outcome, call.reason])))
            for call in item.stash[_EMULATOR].calls()[-REPORTED_CALLS:]
        ]
        report.sections.append(("Last PCS calls", "\n".join(lines) or "(none)"))
