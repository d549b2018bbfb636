"""`mock_pcs`: moto's `mock_aws` plus PCS, with no endpoint."""

import functools
import inspect
import os
import unittest
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar, Unpack, cast, overload
from unittest.mock import patch

from pcs_emulator.account.botocore.intercept import mocking
from pcs_emulator.account.moto.space import is_mock_active
from pcs_emulator.kernel.scope import DEFAULT_REGION
from pcs_emulator.kernel.settings import SettingArguments, Settings
from pcs_emulator.policy import least
from pcs_emulator.testing import explanation
from pcs_emulator.testing.emulator import Emulator, hosts
from pcs_emulator.testing.redirect import redirecting
from pcs_emulator.web.router import route

Target = TypeVar("Target", bound=Callable[..., Any])


@contextmanager
def _mocking(settings: SettingArguments) -> Iterator[Emulator]:
    emulator = Emulator(**settings)
    with ExitStack() as stack:
        if not (hosts or is_mock_active()):  # As with mock_aws, inner mocks share, and the outermost clears.
            emulator._core.reset("shared")
        stack.enter_context(
            patch.dict(os.environ, AWS_DEFAULT_REGION=os.environ.get("AWS_DEFAULT_REGION", DEFAULT_REGION))
        )
        stack.enter_context(mocking(functools.partial(route, emulator._core)))
        stack.enter_context(redirecting(emulator._core))
        stack.callback(emulator.stop)
        hosts.append(emulator)
        stack.callback(hosts.remove, emulator)
        try:
            yield emulator
        except BaseException as error:
            with suppress(Exception):  # Some exceptions take no attributes, and nothing may hide the real one.
                setattr(error, explanation.ATTRIBUTE, explanation.sections(emulator))
            raise
        finally:
            least.from_ended_mocks.update(*emulator._core.needed())


class PcsMock:
    """A context manager that gives the Emulator, and a decorator of functions, async functions and classes."""

    def __init__(self, settings: SettingArguments) -> None:
        Settings().changed(settings)
        self._settings = settings
        self._entered: list[ExitStack] = []

    def __enter__(self) -> Emulator:
        stack = ExitStack()
        emulator = stack.enter_context(_mocking(self._settings))
        self._entered.append(stack)
        return emulator

    def __exit__(self, *exception: Any) -> None:
        self._entered.pop().__exit__(*exception or (None, None, None))

    def __call__(self, target: Target) -> Target:
        return cast(Target, self._wrap_class(target) if inspect.isclass(target) else self._wrap(target))

    def _wrap(self, function: Callable[..., Any]) -> Callable[..., Any]:
        async def run_async(*args: Any, **kwargs: Any) -> Any:
            with self:
                return await function(*args, **kwargs)

        def run_generator(*args: Any, **kwargs: Any) -> Any:
            with self:
                return (yield from function(*args, **kwargs))

        def run(*args: Any, **kwargs: Any) -> Any:
            with self:
                return function(*args, **kwargs)

        if inspect.iscoroutinefunction(function):
            return functools.wraps(function)(run_async)
        return functools.wraps(function)(run_generator if inspect.isgeneratorfunction(function) else run)

    def _wrap_class(self, cls: Any) -> Any:
        """One mock spans a test with its set-up and tear-down."""
        is_unittest = issubclass(cls, unittest.TestCase)
        for name in dir(cls):
            member = inspect.getattr_static(cls, name)
            if name.startswith("_") or (
                is_unittest and member is inspect.getattr_static(unittest.TestCase, name, None)
            ):
                continue
            if isinstance(member, classmethod | staticmethod):
                setattr(cls, name, type(member)(self._wrap(member.__func__)))
            elif inspect.isfunction(member):
                setattr(cls, name, self._wrap(member))
        if is_unittest:
            cls.run = self._wrap(cls.run)
        else:
            self._span_pytest_methods(cls)
        return cls

    def _span_pytest_methods(self, cls: Any) -> None:
        own_setup, own_teardown = getattr(cls, "setup_method", None), getattr(cls, "teardown_method", None)

        def call(hook: Callable[..., None] | None, test: object, method: object) -> None:
            if hook:
                hook(*(test, method)[: len(inspect.signature(hook).parameters)])

        def setup_method(test: object, method: object = None) -> None:
            with ExitStack() as on_failure:
                on_failure.enter_context(self)
                call(own_setup, test, method)
                on_failure.pop_all()

        def teardown_method(test: object, method: object = None) -> None:
            try:
                call(own_teardown, test, method)
            finally:
                self.__exit__()

        cls.setup_method, cls.teardown_method = setup_method, teardown_method


@overload
def mock_pcs(target: Target, /) -> Target: ...
@overload
def mock_pcs(**settings: Unpack[SettingArguments]) -> PcsMock: ...
def mock_pcs(target: Any = None, /, **settings: Any) -> Any:
    """Serve every boto3 client in this process: PCS and CloudFormation by the emulator, the rest by moto."""
    mock = PcsMock(cast(SettingArguments, settings))
    return mock(target) if target else mock
