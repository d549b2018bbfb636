"""References to the account. The contract suite has the other rules."""

import pytest

from tests.support import (
    create_all,
    create_group,
    refused,
    running_instances,
)


@pytest.mark.parametrize("region", ["us-east-1", "eu-west-2", "us-gov-west-1"])
def test_prerequisites_are_enough_and_can_be_made_twice(emulator, region):
    first, ids = emulator.prerequisites(region), emulator.prerequisites(region)
    create_all(emulator, emulator.client("pcs", region), ids=ids, least=1)
    (instance,) = running_instances(emulator.client("ec2", region))
    assert (instance["ImageId"], instance["VpcId"]) == (ids.ami_id, ids.vpc_id)
    assert first.vpc_id != ids.vpc_id


@pytest.mark.pcs(strict=False)
def test_what_exists_is_checked_in_full_without_strict(emulator, pcs):
    emulator.reset()
    one, other = emulator.prerequisites(), emulator.prerequisites()
    create_all(emulator, pcs, ids=one)
    assert one.vpc_id in refused("ValidationException", create_group, pcs, "abroad", ids=other)["message"]
    assert create_group(pcs, "trusted")["status"] == "CREATING"
