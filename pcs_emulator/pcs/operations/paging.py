"""Pages of PCS's listings."""

from operator import attrgetter

from pcs_emulator.api.errors import invalid
from pcs_emulator.kernel.paging import BadToken, Page
from pcs_emulator.pcs.store.records import Collection, R
from pcs_emulator.pcs.store.state import Context
from pcs_emulator.pcs.store.tokens import LIFETIME

DEFAULT_PAGE_SIZE = 10


def page(
    context: Context, collection: Collection[R], token: str | None, size: int | None, parent_id: str = ""
) -> Page[R]:
    listing = (context.scope, context.operation, parent_id)
    size = size or DEFAULT_PAGE_SIZE
    try:
        return context.state.pager.page(
            listing, collection.ordered, token, size, position=attrgetter("position"), lifetime=LIFETIME
        )
    except BadToken as problem:
        raise invalid("nextToken", f"InvalidToken: the nextToken {problem}.") from None
