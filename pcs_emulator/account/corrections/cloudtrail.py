"""LookupEvents, which moto lacks, for PCS's calls."""

import datetime
import json

from pcs_emulator.account.exchange import Exchange, Members
from pcs_emulator.account.reports.events import trail_record
from pcs_emulator.calls.log import Entry
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply

_LARGEST_PAGE = 50


def _shown(entry: Entry) -> Members:
    record = trail_record(entry)
    return {
        "EventId": record["eventID"],
        "EventName": entry.operation,
        "EventSource": record["eventSource"],
        "EventTime": datetime.datetime.fromtimestamp(int(entry.time), datetime.UTC),
        "ReadOnly": json.dumps(record["readOnly"]),
        "Username": entry.caller.arn.rpartition("/")[2],
        "Resources": [],
        "CloudTrailEvent": json.dumps(record),
    }


def serve(exchange: Exchange) -> Reply:
    if exchange.action != "LookupEvents":
        return exchange.proceed()
    given = exchange.members
    size, token = given.get("MaxResults", _LARGEST_PAGE), given.get("NextToken", "9" * 18)
    start, end = (
        given[name].replace(tzinfo=datetime.UTC).timestamp() if name in given else default
        for name, default in (("StartTime", 0), ("EndTime", exchange.now))
    )
    if size > _LARGEST_PAGE:
        raise Refusal("InvalidMaxResultsException", f"MaxResults may be at most {_LARGEST_PAGE}.")
    if not (token.isdecimal() and len(token) <= 18):
        raise Refusal("InvalidNextTokenException", "The token is not valid.")
    if "EndTime" in given and start > end:
        raise Refusal("InvalidTimeRangeException", "StartTime is after EndTime.")
    events: list[Members] = []
    for entry in exchange.trail.newest_first():
        if entry.caller.scope == exchange.scope and entry.id <= int(token) and int(start) <= int(entry.time) <= end:
            shown = _shown(entry)
            if all(
                shown.get(each["AttributeKey"]) == each["AttributeValue"] for each in given.get("LookupAttributes", [])
            ):
                if len(events) == size:
                    return exchange.reply(Events=events, NextToken=str(entry.id))
                events.append(shown)
    return exchange.reply(Events=events)
