"""Signals for wait conditions and creation policies, and the URLs at which those and custom responses arrive."""

import datetime
import secrets
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlencode, urlsplit

from pydantic_core import from_json

from pcs_emulator.cloudformation.tasks import Future
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply, Request, request_id

MAX_CALLBACK_BYTES = 4096
MAX_SIGNALS = 10_000


class Received(NamedTuple):
    is_success: bool
    reason: str = ""
    data: str = ""


Listener = Callable[[str, Received], None]  # Takes the signal's unique id too.


class Signals:
    """By unique id, so a repeated signal counts once."""

    def __init__(self) -> None:
        self.received: dict[str, Received] = {}
        self._on_signal: Listener = lambda unique_id, signal: None

    def add(self, unique_id: str, signal: Received) -> None:
        if unique_id not in self.received and len(self.received) < MAX_SIGNALS:
            self.received[unique_id] = signal
            self._on_signal(unique_id, signal)

    @property
    def successes(self) -> int:
        return sum(signal.is_success for signal in self.received.values())

    def enough(self, count: int, tolerated_failures: int = 0, report: Listener | None = None) -> Future:
        """Fires with True or False once the signals decide the matter."""
        decided = Future()

        def decide() -> None:
            if len(self.received) - self.successes > tolerated_failures:
                decided.fire(False)
            elif len(self.received) >= count:
                decided.fire(True)

        def on_signal(unique_id: str, signal: Received) -> None:
            if report and not decided.has_fired:
                report(unique_id, signal)
            decide()

        self._on_signal = on_signal
        decide()
        return decided


class Callbacks:
    """On AWS these are presigned S3 URLs. Here the path alone identifies one, whichever host it is sent to."""

    def __init__(self) -> None:
        self._receivers: dict[str, Callable[[dict[str, Any]], None]] = {}
        self.handles: dict[str, Signals] = {}

    def open(self, origin: str, stack_id: str, name: str, now: float, receive: Callable[[dict[str, Any]], None]) -> str:
        path = f"/{stack_id}/{request_id()}/{name}"
        self._receivers[path] = receive
        moment = datetime.datetime.fromtimestamp(now, datetime.UTC)
        signing = {
            "X-Amz-Algorithm": "AWS4-HMAC-SHA256",
            "X-Amz-Date": f"{moment:%Y%m%dT%H%M%SZ}",
            "X-Amz-SignedHeaders": "host",
            "X-Amz-Expires": "86399",
            "X-Amz-Credential": f"cloudformation/{moment:%Y%m%d}/{Arn.parse(stack_id).region}/s3/aws4_request",
            "X-Amz-Signature": secrets.token_hex(),
        }
        return f"{origin}{quote(path)}?{urlencode(signing)}"

    def close(self, url: str) -> None:
        self._receivers.pop(unquote(urlsplit(url).path), None)
        self.handles.pop(url, None)

    def take(self, request: Request) -> Reply | None:
        if not (receive := self._receivers.get(unquote(request.path))):
            return None
        try:
            members = from_json(request.body) if len(request.body) <= MAX_CALLBACK_BYTES else None
        except ValueError:
            members = None
        if not isinstance(members, dict) or "Status" not in members:
            raise Refusal("InvalidRequest", f"Send a JSON object with a Status, of at most {MAX_CALLBACK_BYTES} bytes.")
        receive(members)
        return Reply(200, [], b"")
