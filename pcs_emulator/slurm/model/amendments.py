"""What an update of a job can ask for, and a submission cannot."""

from typing import NamedTuple


class Amendments(NamedTuple):
    holds_for_owner: bool = False  # The owner may release the hold, though an administrator sets it.
    array_limit: int | None = None  # How many tasks may run at once. 0 is any number.
