"""Listing instances in pages, and what PCS does when a user ends one of its own."""

import copy
from itertools import groupby
from typing import Any

from moto.core.responses import ActionResult
from moto.ec2.exceptions import EC2ClientError
from moto.ec2.responses.instances import InstanceResponse

from pcs_emulator.account.exchange import Exchange
from pcs_emulator.account.moto.patching import patches
from pcs_emulator.kernel.wire import Reply
from pcs_emulator.pcs.fleet import fleet

_REASONS = {"TerminateInstances": "EXTERNALLY_TERMINATED", "StopInstances": "UNHEALTHY_NODE"}
_LARGEST_PAGE = 1000


def _end(exchange: Exchange, ec2: Any) -> Reply:
    reply = exchange.proceed()
    for instance_id in exchange.members["InstanceIds"] if reply.status == 200 else ():
        if instance := exchange.state.instances.get(instance_id):
            fleet.lose(exchange.state, instance.node, _REASONS[exchange.action])
    return reply


@patches(InstanceResponse)
def describe_instances(original: Any, response: Any) -> Any:
    """moto counts reservations, of which a group has one, and stops at 100 even if no page was asked for."""
    if response._get_param("InstanceIds"):
        return original(response)
    response.error_on_dryrun()
    reservations = response.ec2_backend.describe_instances(filters=response._filters_from_querystring())
    found = [(reservation, instance) for reservation in reservations for instance in reservation.instances]
    size, token, start = response._get_param("MaxResults"), response._get_param("NextToken"), 0
    if token:
        # By its place among all instances, since the one that a token names may no longer match the filters.
        places = {instance.id: place for place, instance in enumerate(response.ec2_backend.all_instances())}
        if token not in places:
            raise EC2ClientError("InvalidPaginationToken", f"The token {token:.100} is not valid.")
        start = sum(places[instance.id] < places[token] for _, instance in found)
    end = start + min(int(size), _LARGEST_PAGE) if size else len(found)
    page = []
    for reservation, pairs in groupby(found[start:end], key=lambda pair: pair[0]):
        page.append(copy.copy(reservation))
        page[-1].instances = [instance for _, instance in pairs]
    return ActionResult({"Reservations": page, "NextToken": found[end][1].id if end < len(found) else None})


ACTIONS = dict.fromkeys(_REASONS, _end)
