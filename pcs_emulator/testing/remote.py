"""An emulator in another process, and its controls over HTTP."""

import json
from collections.abc import Mapping
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

from pcs_emulator.controls.control import Control, Result
from pcs_emulator.kernel.errors import ControlError
from pcs_emulator.kernel.outside import session_token


class Remote:
    core = None

    def __init__(self, url: str) -> None:
        if not _is_http(url):
            raise ControlError(f"An emulator's URL looks like http://127.0.0.1:4727, not {url!r}.")
        self._url = url.rstrip("/")
        self._opener = build_opener(ProxyHandler({}))

    def url(self) -> str:
        return self._url

    def stop(self) -> None:
        """The emulator is somebody else's to stop."""

    def run(self, control: Control[Result], members: Mapping[str, Any]) -> Result:
        """Raises ControlError for a refusal, and OSError if there is no answer from an emulator."""
        headers = {"X-Amz-Security-Token": session_token()}  # So that a custom resource does not wait for itself.
        request = Request(self._url + control.path, headers=headers, method=control.method)
        if control.method != "GET":
            request.data = json.dumps(members).encode()
        elif members:
            request.full_url += f"?{urlencode(members, errors='replace')}"
        try:
            status, reply = self._send(request)
            if status == 200:
                return control.from_json(reply)
            message = reply["message"]
        except (HTTPException, KeyError, RecursionError, TypeError, ValueError) as error:
            raise ConnectionError("The reply is not an emulator's.") from error
        raise ControlError(message) if status == 400 else ConnectionError(f"HTTP {status}: {message}")

    def _send(self, request: Request) -> tuple[int, Any]:
        try:
            reply = self._opener.open(request)
        except HTTPError as error:
            reply = error
        with reply:
            return reply.status, json.load(reply)


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:  # Such as a port that is no number.
        return False
