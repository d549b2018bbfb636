"""Capacity reservations and Capacity Blocks, which moto lacks. Their states follow the emulator's clock."""

import dataclasses
import datetime
import hashlib
from typing import Any

from pcs_emulator.account import instance_types
from pcs_emulator.account.corrections.ec2_listing import filtered, new_id, paged, store_tags, with_tags
from pcs_emulator.account.exchange import Exchange, Members
from pcs_emulator.account.lookups import Reservations
from pcs_emulator.account.moto.space import kept
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply
from pcs_emulator.pcs.account import Reservation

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


class _Offerings(dict[str, Reservation]):
    """The latest that were shown, by id."""


class _Descriptions(dict[str, Members]):
    """What is shown of a reservation and means nothing to PCS, by id."""


class _Tokens(dict[str, str]):
    """The reservation that a client token made."""


def _time(value: datetime.datetime | None, default: float = 0) -> float:
    return value.replace(tzinfo=value.tzinfo or datetime.UTC).timestamp() if value else default


def _date(time: float | None) -> datetime.datetime | None:
    return None if time is None else datetime.datetime.fromtimestamp(time, datetime.UTC)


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


def _end(exchange: Exchange, given: Members) -> float | None:
    if given.get("EndDateType", "limited" if given.get("EndDate") else "unlimited") != (
        "limited" if given.get("EndDate") else "unlimited"
    ):
        raise Refusal("InvalidParameterCombination", "EndDate goes with the EndDateType limited, and with no other.")
    if given.get("EndDate") and _time(given["EndDate"]) <= exchange.now:
        raise _invalid("EndDate must be in the future.")
    return _time(given.get("EndDate")) or None


def _create(exchange: Exchange, ec2: Any) -> Reply:
    given, tokens = _given(exchange), kept(ec2, _Tokens)
    _check_size(given)
    named = given.get("AvailabilityZone") or given.get("AvailabilityZoneId")
    zone = next((zone.name for zone in ec2.describe_availability_zones() if named in (zone.name, zone.zone_id)), None)
    if not zone:
        raise _invalid(f"A reservation needs an availability zone of this region, not {named!s:.100}.")
    start = _time(given.get("StartDate"), exchange.now)
    reservation = Reservation(given["InstanceType"], zone, given["InstanceCount"], start, _end(exchange, given), False)
    reservation_id = tokens.get(given.get("ClientToken", "")) or _store(exchange, ec2, reservation)
    tokens[given.get("ClientToken") or reservation_id] = reservation_id
    return exchange.reply(CapacityReservation=_shown(exchange, ec2, reservation_id))


def _store(exchange: Exchange, ec2: Any, reservation: Reservation) -> str:
    reservation_id, given = new_id("cr"), exchange.members
    kept(ec2, Reservations)[reservation_id] = reservation
    kept(ec2, _Descriptions)[reservation_id] = {
        "CapacityReservationId": reservation_id,
        "CapacityReservationArn": exchange.scope.arn("ec2", f"capacity-reservation/{reservation_id}"),
        "OwnerId": exchange.scope.account,
        "AvailabilityZoneId": ec2.get_zone_by_name(reservation.zone).zone_id,
        "CreateDate": _date(exchange.now),
        "InstanceMatchCriteria": "targeted" if reservation.is_block else "open",
        "ReservationType": "capacity-block" if reservation.is_block else "default",
        "Tenancy": "default",
    } | {name: given[name] for name in _ECHOED if name in given}
    store_tags(ec2, reservation_id, given)
    return reservation_id


def _find(ec2: Any, reservation_id: str) -> Reservation:
    if reservation := kept(ec2, Reservations).get(reservation_id):
        return reservation
    raise Refusal(
        "InvalidCapacityReservationId.NotFound", f"The capacity reservation '{reservation_id:.100}' was not found."
    )


def _shown(exchange: Exchange, ec2: Any, reservation_id: str) -> Members:
    reservation = _find(ec2, reservation_id)
    state, used = reservation.state(exchange.now), exchange.state.capacity.reserved[reservation_id]
    shown = kept(ec2, _Descriptions)[reservation_id] | {
        "InstanceType": reservation.instance_type,
        "AvailabilityZone": reservation.zone,
        "TotalInstanceCount": reservation.count,
        "AvailableInstanceCount": max(0, reservation.count - used) if state == "active" else 0,
        "State": state,
        "StartDate": _date(reservation.start),
        "EndDate": _date(reservation.end),
        "EndDateType": "limited" if reservation.end else "unlimited",
    }
    return with_tags(ec2, reservation_id, shown)


