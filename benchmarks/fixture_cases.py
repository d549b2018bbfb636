"""The tests whose whole cost, set-up and teardown included, in_process.py measures."""

import boto3
import pytest
from moto import mock_aws

from tests.support import create_cluster

pytestmark = pytest.mark.parametrize("repeat", range(20))


@pytest.mark.pcs(strict=False)
def test_fixture(pcs_client, repeat):
    assert create_cluster(pcs_client)


@mock_aws
def test_mock_aws(repeat):
    assert boto3.client("ecs", "us-east-1").create_cluster(clusterName="demo")


def test_prerequisites(pcs_client, pcs_prerequisites, repeat):
    assert create_cluster(pcs_client, ids=pcs_prerequisites)


@mock_aws
def test_mock_aws_with_a_subnet(repeat):
    ec2 = boto3.client("ec2", "us-east-1")
    assert ec2.create_subnet(VpcId=ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"], CidrBlock="10.0.0.0/24")
