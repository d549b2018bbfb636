"""The service-linked roles of a PCS set-up, under AWS's names."""

from typing import Any, NamedTuple

from pcs_emulator.account.moto import aws_policies
from pcs_emulator.pcs.account import SERVICE_ROLE


class LinkedRole(NamedTuple):
    name: str
    policy: str


PCS = "pcs.amazonaws.com"
BY_SERVICE = {
    PCS: LinkedRole(SERVICE_ROLE, "AWSPCSServiceRolePolicy"),
    "ec2fleet.amazonaws.com": LinkedRole("AWSServiceRoleForEC2Fleet", "AWSEC2FleetServiceRolePolicy"),
    "elasticfilesystem.amazonaws.com": LinkedRole(
        "AWSServiceRoleForAmazonElasticFileSystem", "AmazonElasticFileSystemServiceRolePolicy"
    ),
    "fsx.amazonaws.com": LinkedRole("AWSServiceRoleForAmazonFSx", "AmazonFSxServiceRolePolicy"),
    "imagebuilder.amazonaws.com": LinkedRole("AWSServiceRoleForImageBuilder", "AWSServiceRoleForImageBuilder"),
    "spot.amazonaws.com": LinkedRole("AWSServiceRoleForEC2Spot", "AWSEC2SpotServiceRolePolicy"),
    "spotfleet.amazonaws.com": LinkedRole("AWSServiceRoleForEC2SpotFleet", "AWSEC2SpotFleetServiceRolePolicy"),
    "ssm.amazonaws.com": LinkedRole("AWSServiceRoleForAmazonSSM", "AmazonSSMServiceRolePolicy"),
}


def add(iam: Any, service: str, description: str = "") -> Any:
    linked = BY_SERVICE[service]
    path = f"/aws-service-role/{service}/"
    trust = aws_policies.trust_policy(service)
    role = iam.create_role(linked.name, trust, path, None, description, [], "3600", linked_service=service)
    iam.attach_role_policy(aws_policies.add(iam, linked.policy), linked.name)
    return role
