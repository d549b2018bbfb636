"""What fixture_cases.py is compared with. It runs in a process that has loaded nothing of the emulator's."""

import boto3
import pytest
from moto import mock_aws


@pytest.mark.parametrize("repeat", range(9))
@mock_aws
def test_mock_aws(repeat):
    ec2 = boto3.client("ec2", "us-east-1")
    assert ec2.create_subnet(VpcId=ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"], CidrBlock="10.0.0.0/24")
