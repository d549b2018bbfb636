"""Sends a recorded request to the emulator."""

import base64
import http.client
import json
import re
import time
import warnings
from contextlib import closing
from urllib.parse import urlsplit

import jwt
import yaml

from tests.slurm.support import claims

_UIDS = {"root": 0, "alice": 1001, "bob": 1002}
_TIMESTAMP = re.compile(r"\b1[0-9]{9}\b")


def comparable(status, content_type, text):
    """A reply as one record."""
    reply = {"status": status, "content_type": content_type}
    if content_type == "application/yaml":
        return reply | yaml.safe_load(text)
    if content_type != "application/json" or not text:
        return reply | {"text": text}
    body = json.loads(text)
    if "status" in body:
        body["statuses"] = body.pop("status")
    return reply | body


def recorded_reply(response):
    text = json.dumps(response["body"]) if "body" in response else response.get("text", "")
    return comparable(response["status"], response.get("content_type"), text)


class Client:
    def __init__(self, site):
        self._address = urlsplit(site.emulator.endpoint_url).netloc
        self._key = site.key

    def _token(self, described):
        now = int(time.time())
        if not isinstance(described, dict):
            return jwt.encode(claims(described, _UIDS[described], now), self._key, "HS256")
        given = dict(described["claims"])
        for name in given.keys() & {"exp", "iat", "nbf"}:
            given[name] += now
        key = base64.b64encode(self._key) if "key" in described else self._key
        with warnings.catch_warnings(action="ignore"):
            return jwt.encode(given, key, described.get("alg", "HS256"))

    def send(self, request, seconds_ahead):
        """Our clock is `seconds_ahead` of the recording's."""

        def in_our_time(text):
            return _TIMESTAMP.sub(lambda match: str(int(int(match[0]) + seconds_ahead)), text)

        token = self._token(request.get("token", "alice"))
        headers = {name: value.replace("<token>", token) for name, value in request["headers"].items()}
        headers["Host"] = "localhost:6820"  # The emulator's one port also serves S3.
        target = request["path"] + (f"?{request['query']}" if request.get("query") else "")
        data = json.dumps(request["body"]) if "body" in request else request.get("text", "")
        if "sleep" not in data:  # Such a script ends at once on Slurm, and is taken to need a minute here.
            data = re.sub(r"(#!/bin/\w+\\n)", r"\1sleep 0\\n", data)
        with closing(http.client.HTTPConnection(self._address, timeout=15)) as connection:
            connection.request(request["method"], in_our_time(target), in_our_time(data).encode() or None, headers)
            reply = connection.getresponse()
            return comparable(reply.status, reply.headers["Content-Type"], reply.read().decode())
