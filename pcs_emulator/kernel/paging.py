"""Pages of any listing. A token is signed, and names the first item of its page, so that changes cannot shift it."""

import bisect
import hmac
import re
import secrets
from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from pcs_emulator.kernel.timeline import Timeline

T = TypeVar("T")

_TOKEN = re.compile(r"(?P<claims>(?P<position>[0-9a-f]{10})(?P<issued>[0-9a-f]{10})(?P<name>[0-9a-f]{24}))[0-9a-f]{24}")


class BadToken(Exception):
    """Its message completes "The token"."""


class Page(NamedTuple, Generic[T]):
    items: Sequence[T]
    token: str | None


class Pager:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._key = secrets.token_bytes(16)

    def page(
        self,
        listing: object,
        items: Sequence[T],
        token: str | None,
        size: int,
        *,
        name: Callable[[T], str] | None = None,
        position: Callable[[T], int] | None = None,
        lifetime: float = float("inf"),
    ) -> Page[T]:
        """A token is good for one `listing`. It leads to the item of its `name`, or else to its position.

        `position` must rise along the items. Without it, an item's position is its index.
        """
        now = max(0, int(self._timeline.now))
        start = 0
        if token:
            parts = _TOKEN.fullmatch(token)
            if not parts or token != self._signed(listing, parts["claims"]):
                raise BadToken("was not issued for this listing")
            if now - int(parts["issued"], 16) > lifetime:
                raise BadToken(f"is older than {lifetime / 3600:.0f} hours")
            start = int(parts["position"], 16)
            if position:
                start = bisect.bisect_left(items, start, key=position)
            if name:
                start = next((n for n, item in enumerate(items) if self._digest(name(item)) == parts["name"]), start)
        end = start + size
        if end >= len(items):
            return Page(items[start:], None)
        next_position = position(items[end]) if position else end
        next_name = self._digest(name(items[end]) if name else "")
        return Page(items[start:end], self._signed(listing, f"{next_position:010x}{now:010x}{next_name}"))

    def _signed(self, listing: object, claims: str) -> str:
        return claims + self._digest(repr((listing, claims)))

    def _digest(self, text: str) -> str:
        return hmac.digest(self._key, text.encode(errors="replace"), "sha256")[:12].hex()
