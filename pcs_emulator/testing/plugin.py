"""The fixtures and the marker. pytest loads this in every run, so it imports nothing heavy until a fixture is used."""

from __future__ import annotations

import datetime
import json
import os
import sys
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import pytest

if TYPE_CHECKING:
    from pcs_emulator.controls.results import Prerequisites
    from pcs_emulator.testing.emulator import Emulator
    from pcs_emulator.testing.hosting import Local

_GRANTS = pytest.StashKey[set[tuple[str, str]]]()  # Those of xdist's workers.
_USES = pytest.StashKey[list["_Use"]]()  # The same one, for each fixture that is active.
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


class _Use(NamedTuple):
    emulator: Emulator
    local: Local
    ending: ExitStack


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--pcs-least-policy", metavar="FILE", help="write the IAM policy that the run's calls needed")


def pytest_configure(config: pytest.Config) -> None:
    config.stash[_GRANTS] = set()
    config.stash[_USES] = []
    config.addinivalue_line("markers", "pcs(**settings): settings of the PCS emulator for this test")


@pytest.fixture(scope="session")
def _pcs_server() -> Iterator[Local]:
    from pcs_emulator.testing.hosting import hosting

    server = hosting.for_session()
    yield server
    server.stop()


@contextmanager
def _reached_by_every_client(local: Local) -> Iterator[None]:
    from pcs_emulator.account.botocore.intercept import intercepting
    from pcs_emulator.testing.redirect import redirecting
    from pcs_emulator.web.router import route

    with pytest.MonkeyPatch.context() as patch, intercepting(partial(route, local.core)), redirecting(local.core):
        for name in [name for name in os.environ if name.startswith(_UNSET_PREFIXES)]:
            patch.delenv(name)
        no_proxy = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"]))
        ours = {"AWS_ENDPOINT_URL": local.url(), "no_proxy": no_proxy, "NO_PROXY": no_proxy}
        for name, value in (_ENVIRONMENT | ours).items():
            patch.setenv(name, value)
        _forget_default_session()
        yield
    _forget_default_session()


def _settings(request: pytest.FixtureRequest) -> dict[str, Any]:
    settings: dict[str, Any] = {"timing": "realistic"} if "pcs_virtual_time" in request.fixturenames else {}
    for marker in reversed(list(request.node.iter_markers("pcs"))):
        if marker.args:
            raise pytest.UsageError('The pcs marker takes settings by name, as in pcs(timing="manual").')
        settings |= marker.kwargs
    return settings


def _begin_use(server: Local) -> _Use:
    from pcs_emulator.testing.emulator import EmulatorAt
    from pcs_emulator.testing.hosting import hosting

    with ExitStack() as ending:
        local = ending.enter_context(hosting.for_fixtures(server))
        ending.enter_context(_reached_by_every_client(local))
        return _Use(EmulatorAt(local), local, ending.pop_all())


def _provide(request: pytest.FixtureRequest, server: Local) -> Iterator[Emulator]:
    """Fixtures that overlap share one emulator until the last ends. Each one's settings hold as long as it does."""
    from pcs_emulator.core.lock import GuestCore

    uses = request.config.stash[_USES]
    use = uses[0] if uses else _begin_use(server)
    uses.append(use)
    with ExitStack() as leaving:
        try:
            leaving.callback(GuestCore(use.local.core, _settings(request)).leave)  # A guest's settings outlast a reset.
            yield use.emulator
        finally:
            uses.pop()
            if not uses:
                use.ending.close()


@pytest.fixture(scope="module")
def pcs_emulator_module(request: pytest.FixtureRequest, _pcs_server: Local) -> Iterator[Emulator]:
    """One Emulator for a module's tests. The other fixtures use it, and do not reset it."""
    yield from _provide(request, _pcs_server)


@pytest.fixture(scope="class")
def pcs_emulator_class(request: pytest.FixtureRequest, _pcs_server: Local) -> Iterator[Emulator]:
    """One Emulator for a class's tests. The other fixtures use it, and do not reset it."""
    yield from _provide(request, _pcs_server)


@pytest.fixture
def pcs_emulator(request: pytest.FixtureRequest, _pcs_server: Local) -> Iterator[Emulator]:
    """A clean Emulator, which every boto3 client in this process and every subprocess of the test reaches."""
    yield from _provide(request, _pcs_server)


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
    import freezegun

    real_sleep = time.sleep
    test_thread = threading.current_thread()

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
    from pcs_emulator.testing.emulator import EmulatorAt
    from pcs_emulator.testing.hosting import hosting

    if uses := item.config.stash[_USES]:
        report.sections += explanation.sections(uses[0].emulator)
    elif mock := hosting.first_mock:
        report.sections += explanation.sections(EmulatorAt(mock))
    elif call.excinfo:  # A mock has ended by now, and left its account of things on the exception.
        report.sections += vars(call.excinfo.value).get(explanation.ATTRIBUTE, [])


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    """Of pytest-xdist."""
    node.config.stash[_GRANTS] |= set(map(tuple, getattr(node, "workeroutput", {}).get("pcs_grants", ())))


@pytest.hookimpl(trylast=True)  # After the last fixtures have ended.
def pytest_sessionfinish(session: pytest.Session) -> None:
    path = session.config.getoption("--pcs-least-policy")
    if not path:
        return
    from pcs_emulator.policy import least
    from pcs_emulator.testing.hosting import hosting

    grants = session.config.stash[_GRANTS] | hosting.needed()
    if hasattr(session.config, "workeroutput"):
        session.config.workeroutput["pcs_grants"] = sorted(grants)
    else:
        policy = json.dumps(least.document(grants), indent=2)
        (session.config.invocation_params.dir / path).write_text(f"{policy}\n", "utf-8")
