"""Pages of a listing. A token names the last position given out, so other changes cannot shift a page."""

import hmac
import re

from pcs_emulator.api.errors import invalid
from pcs_emulator.pcs.store.records import Collection, R
from pcs_emulator.pcs.store.state import Context
from pcs_emulator.pcs.store.tokens import LIFETIME

DEFAULT_PAGE_SIZE = 10
_TOKEN = re.compile(r"([0-9a-f]{10})([0-9a-f]{10})[0-9a-f]{32}")


def page(
    context: Context, collection: Collection[R], token: str | None, size: int | None, parent_id: str = ""
) -> tuple[list[R], str | None]:
    now = max(0, int(context.state.timeline.now))

    def signed(position: int, issued: int) -> str:
        claims = f"{position:010x}{issued:010x}"
        listing = repr((claims, context.scope, context.operation, parent_id))
        return claims + hmac.digest(context.state.page_key, listing.encode(), "sha256")[:16].hex()

    position = 0
    if token:
        match = _TOKEN.fullmatch(token)
        position, issued = (int(match[1], 16), int(match[2], 16)) if match else (0, 0)
        if token != signed(position, issued):
            raise invalid("nextToken", "InvalidToken: the nextToken was not issued for this listing.")
        if now - issued > LIFETIME:
            raise invalid("nextToken", "InvalidToken: the nextToken is older than 24 hours.")
    size = size or DEFAULT_PAGE_SIZE
    items = collection.after(position, size + 1)
    return items[:size], signed(items[size - 1].position, now) if len(items) > size else None
