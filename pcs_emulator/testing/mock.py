"""`mock_pcs`: moto's `mock_aws` plus PCS, with no endpoint."""

import functools
import inspect
import unittest
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, TypeVar, Unpack, cast, overload

from pcs_emulator.kernel.settings import SettingArguments, Settings, read
from pcs_emulator.testing import explanation
from pcs_emulator.testing.emulator import Emulator, EmulatorAt
from pcs_emulator.testing.hosting import Local, hosting

Target = TypeVar("Target", bound=Callable[..., Any])


class PcsMock:
    """A context manager that gives the Emulator, and a decorator of functions, async functions and classes."""

    def __init__(self, settings: dict[str, Any]) -> None:
        read(Settings, settings)
        self._settings = settings
        self._started: list[Local] = []

    def start(self) -> Emulator:
        local = hosting.start_mock(self._settings)
        self._started.append(local)
        return EmulatorAt(local)

    def stop(self) -> None:
        if not self._started:
            raise RuntimeError("Called stop() before start().")
        hosting.end_mock(self._started.pop())

    def __enter__(self) -> Emulator:
        return self.start()

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            if error is not None and self._started:
                vars(error)[explanation.ATTRIBUTE] = explanation.sections(EmulatorAt(self._started[-1]))
        finally:
            self.stop()

    def __call__(self, target: Target) -> Target:
        return cast(Target, self._wrap_class(target) if inspect.isclass(target) else self._wrap(target))

    def _wrap(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Each call has a mock of its own, since threads and coroutines end in any order."""

        async def run_async(*args: Any, **kwargs: Any) -> Any:
            with PcsMock(self._settings):
                return await function(*args, **kwargs)

        def run_generator(*args: Any, **kwargs: Any) -> Any:
            with PcsMock(self._settings):
                return (yield from function(*args, **kwargs))

        def run(*args: Any, **kwargs: Any) -> Any:
            with PcsMock(self._settings):
                return function(*args, **kwargs)

        if inspect.iscoroutinefunction(function):
            return functools.wraps(function)(run_async)
        return functools.wraps(function)(run_generator if inspect.isgeneratorfunction(function) else run)

    def _wrap_class(self, cls: Any) -> Any:
        """One mock spans a test with its set-up and tear-down."""
        is_unittest = issubclass(cls, unittest.TestCase)
        for name in dir(cls):
            member = inspect.getattr_static(cls, name)
            is_unittests_own = is_unittest and member is inspect.getattr_static(unittest.TestCase, name, None)
            if name.startswith("_") or is_unittests_own:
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
        own_setup = getattr(cls, "setup_method", None)
        own_teardown = getattr(cls, "teardown_method", None)

        def call(hook: Callable[..., None] | None, test: object, method: object) -> None:
            if hook and len(inspect.signature(hook).parameters) > 1:
                hook(test, method)
            elif hook:
                hook(test)

        def setup_method(test: object, method: object = None) -> None:
            with ExitStack() as on_failure:
                on_failure.enter_context(self)
                call(own_setup, test, method)
                on_failure.pop_all()

        def teardown_method(test: object, method: object = None) -> None:
            try:
                call(own_teardown, test, method)
            finally:
                self.stop()

        cls.setup_method = setup_method
        cls.teardown_method = teardown_method


@overload
def mock_pcs(target: Target, /) -> Target: ...
@overload
def mock_pcs(**settings: Unpack[SettingArguments]) -> PcsMock: ...
def mock_pcs(target: Any = None, /, **settings: Any) -> Any:
    """Serve every boto3 client in this process: PCS and CloudFormation by the emulator, the rest by moto."""
    mock = PcsMock(settings)
    return mock(target) if target else mock
