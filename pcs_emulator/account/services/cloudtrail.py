"""LookupEvents, which moto lacks, for PCS's calls."""

import json

from pcs_emulator.account.exchange import Actions, Exchange, Members
from pcs_emulator.account.moto.objects import timestamp
from pcs_emulator.account.reports.events import trail_record
from pcs_emulator.calls.log import Entry
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply

_LARGEST_PAGE = 50
_LAST_ID = 10**12


def _shown(entry: Entry) -> Members:
    record = trail_record(entry)
    return {
        "EventId": record["eventID"],
        "EventName": entry.operation,
        "EventSource": record["eventSource"],
        "EventTime": int(entry.time),
        "ReadOnly": json.dumps(record["readOnly"]),
        "Username": entry.caller.arn.rpartition("/")[2],
        "Resources": [],
        "CloudTrailEvent": json.dumps(record),
    }


def _look_up(exchange: Exchange) -> Reply:
    given = exchange.members
    size = given.get("MaxResults", _LARGEST_PAGE)
    start = timestamp(given["StartTime"]) if "StartTime" in given else 0
    end = timestamp(given["EndTime"]) if "EndTime" in given else exchange.now
    if size > _LARGEST_PAGE:
        raise Refusal("InvalidMaxResultsException", f"MaxResults may be at most {_LARGEST_PAGE}.")
    if "EndTime" in given and start > end:
        raise Refusal("InvalidTimeRangeException", "StartTime is after EndTime.")
    found = [entry for entry in exchange.trail.newest_first(exchange.scope) if int(start) <= int(entry.time) <= end]
    for wanted in given.get("LookupAttributes", []):
        if wanted["AttributeKey"] in ("AccessKeyId", "ResourceName", "ResourceType"):
            exchange.state.unchecked.add("field", f"{wanted['AttributeKey']} of LookupEvents", "It finds nothing.")
        found = [entry for entry in found if _shown(entry).get(wanted["AttributeKey"]) == wanted["AttributeValue"]]
    token = given.get("NextToken")
    page = exchange.page(found, token, size, "InvalidNextTokenException", position=lambda entry: _LAST_ID - entry.id)
    return exchange.reply(Events=[_shown(entry) for entry in page.items], NextToken=page.token)


ACTIONS: Actions = {"LookupEvents": _look_up}
