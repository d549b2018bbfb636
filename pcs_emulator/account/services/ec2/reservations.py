"""Capacity reservations and Capacity Blocks, which moto lacks. Their states follow the emulator's clock."""

import dataclasses
import hashlib
from typing import Any

from pcs_emulator.account.ec2_facts import Reservations
from pcs_emulator.account.exchange import Actions, Exchange, Members
from pcs_emulator.account.moto import instance_types
from pcs_emulator.account.moto.objects import kept, moment, new_id, timestamp
from pcs_emulator.account.services.ec2.tags import filtered, store_tags, with_tags
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply
from pcs_emulator.pcs.account import Reservation
from pcs_emulator.pcs.fleet import shortages

_DAY = 86_400
_BLOCK_BOUNDARY = 11 * 3600 + 1800  # Blocks end at 11:30 UTC, and here they start then too.
_MAX_BLOCK_INSTANCES = 64
_MAX_OFFERINGS = 1000
_FILTERS = {
    "availability-zone": "AvailabilityZone",
    "end-date-type": "EndDateType",
    "instance-match-criteria": "InstanceMatchCriteria",
    "instance-platform": "InstancePlatform",
    "instance-type": "InstanceType",
    "owner-id": "OwnerId",
    "placement-group-arn": "PlacementGroupArn",
    "reservation-type": "ReservationType",
    "state": "State",
    "tenancy": "Tenancy",
}
_ECHOED = (
    "EbsOptimized",
    "EphemeralStorage",
    "InstanceMatchCriteria",
    "InstancePlatform",
    "PlacementGroupArn",
    "Tenancy",
)


@dataclasses.dataclass
class _Book:
    """What means nothing to PCS."""

    descriptions: dict[str, Members] = dataclasses.field(default_factory=dict)  # By reservation.
    ids_by_token: dict[str, str] = dataclasses.field(default_factory=dict)
    offerings: dict[str, Reservation] = dataclasses.field(default_factory=dict)  # The latest that were shown.


def _time(given: Members, member: str, default: float) -> float:
    return timestamp(given[member]) if member in given else default


def _invalid(message: str) -> Refusal:
    return Refusal("InvalidParameterValue", message)


def _given(exchange: Exchange) -> Members:
    if exchange.members.get("DryRun"):
        raise Refusal("DryRunOperation", "Request would have succeeded, but DryRun flag is set.", 412)
    return exchange.members


def _check_size(given: Members) -> None:
    if given.get("InstanceType") not in instance_types.by_name():
        raise _invalid(f"The instance type '{given.get('InstanceType')!s:.100}' does not exist.")
    if given.get("InstanceCount", 1) < 1:
        raise _invalid("InstanceCount must be at least 1.")


def _end(exchange: Exchange) -> float | None:
    end = _time(exchange.members, "EndDate", 0)
    kind = "limited" if end else "unlimited"
    if exchange.members.get("EndDateType", kind) != kind:
        raise Refusal("InvalidParameterCombination", "EndDate goes with the EndDateType limited, and with no other.")
    if end and end <= exchange.now:
        raise _invalid("EndDate must be in the future.")
    return end or None


def _create(exchange: Exchange) -> Reply:
    ec2 = exchange.backend("ec2")
    given = _given(exchange)
    _check_size(given)
    named = given.get("AvailabilityZone") or given.get("AvailabilityZoneId")
    zone = next((zone.name for zone in ec2.describe_availability_zones() if named in (zone.name, zone.zone_id)), None)
    if not zone:
        raise _invalid(f"A reservation needs an availability zone of this region, not {named!s:.100}.")
    start = _time(given, "StartDate", exchange.now)
    reservation = Reservation(given["InstanceType"], zone, given["InstanceCount"], start, _end(exchange), False)
    ids_by_token = kept(ec2, _Book).ids_by_token
    reservation_id = ids_by_token.get(given.get("ClientToken", "")) or _store(exchange, ec2, reservation)
    ids_by_token[given.get("ClientToken") or reservation_id] = reservation_id
    return exchange.reply(CapacityReservation=_shown(exchange, ec2, reservation_id))


def _store(exchange: Exchange, ec2: Any, reservation: Reservation) -> str:
    reservation_id = new_id("cr")
    kept(ec2, Reservations)[reservation_id] = reservation
    kept(ec2, _Book).descriptions[reservation_id] = {
        "CapacityReservationId": reservation_id,
        "CapacityReservationArn": exchange.scope.arn("ec2", f"capacity-reservation/{reservation_id}"),
        "OwnerId": exchange.scope.account,
        "AvailabilityZoneId": ec2.get_zone_by_name(reservation.zone).zone_id,
        "CreateDate": moment(exchange.now),
        "InstanceMatchCriteria": "targeted" if reservation.is_block else "open",
        "ReservationType": "capacity-block" if reservation.is_block else "default",
        "Tenancy": "default",
        **{name: value for name, value in exchange.members.items() if name in _ECHOED},
    }
    store_tags(ec2, reservation_id, exchange.members)
    return reservation_id


def _find(ec2: Any, reservation_id: str) -> Reservation:
    if reservation := kept(ec2, Reservations).get(reservation_id):
        return reservation
    message = f"The capacity reservation '{reservation_id:.100}' was not found."
    raise Refusal("InvalidCapacityReservationId.NotFound", message)


