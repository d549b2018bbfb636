"""Client tokens: a repeated request gets the first reply and has no second effect."""

import hashlib
import json
from collections import OrderedDict
from typing import NamedTuple

from pcs_emulator.api.errors import ConflictException
from pcs_emulator.api.shape import Shape
from pcs_emulator.kernel.scope import Scope

LIFETIME = 24 * 3600
MAX_TOKENS = 10_000


class TokenUse(NamedTuple):
    scope: Scope
    operation: str
    token: str


class _Kept(NamedTuple):
    fingerprint: bytes
    reply: bytes
    time: float


def fingerprint(request: Shape) -> bytes:
    return hashlib.blake2b(json.dumps(request.members(), sort_keys=True).encode(), digest_size=16).digest()


class ClientTokens:
    def __init__(self) -> None:
        self._kept: OrderedDict[TokenUse, _Kept] = OrderedDict()

    def replay(self, use: TokenUse, request: Shape, now: float) -> bytes | None:
        kept = self._kept.get(use)
        if not kept or now - kept.time > LIFETIME:
            return None
        if kept.fingerprint != fingerprint(request):
            raise ConflictException(
                f"The client token {use.token} was already used for a request with other parameters.",
                resourceId=use.token,
                resourceType="Client Token",
            )
        return kept.reply

    def keep(self, use: TokenUse, request: Shape, reply: bytes, now: float) -> None:
        self._kept[use] = _Kept(fingerprint(request), reply, now)
        self._kept.move_to_end(use)
        if len(self._kept) > MAX_TOKENS:
            self._kept.popitem(last=False)
