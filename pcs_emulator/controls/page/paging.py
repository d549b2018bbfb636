"""Filtering a list, and cutting one page out of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pcs_emulator.controls.page.view import Listing

Item = TypeVar("Item")
Json = dict[str, Any]


@dataclass(frozen=True)
class ListPager(Generic[Item]):
    size: int
    key: Callable[[Item], str]
    text: Callable[[Item], str]  # In which a filter looks.

    def matching(self, items: Sequence[Item], listing: Listing) -> Sequence[Item]:
        if not (words := listing.filter.lower().split()):
            return items
        return [item for item in items if _has_all(self.text(item).lower(), words)]

    def page(
        self, items: Sequence[Item], matching: Sequence[Item], listing: Listing, describe: Callable[[Item], Json]
    ) -> Json:
        """A page past the end gives the last, since the list may have shrunk."""
        last_page = max(0, len(matching) - 1) // self.size
        number = min(listing.page, last_page)
        on_page = matching[number * self.size : (number + 1) * self.size]
        shown = [*on_page, *self._held_elsewhere(items, on_page, listing)]
        return {
            "items": [{"key": self.key(item), **describe(item)} for item in shown],
            "page": number,
            "page_size": self.size,
            "matching": len(matching),
            "total": len(items),
        }

    def _held_elsewhere(self, items: Sequence[Item], on_page: Sequence[Item], listing: Listing) -> list[Item]:
        if not (keys := set(listing.held) - set(map(self.key, on_page))):
            return []
        return [item for item in items if self.key(item) in keys]


def _has_all(text: str, words: list[str]) -> bool:
    return all(word in text for word in words)
