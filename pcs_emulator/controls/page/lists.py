"""The plain lists: stacks, calls, rules, and what is unchecked."""

import zlib
from dataclasses import asdict
from functools import partial
from typing import Any, NamedTuple

from pcs_emulator.calls.log import Entry, describe_call
from pcs_emulator.calls.rules import StandingRule
from pcs_emulator.controls.page.paging import Json, ListPager
from pcs_emulator.controls.page.view import CallListing, Listing, StackListing
from pcs_emulator.controls.rules import rules_by_kind
from pcs_emulator.core.world import World
from pcs_emulator.kernel.unchecked import Unchecked
from pcs_emulator.pcs.store.capacity import FailingBoots

_MOST_CHARACTERS = 200  # Of each of a rule's texts.


def stacks(world: World, listing: StackListing) -> Json:
    found = world.cloudformation.describe_briefly(set(listing.open)) if world.has_cloudformation else []
    pager: ListPager[Json] = ListPager(10, key=lambda stack: stack["id"], text=_stack_text)
    return pager.page(found, pager.matching(found, listing), listing, dict)


def _stack_text(stack: Json) -> str:
    return f"{stack['id']} {stack['status']} {stack['first_failure'] or ''}"


def calls(world: World, listing: CallListing) -> Json:
    """Newest first. `newer` counts those that match and have come since the list stood still."""
    log = world.chain.log
    entries = log.entries()[::-1]
    pager: ListPager[Entry] = ListPager(15, key=lambda entry: str(entry.id), text=_call_text)
    wanted = [entry for entry in entries if _is_refused(entry) or not listing.only_refused]
    matching = pager.matching(wanted, listing)
    listed = [entry for entry in matching if listing.newest is None or entry.id <= listing.newest]
    return pager.page(entries, listed, listing, _describe_call) | {
        "newest": entries[0].id if entries else 0,
        "newer": len(matching) - len(listed),
        "dropped": log.dropped_count,
    }


def _is_refused(entry: Entry) -> bool:
    return entry.outcome != "OK"


def _describe_call(entry: Entry) -> Json:
    return describe_call(entry) | {"is_refused": _is_refused(entry)}


def _call_text(entry: Entry) -> str:
    caller = entry.caller
    facts = [f"{entry.service}:{entry.operation}", entry.resource, entry.outcome, entry.reason]
    if _is_refused(entry):
        facts.append("refused")
    origin = [caller.stack, caller.slurm_user or caller.arn, *caller.scope]
    return " ".join(filter(None, [*facts, *origin, entry.body.decode(errors="replace")]))


class _ListedRule(NamedTuple):
    kind: str
    rule: StandingRule


def rules(world: World, listing: Listing) -> Json:
    found = [_ListedRule(kind, rule) for kind, of_kind in rules_by_kind(world).items() for rule in of_kind]
    pager: ListPager[_ListedRule] = ListPager(10, key=lambda listed: listed.rule.id, text=repr)
    return pager.page(found, pager.matching(found, listing), listing, partial(_describe_rule, world))


def _describe_rule(world: World, listed: _ListedRule) -> Json:
    members = asdict(listed.rule)
    if isinstance(listed.rule, FailingBoots):
        group = world.state.by_arn(listed.rule.node_group)  # The form names a group so.
        members["group_label"] = f"{group.name} in {group.cluster.name}" if group else listed.rule.node_group
    return {"kind": listed.kind, **{name: _cut(value) for name, value in members.items()}}


def _cut(value: Any) -> Any:
    is_too_long = isinstance(value, str) and len(value) > _MOST_CHARACTERS
    return f"{value[:_MOST_CHARACTERS]}…" if is_too_long else value


def unchecked(world: World, listing: Listing) -> Json:
    entries = world.unchecked.listed()
    pager: ListPager[Unchecked] = ListPager(10, key=_unchecked_key, text=str)
    return pager.page(entries, pager.matching(entries, listing), listing, asdict)


def _unchecked_key(entry: Unchecked) -> str:
    return str(zlib.crc32(str(entry).encode(errors="replace")))
