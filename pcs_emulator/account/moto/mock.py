"""moto's `mock_aws`, and the stubber through which that answers botocore."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pcs_emulator.account.moto.patching import is_intercepted, setting
from pcs_emulator.account.moto.space import load_moto
from pcs_emulator.kernel.wire import Reply


def mock_aws() -> Any:
    from moto.core.models import MockAWS

    load_moto()
    return MockAWS()


def stubber() -> Any:
    from moto.core.models import botocore_stubber

    return botocore_stubber


@contextmanager
def standing_back() -> Iterator[None]:
    """No `mock_aws` answers botocore meanwhile."""
    if "moto" in sys.modules:  # A test may import it at any time.
        load_moto()
    with setting(is_intercepted, True):
        yield


def answer(prepared: Any) -> Reply | None:
    """By moto's in-process path, which honours the configuration of an outer `mock_aws`. None for an unknown host."""
    answered = stubber().process_request(prepared)
    if answered in (None, (404, {}, "Not yet implemented")):
        return None
    status, headers, body = answered
    return Reply(status, list(dict(headers).items()), body.encode() if isinstance(body, str) else body)
