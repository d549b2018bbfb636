"""What moto would send out of the process: HTTP requests for SNS, Firehose and EventBridge, and Lambda's events."""

import ipaddress
import re
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import requests

from pcs_emulator.account.moto.patching import blamed, current_space, is_private, list_unchecked
from pcs_emulator.kernel.unchecked import Ledger

TIMEOUT_SECONDS = 5
# Resolvers read a name that starts with a digit, such as 0xa9fea9fe, as an address.
_NEAR_NAME = re.compile(r"[a-z][a-z0-9_-]*|.+\.localhost")


def _is_near(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return bool(_NEAR_NAME.fullmatch(host))


def defer(original: Any, method: str, url: str, **options: Any) -> requests.Response:
    """A request stays near, and waits for the lock to go."""
    members = {name: options.get(name) for name in ("data", "headers", "json", "params")}
    prepared = blamed(requests.Request(method, url, **members).prepare, is_ours=False)()
    host = urlsplit(prepared.url or "").hostname or ""
    space = current_space.get()
    if space and _is_near(host):
        space.deliveries.add(partial(_send, prepared, host, space.unchecked))
    else:
        list_unchecked("delivery", host, "It was dropped: only loopback and dotless host names get any.")
    accepted = requests.Response()
    accepted.status_code = 200
    return accepted


def _send(prepared: requests.PreparedRequest, host: str, unchecked: Ledger) -> None:
    with requests.Session() as session:
        session.trust_env = False
        try:
            reply = session.send(prepared, timeout=TIMEOUT_SECONDS, allow_redirects=False, stream=True)
        except requests.RequestException as error:
            unchecked.add("delivery", host, f"It failed with {type(error).__name__}, and is not tried again.")
            return
        reply.close()
    if reply.status_code >= 300:
        unchecked.add("delivery", host, f"It got the status {reply.status_code}, and is not tried again.")


def drop_invocation(original: Any, function: Any, event: Any = None) -> Any:
    """Queues, topics, buckets and rules would have moto run the function in Docker."""
    if not is_private():  # Under a mock, moto's own configuration decides.
        return original(function, event)
    list_unchecked("delivery", f"function {function.function_name}", "It was not invoked: the emulator runs none.")
    return "", False, ""
