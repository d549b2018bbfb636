"""EC2 as PCS users need it: with public images, the resources of HPC, and refusing to delete what is in use."""

from pcs_emulator.account.ec2_facts import complete_default_group
from pcs_emulator.account.exchange import Actions, Exchange
from pcs_emulator.account.moto import amis
from pcs_emulator.account.services.ec2 import (
    fields,
    in_use,
    instances,
    launch_templates,
    launching,
    named,
    network,
    placement_groups,
    reservations,
    uses,
)

_ACTIONS_ON_IMAGES = frozenset(
    """CopyImage CopySnapshot CreateFleet CreateImage CreateVolume DeleteSnapshot DeregisterImage DescribeImageAttribute
    DescribeImages DescribeSnapshotAttribute DescribeSnapshots ModifyImageAttribute ModifySnapshotAttribute
    ModifySpotFleetRequest RegisterImage RequestSpotFleet RequestSpotInstances RunInstances""".split()  # noqa: SIM905
)


def _prepare(exchange: Exchange) -> None:
    ec2 = amis.ec2_backend(exchange.space, exchange.scope, _needs_default_images(exchange))
    fields.check(exchange)
    named.check(exchange)
    if "SecurityGroup" in exchange.action:
        for of_one_vpc in list(ec2.groups.values()):
            if default := next((group for group in of_one_vpc.values() if group.is_default), None):
                complete_default_group(ec2, default)


def _needs_default_images(exchange: Exchange) -> bool:
    if exchange.action in ("CreateTags", "DeleteTags"):
        return any(value.startswith(("ami-", "snap-")) for value in exchange.form.values())
    return exchange.action in _ACTIONS_ON_IMAGES


def _add_default_images(exchange: Exchange) -> None:
    amis.ec2_backend(exchange.space, exchange.scope, with_default_images=True)


ACTIONS: Actions = {
    "*": _prepare,
    **in_use.ACTIONS,
    **instances.ACTIONS,
    **launch_templates.ACTIONS,
    **launching.ACTIONS,
    **network.ACTIONS,
    **placement_groups.ACTIONS,
    **reservations.ACTIONS,
    **uses.ACTIONS,
}
OF_LAUNCHERS: Actions = {"*": _add_default_images}  # Other services that launch instances from moto's default images.