def _terms(reservation: Reservation) -> Members:
    return {
        "InstanceType": reservation.instance_type,
        "AvailabilityZone": reservation.zone,
        "StartDate": moment(reservation.start),
        "EndDate": moment(reservation.end) if reservation.end else None,
    }


def _shown(exchange: Exchange, ec2: Any, reservation_id: str) -> Members:
    reservation = _find(ec2, reservation_id)
    state = reservation.state(exchange.now)
    used = exchange.state.capacity.reserved[reservation_id]
    shown = {
        **kept(ec2, _Book).descriptions[reservation_id],
        **_terms(reservation),
        "TotalInstanceCount": reservation.count,
        "AvailableInstanceCount": max(0, reservation.count - used) if state == "active" else 0,
        "State": state,
        "EndDateType": "limited" if reservation.end else "unlimited",
    }
    return with_tags(ec2, reservation_id, shown)


def _describe(exchange: Exchange) -> Reply:
    ec2 = exchange.backend("ec2")
    ids = _given(exchange).get("CapacityReservationIds") or kept(ec2, Reservations)
    shown = [_shown(exchange, ec2, reservation_id) for reservation_id in ids]
    return exchange.paged_reply("CapacityReservations", filtered(shown, exchange.members, _FILTERS))


def _change(exchange: Exchange, **changes: Any) -> Reply:
    ec2 = exchange.backend("ec2")
    reservation_id = _given(exchange)["CapacityReservationId"]
    reservation = _find(ec2, reservation_id)
    if reservation.is_block:
        raise _invalid("A Capacity Block can be neither modified nor cancelled.")
    state = reservation.state(exchange.now)
    if state in ("cancelled", "expired"):
        raise Refusal("IncorrectCapacityReservationState", f"The capacity reservation {reservation_id} is {state}.")
    kept(ec2, Reservations)[reservation_id] = dataclasses.replace(reservation, **changes)
    return exchange.reply(Return=True)


def _modify(exchange: Exchange) -> Reply:
    given = exchange.members
    if unapplied := given.keys() - {"CapacityReservationId", "DryRun", "EndDate", "EndDateType", "InstanceCount"}:
        raise Refusal("NotImplemented", f"Modifying a reservation's {min(unapplied)} is not implemented.")
    if given.get("InstanceCount", 1) < 1:
        raise _invalid("InstanceCount must be at least 1.")
    changes = {"count": given["InstanceCount"]} if "InstanceCount" in given else {}
    if given.keys() & {"EndDate", "EndDateType"}:
        changes["end"] = _end(exchange)
    reply = _change(exchange, **changes)
    shortages.retry_now(exchange.state)  # There may be room now.
    return reply


def _offer(exchange: Exchange) -> Reply:
    """One block in each zone, from the first 11:30 UTC in the range. Prices are not emulated."""
    ec2 = exchange.backend("ec2")
    given = _given(exchange)
    _check_size(given)
    hours = given["CapacityDurationHours"]
    count = given.get("InstanceCount", 1)
    days, odd_hours = divmod(hours, 24)
    if odd_hours or not 1 <= days <= 182 or (days > 14 and days % 7):
        raise _invalid("A Capacity Block lasts whole days up to 14, or whole weeks up to 182 days.")
    if count > _MAX_BLOCK_INSTANCES:
        raise _invalid(f"A Capacity Block has at most {_MAX_BLOCK_INSTANCES} instances.")
    earliest = max(exchange.now, _time(given, "StartDateRange", 0))
    start = ((earliest - _BLOCK_BOUNDARY) // _DAY + 1) * _DAY + _BLOCK_BOUNDARY
    end = start + days * _DAY
    if end > _time(given, "EndDateRange", end):
        return exchange.reply(CapacityBlockOfferings=[])
    offerings = kept(ec2, _Book).offerings
    alike = {"InstanceCount": count, "CapacityBlockDurationHours": hours, "Tenancy": "default"}
    price = {"UpfrontFee": "0.00", "CurrencyCode": "USD"}
    shown = []
    for zone in ec2.describe_availability_zones():
        block = Reservation(given["InstanceType"], zone.name, count, start, end, True)
        offering_id = f"cbo-0{hashlib.sha256(repr(block).encode()).hexdigest():.16}"
        offerings[offering_id] = block
        shown.append({"CapacityBlockOfferingId": offering_id, **_terms(block), **alike, **price})
    while len(offerings) > _MAX_OFFERINGS:
        del offerings[next(iter(offerings))]
    return exchange.paged_reply("CapacityBlockOfferings", shown)


def _purchase(exchange: Exchange) -> Reply:
    ec2 = exchange.backend("ec2")
    offering_id = _given(exchange)["CapacityBlockOfferingId"]
    block = kept(ec2, _Book).offerings.get(offering_id)
    if not block or block.start < exchange.now:
        message = f"The offering '{offering_id:.100}' is unknown or has passed."
        raise Refusal("InvalidCapacityBlockOfferingId.NotFound", message)
    return exchange.reply(CapacityReservation=_shown(exchange, ec2, _store(exchange, ec2, block)))


ACTIONS: Actions = {
    "CancelCapacityReservation": lambda exchange: _change(exchange, is_cancelled=True),
    "CreateCapacityReservation": _create,
    "DescribeCapacityBlockOfferings": _offer,
    "DescribeCapacityReservations": _describe,
    "ModifyCapacityReservation": _modify,
    "PurchaseCapacityBlock": _purchase,
}
