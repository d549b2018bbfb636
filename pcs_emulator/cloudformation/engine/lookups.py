"""What templates look up in the account: zones, SSM parameters, secrets and the resources that parameters name."""

import json
from typing import Any

import jmespath

from pcs_emulator.cloudformation.account_client import AccountClient
from pcs_emulator.cloudformation.errors import ResourceError, ValidationError
from pcs_emulator.cloudformation.language.decode import text

# By parameter type: the EC2 call, the path to its items, and the member that a parameter's value is.
_LISTINGS = {
    "AWS::EC2::AvailabilityZone::Name": ("DescribeAvailabilityZones", "AvailabilityZones", "ZoneName"),
    "AWS::EC2::Instance::Id": ("DescribeInstances", "Reservations[].Instances[]", "InstanceId"),
    "AWS::EC2::KeyPair::KeyName": ("DescribeKeyPairs", "KeyPairs", "KeyName"),
    "AWS::EC2::SecurityGroup::GroupName": ("DescribeSecurityGroups", "SecurityGroups", "GroupName"),
    "AWS::EC2::SecurityGroup::Id": ("DescribeSecurityGroups", "SecurityGroups", "GroupId"),
    "AWS::EC2::Subnet::Id": ("DescribeSubnets", "Subnets", "SubnetId"),
    "AWS::EC2::Volume::Id": ("DescribeVolumes", "Volumes", "VolumeId"),
    "AWS::EC2::VPC::Id": ("DescribeVpcs", "Vpcs", "VpcId"),
}


class Lookups:
    def __init__(self, client: AccountClient) -> None:
        self._client = client
        self._zones: dict[str, list[str]] = {}

    def zones(self, region: str) -> list[str]:
        if region not in self._zones:
            filters = {"Filters": [{"Name": "zone-type", "Values": ["availability-zone"]}]}
            reply = self._client.call("ec2", "DescribeAvailabilityZones", filters, region)
            self._zones[region] = sorted(zone["ZoneName"] for zone in reply["AvailabilityZones"])
        return self._zones[region]

    def _read_parameter(self, name: str) -> dict[str, str]:
        try:
            return dict(self._client.call("ssm", "GetParameter", {"Name": name, "WithDecryption": True})["Parameter"])
        except ResourceError:
            raise ResourceError(f"Unable to fetch parameters [{name}] from parameter store for this account.") from None

    def ssm_parameter(self, name: str) -> str:
        if (parameter := self._read_parameter(name))["Type"] == "SecureString":
            raise ResourceError(
                f"Parameters [{name}] referenced by template have types not supported by CloudFormation."
            )
        return parameter["Value"]

    def dynamic_reference(self, service: str, key: str) -> str:
        if service != "secretsmanager":
            parameter = self._read_parameter(key)
            if service == "ssm" and parameter["Type"] == "SecureString":
                raise ResourceError(f"Non-secure ssm prefix was used for secure parameter {key}")
            return parameter["Value"]
        parts = key.split(":")
        split = 7 if key.startswith("arn:") else 1
        secret_id, (_, json_key, stage, version, *_) = ":".join(parts[:split]), [*parts[split:], "", "", "", ""]
        members = {"SecretId": secret_id, "VersionStage": stage or None, "VersionId": version or None}
        secret = self._client.call("secretsmanager", "GetSecretValue", members).get("SecretString", "")
        try:
            return text(json.loads(secret)[json_key]) if json_key else str(secret)
        except (ValueError, KeyError, TypeError):
            raise ResourceError(f"Could not find a value associated with JSONKey {json_key} in {secret_id}.") from None

    def exists(self, parameter_type: str, value: str) -> bool:
        """As with the ids in a PCS request, only `strict` minds one that the account lacks."""
        if not self._client.settings.strict:
            return True
        if parameter_type == "AWS::EC2::Image::Id":
            return self._client.account.has_image(self._client.scope, value)
        return parameter_type not in _LISTINGS or value in self.describe(parameter_type, None)

    def role_exists(self, arn: str) -> bool:
        try:
            return not self._client.settings.strict or bool(
                self._client.call("iam", "GetRole", {"RoleName": arn.rpartition("/")[2]})
            )
        except ResourceError:
            return False

    def describe(self, parameter_type: str, attribute: str | None, ids: list[str] | None = None) -> list[str]:
        if parameter_type not in _LISTINGS:
            raise ValidationError(f"Template error: rules cannot look up {parameter_type:.100}.")
        operation, path, id_member = _LISTINGS[parameter_type]
        items = {item[id_member]: item for item in jmespath.search(path, self._client.call("ec2", operation, {}))}
        if unknown := [wanted for wanted in ids or () if wanted not in items]:
            raise ResourceError(f"The account has no {unknown[0]}.", "NotFound")
        return [_attribute(items[key], attribute or id_member) for key in (items if ids is None else ids)]


def _attribute(item: dict[str, Any], name: str) -> str:
    tags = {f"Tags.{tag['Key']}": tag["Value"] for tag in item.get("Tags", [])}
    return text((item | tags).get(name, ""))