def _describe(exchange: Exchange, ec2: Any) -> Reply:
    given = _given(exchange)
    shown = [_shown(exchange, ec2, each) for each in given.get("CapacityReservationIds") or kept(ec2, Reservations)]
    return exchange.reply(**paged("CapacityReservations", filtered(shown, given, _FILTERS), given))


def _change(exchange: Exchange, ec2: Any, **changes: Any) -> Reply:
    reservation = _find(ec2, reservation_id := _given(exchange)["CapacityReservationId"])
    if reservation.is_block:
        raise _invalid("A Capacity Block can be neither modified nor cancelled.")
    if (state := reservation.state(exchange.now)) in ("cancelled", "expired"):
        raise Refusal("IncorrectCapacityReservationState", f"The capacity reservation {reservation_id} is {state}.")
    kept(ec2, Reservations)[reservation_id] = dataclasses.replace(reservation, **changes)
    return exchange.reply(Return=True)


def _modify(exchange: Exchange, ec2: Any) -> Reply:
    given = exchange.members
    if unapplied := given.keys() - {"CapacityReservationId", "DryRun", "EndDate", "EndDateType", "InstanceCount"}:
        raise Refusal("NotImplemented", f"Modifying a reservation's {min(unapplied)} is not implemented.")
    if given.get("InstanceCount", 1) < 1:
        raise _invalid("InstanceCount must be at least 1.")
    count = {"count": given["InstanceCount"]} if "InstanceCount" in given else {}
    return _change(
        exchange, ec2, **count, **{"end": _end(exchange, given)} if given.keys() & {"EndDate", "EndDateType"} else {}
    )


def _offer(exchange: Exchange, ec2: Any) -> Reply:
    """One block in each zone, from the first 11:30 UTC in the range. Prices are not emulated."""
    given, offerings = _given(exchange), kept(ec2, _Offerings)
    _check_size(given)
    hours, count = given["CapacityDurationHours"], given.get("InstanceCount", 1)
    days, odd_hours = divmod(hours, 24)
    if odd_hours or not 1 <= days <= 182 or (days > 14 and days % 7):
        raise _invalid("A Capacity Block lasts whole days up to 14, or whole weeks up to 182 days.")
    if count > _MAX_BLOCK_INSTANCES:
        raise _invalid(f"A Capacity Block has at most {_MAX_BLOCK_INSTANCES} instances.")
    earliest = max(exchange.now, _time(given.get("StartDateRange")))
    start = ((earliest - _BLOCK_BOUNDARY) // _DAY + 1) * _DAY + _BLOCK_BOUNDARY
    end, shown = start + days * _DAY, []
    for zone in ec2.describe_availability_zones() if end <= _time(given.get("EndDateRange"), end) else ():
        block = Reservation(given["InstanceType"], zone.name, count, start, end, True)
        offering_id = f"cbo-0{hashlib.sha256(repr(block).encode()).hexdigest():.16}"
        offerings[offering_id] = block
        shown.append(
            {"CapacityBlockOfferingId": offering_id, "InstanceType": block.instance_type, "AvailabilityZone": zone.name}
            | {"InstanceCount": count, "StartDate": _date(start), "EndDate": _date(end), "Tenancy": "default"}
            | {"CapacityBlockDurationHours": hours, "UpfrontFee": "0.00", "CurrencyCode": "USD"}
        )
    while len(offerings) > _MAX_OFFERINGS:
        del offerings[next(iter(offerings))]
    return exchange.reply(**paged("CapacityBlockOfferings", shown, given))


def _purchase(exchange: Exchange, ec2: Any) -> Reply:
    block = kept(ec2, _Offerings).get(offering_id := _given(exchange)["CapacityBlockOfferingId"])
    if not block or block.start < exchange.now:
        raise Refusal(
            "InvalidCapacityBlockOfferingId.NotFound", f"The offering '{offering_id:.100}' is unknown or has passed."
        )
    return exchange.reply(CapacityReservation=_shown(exchange, ec2, _store(exchange, ec2, block)))


def _cancel(exchange: Exchange, ec2: Any) -> Reply:
    return _change(exchange, ec2, is_cancelled=True)


ACTIONS = {
    "CancelCapacityReservation": _cancel,
    "CreateCapacityReservation": _create,
    "DescribeCapacityBlockOfferings": _offer,
    "DescribeCapacityReservations": _describe,
    "ModifyCapacityReservation": _modify,
    "PurchaseCapacityBlock": _purchase,
}
