"""What templates look up in the account: files, zones, SSM parameters, secrets and what parameters name."""

import json
import re
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import jmespath

from pcs_emulator.cloudformation.account_client import AccountClient
from pcs_emulator.cloudformation.errors import ResourceError, ValidationError
from pcs_emulator.cloudformation.language.decode import file_text, text

_BUCKET_HOST = re.compile(r"(.+)\.s3(?:[.-][a-z0-9-]+){0,3}\.amazonaws\.com(?:\.cn)?|(.+?)(?:\.s3)?\.localhost")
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
        self._account = client.account
        self._zones: dict[str, list[str]] = {}

    def read_url(self, url: str) -> str:
        """A file in the emulated S3, by any form of its URL."""
        try:
            parts = urlsplit(url)
        except ValueError:
            raise ValidationError(f"TemplateURL must be a supported URL, not {url:.1024}") from None
        host = parts.hostname or ""
        path = unquote(parts.path).removeprefix("/")
        if in_host := _BUCKET_HOST.fullmatch(host[:255]):
            path = f"{in_host[1] or in_host[2]}/{path}"
        elif parts.scheme == "s3":
            path = f"{host}/{path}"
        bucket, _, key = path.partition("/")
        version = parse_qs(parts.query).get("versionId", [None])[0]
        content = self._account.s3_object(self._client.scope, bucket, key, version)
        if content is None:
            raise ValidationError(
                f"S3 error: the emulated S3 has no key {key:.1024} in a bucket {bucket:.100}, and nothing is fetched "
                f"from the network. Upload it or use --bucket. The URL was {url:.1024}"
            )
        return file_text(content, url)

    def zones(self, region: str) -> list[str]:
        if region not in self._zones:
            filters = {"Filters": [{"Name": "zone-type", "Values": ["availability-zone"]}]}
            reply = self._client.call("ec2", "DescribeAvailabilityZones", filters, region)
            self._zones[region] = sorted(zone["ZoneName"] for zone in reply["AvailabilityZones"])
        return self._zones[region]

    def _parameter(self, name: str, if_secure: str | None = None) -> str:
        """With `if_secure`, a SecureString fails in those words."""
        try:
            parameter = self._client.call("ssm", "GetParameter", {"Name": name, "WithDecryption": True})["Parameter"]
        except ResourceError:
            raise ResourceError(f"Unable to fetch parameters [{name}] from parameter store for this account.") from None
        if if_secure and parameter["Type"] == "SecureString":
            raise ResourceError(if_secure)
        return str(parameter["Value"])

    def ssm_parameter(self, name: str) -> str:
        if_secure = f"Parameters [{name}] referenced by template have types not supported by CloudFormation."
        return self._parameter(name, if_secure)

    def dynamic_reference(self, service: str, key: str) -> str:
        if service == "ssm":
            return self._parameter(key, if_secure=f"Non-secure ssm prefix was used for secure parameter {key}")
        if service != "secretsmanager":
            return self._parameter(key)
        parts = key.split(":")
        id_length = 7 if key.startswith("arn:") else 1
        secret_id = ":".join(parts[:id_length])
        _, json_key, stage, version, *_ = parts[id_length:] + [""] * 4  # All that follows the id is optional.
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
            return self._account.has_image(self._client.scope, value)
        return parameter_type not in _LISTINGS or value in self.describe(parameter_type, None)

    def role_exists(self, arn: str) -> bool:
        try:
            if self._client.settings.strict:
                self._client.call("iam", "GetRole", {"RoleName": arn.rpartition("/")[2]})
        except ResourceError:
            return False
        return True

    def describe(self, parameter_type: str, attribute: str | None, ids: list[str] | None = None) -> list[str]:
        if parameter_type not in _LISTINGS:
            raise ValidationError(f"Template error: rules cannot look up {parameter_type:.100}.")
        operation, path, id_member = _LISTINGS[parameter_type]
        items = {item[id_member]: item for item in jmespath.search(path, self._client.call("ec2", operation, {}))}
        wanted = list(items) if ids is None else ids
        if unknown := [key for key in wanted if key not in items]:
            raise ResourceError(f"The account has no {unknown[0]}.", "NotFound")
        return [_attribute(items[key], attribute or id_member) for key in wanted]


def _attribute(item: dict[str, Any], name: str) -> str:
    tags = {f"Tags.{tag['Key']}": tag["Value"] for tag in item.get("Tags", [])}
    return text((item | tags).get(name, ""))
