"""Listing instances in pages and their types by wildcard, and what PCS does when a user ends one of its own."""

import fnmatch
import sys
from functools import partial

from pcs_emulator.account.exchange import Actions, Exchange
from pcs_emulator.account.moto import instance_types
from pcs_emulator.account.services.ssm.dispatch import Dispatcher
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply
from pcs_emulator.pcs.fleet import fleet, shortages

_LARGEST_PAGE = 1000
_END_OF_LISTING = "</DescribeInstancesResponse>"


def _end(reason: str, exchange: Exchange) -> Reply:
    reply = exchange.proceed()
    if reply.status == 200:
        for instance_id in exchange.members["InstanceIds"]:
            if instance := exchange.state.instances.get(instance_id):
                fleet.lose(exchange.state, instance.node, reason)
        if exchange.space.existing("ssm", exchange.scope):
            Dispatcher(exchange).review()
    return reply


def _terminate(exchange: Exchange) -> Reply:
    reply = _end("EXTERNALLY_TERMINATED", exchange)
    shortages.retry_now(exchange.state)  # Their addresses are free.
    return reply


def _describe(exchange: Exchange) -> Reply | None:
    """moto counts reservations, of which a group has one, and stops at 100 even if no page was asked for."""
    given = exchange.members
    if given.get("InstanceIds") or given.get("DryRun"):
        return None
    if not (given.get("MaxResults") or given.get("NextToken")):
        return exchange.proceed(MaxResults=sys.maxsize)
    if not all("Name" in wanted for wanted in given.get("Filters", [])):
        raise Refusal("InvalidParameterValue", "Each filter needs a Name.")
    ec2 = exchange.backend("ec2")
    with exchange.calling_moto():
        filters = {wanted["Name"]: wanted.get("Values", []) for wanted in given.get("Filters", [])}
        found = [instance.id for matching in ec2.describe_instances(filters) for instance in matching.instances]
    # By its place among all instances, since the one that a token names may no longer match the filters.
    places = {instance.id: place for place, instance in enumerate(ec2.all_instances())}
    size = min(given.get("MaxResults", 0), _LARGEST_PAGE)
    page = exchange.page(found, given.get("NextToken"), size, name=str, position=places.get)
    only_these = [{"Name": "instance-id", "Values": page.items}]
    reply = exchange.proceed(Filters=only_these, MaxResults=sys.maxsize, NextToken=None)
    if reply.status != 200 or not page.token:
        return reply
    body = reply.body.decode().replace(_END_OF_LISTING, f"<nextToken>{page.token}</nextToken>{_END_OF_LISTING}")
    headers = [(name, value) for name, value in reply.headers if name.lower() != "content-length"]
    return Reply(200, headers, body.encode())


def _describe_offerings(exchange: Exchange) -> Reply:
    """moto knows no wildcards, so it gets the names that they stand for."""
    filters = exchange.members.get("Filters", [])
    for wanted in filters:
        if wanted.get("Name") == "instance-type":
            matches = (fnmatch.filter(instance_types.by_name(), pattern) for pattern in wanted.get("Values", []))
            wanted["Values"] = list(set().union(*matches))
    return exchange.proceed(Filters=filters)


ACTIONS: Actions = {
    "DescribeInstances": _describe,
    "DescribeInstanceTypeOfferings": _describe_offerings,
    "StopInstances": partial(_end, "UNHEALTHY_NODE"),
    "TerminateInstances": _terminate,
}
