"""What the page is looking at."""

from typing import Annotated

from pydantic import Field

from pcs_emulator.kernel.settings import Count, Input

MAX_HELD = 50
_Key = Annotated[str, Field(max_length=300)]
_Keys = Annotated[list[_Key], Field(max_length=MAX_HELD)]


class Listing(Input):
    filter: Annotated[str, Field(max_length=200)] = ""  # Words, of which an item must have all.
    page: Count = 0
    held: _Keys = []  # Items that somebody is using. They are shown even if they have left the page.


class JobListing(Listing):
    state: _Key = ""
    open: _Keys = []


class ClusterListing(Listing):
    """By ARN, since a seed gives clusters in two regions the same id."""

    is_open: Annotated[dict[_Key, bool], Field(max_length=1000)] = {}
    jobs: Annotated[dict[_Key, JobListing], Field(max_length=1000)] = {}


class StackListing(Listing):
    open: _Keys = []


class CallListing(Listing):
    only_refused: bool = False
    newest: Count | None = None  # The id at which the list stands still.


class View(Input):
    clusters: ClusterListing = Field(default_factory=ClusterListing)
    stacks: StackListing = Field(default_factory=StackListing)
    calls: CallListing = Field(default_factory=CallListing)
    unchecked: Listing = Field(default_factory=Listing)
    rules: Listing = Field(default_factory=Listing)
    chosen_cluster: _Key = ""  # In the forms.
    offers_nodes: bool = False
    shows_policy: bool = False
