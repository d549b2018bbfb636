"""The mark of a placeholder's values. Nothing may fail for one of those, wherever a template carries it."""

import re
from typing import Any

MARK = "0facade"  # It is hexadecimal, so it fits into most ids.
# The same digits, in ranges that lead to nobody.
ADDRESS = "250.202.222.1"
BLOCK = "250.202.0.0/16"
IPV6_BLOCK = "2001:db8:faca:de00::/56"

_MARKED = re.compile(rf"{MARK}|\b250\.202\.[0-9]+\.[0-9]|2001:db8:faca:de", re.IGNORECASE)


class Number(int):
    """Digits can bear no mark, so this one is known only as long as no function has made text of it."""


def is_made_up(value: Any) -> bool:
    return isinstance(value, Number) or (isinstance(value, str) and bool(_MARKED.search(value)))
