"""The HTTP requests that moto makes for SNS, Firehose and EventBridge. They stay near, and wait for the lock to go."""

import ipaddress
import logging
import re
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import requests

from pcs_emulator.account.moto.patching import current_space, patches
from pcs_emulator.kernel.log import log_line

TIMEOUT_SECONDS = 5
# Resolvers read a name that starts with a digit, such as 0xa9fea9fe, as an address.
_NEAR_NAME = re.compile(r"[a-z][a-z0-9_-]*|.+\.localhost")


def _is_near(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return bool(_NEAR_NAME.fullmatch(host))


@patches(requests.api, "request")
@patches(requests, "request")
def _defer(original: Any, method: str, url: str, **options: Any) -> requests.Response:
    members = {name: options.get(name) for name in ("data", "headers", "json", "params")}
    prepared = requests.Request(method, url, **members).prepare()
    host, space = urlsplit(prepared.url or "").hostname or "", current_space.get()
    if space and _is_near(host):
        space.deliveries.append(partial(_send, prepared, host))
    else:
        log_line(logging.WARNING, f"A delivery to {host} was dropped: only loopback and dotless host names get any.")
    accepted = requests.Response()
    accepted.status_code = 200
    return accepted


def _send(prepared: requests.PreparedRequest, host: str) -> None:
    with requests.Session() as session:
        session.trust_env = False
        try:
            session.send(prepared, timeout=TIMEOUT_SECONDS, allow_redirects=False, stream=True).close()
        except requests.RequestException as error:
            log_line(logging.WARNING, f"A delivery to {host} failed: {type(error).__name__}")
