"""Condition operators."""

import datetime
import ipaddress
import operator
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from pcs_emulator.policy.patterns import Context, arn_like, like, plain, resolved

Test = Callable[[str, str], bool]  # Of the policy's value and the request's.


def _time(text: str) -> float:
    if text.isdecimal() and len(text) != 4:
        return float(text)
    rest_of_date = {len("2026"): "-01-01", len("2026-12"): "-01"}.get(len(text), "")
    moment = datetime.datetime.fromisoformat(text + rest_of_date)
    return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()


def _comparing(convert: Callable[[str], Any], compare: Callable[[Any, Any], bool]) -> Test:
    return lambda wanted, given: compare(convert(given), convert(wanted))


_ORDERS = {
    "Equals": operator.eq,
    "LessThan": operator.lt,
    "LessThanEquals": operator.le,
    "GreaterThan": operator.gt,
    "GreaterThanEquals": operator.ge,
}
_TESTS: dict[str, Test] = {
    "StringEquals": _comparing(plain, operator.eq),
    "StringEqualsIgnoreCase": _comparing(lambda text: plain(text).lower(), operator.eq),
    "StringLike": like,
    "ArnEquals": arn_like,
    "ArnLike": arn_like,
    "BinaryEquals": operator.eq,
    "Bool": _comparing(str.lower, operator.eq),
    "IpAddress": lambda wanted, given: ipaddress.ip_address(given) in ipaddress.ip_network(wanted, strict=False),
    **{f"Numeric{name}": _comparing(Decimal, compare) for name, compare in _ORDERS.items()},
    **{f"Date{name}": _comparing(_time, compare) for name, compare in _ORDERS.items()},
}


def _passes(test: Test, wanted: str | None, given: str) -> bool:
    try:
        return wanted is not None and test(wanted, given)
    except (ValueError, ArithmeticError):
        return False


def holds(name: str, key: str, values: list[str], context: Context, has_variables: bool) -> bool:
    quantifier, _, base = name.rpartition(":")
    given = context.get(key)
    if base == "Null":
        return any((value.lower() == "true") == (not given) for value in values)
    test = _TESTS.get(base.removesuffix("IfExists").replace("Not", ""))
    if not test:
        return False
    is_negated = "Not" in base
    needs_all = quantifier == "ForAllValues" or (is_negated and not quantifier)
    if not given:
        return base.endswith("IfExists") or needs_all
    wanted = [resolved(value, context) if has_variables else value for value in values]
    results = [any(_passes(test, value, actual) for value in wanted) != is_negated for actual in given]
    return all(results) if needs_all else any(results)
