"""What templates look up in the account: files, zones, SSM parameters, secrets and what parameters name."""

import json
import re
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import jmespath

from pcs_emulator.cloudformation.account_client import AccountClient, acting_as
from pcs_emulator.cloudformation.errors import ResourceError, ValidationError
from pcs_emulator.cloudformation.language.decode import file_text, text
from pcs_emulator.cloudformation.language.parameters import TypedValue
from pcs_emulator.kernel.trust import Lack, refuse_or_trust

_BUCKET_HOST = re.compile(r"(.+)\.s3(?:[.-][a-z0-9-]+){0,3}\.amazonaws\.com(?:\.cn)?|(.+?)(?:\.s3)?\.localhost")
_NAME_AND_VERSION = re.compile(r"[a-zA-Z0-9_./-]+(:[0-9]+)?")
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
_READS = {
    "AWS::Route53::HostedZone::Id": ("GetHostedZone", "Id"),
    "AWS::SSM::Parameter::Name": ("GetParameter", "Name"),
}
_FOR_ZONES = ("ec2:DescribeAccountAttributes", "ec2:DescribeAvailabilityZones", "ec2:DescribeSubnets")
_IMAGE = "AWS::EC2::Image::Id"
_NOUNS = {
    _IMAGE: "image",
    "AWS::EC2::AvailabilityZone::Name": "zone",
    "AWS::EC2::Instance::Id": "instance",
    "AWS::EC2::KeyPair::KeyName": "key pair",
    "AWS::EC2::SecurityGroup::GroupName": "security group's name",
    "AWS::EC2::SecurityGroup::Id": "security group",
    "AWS::EC2::Subnet::Id": "subnet",
    "AWS::EC2::Volume::Id": "volume",
    "AWS::EC2::VPC::Id": "VPC",
    "AWS::Route53::HostedZone::Id": "hosted zone",
    "AWS::SSM::Parameter::Name": "SSM parameter",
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
        self._client.rely_on(["s3:GetObjectVersion" if version else "s3:GetObject"], "templates in S3")
        content = self._account.s3_object(self._client.scope, bucket, key, version)
        if content is None:
            raise ValidationError(
                f"S3 error: the emulated S3 has no key {key:.1024} in a bucket {bucket:.100}, and nothing is fetched "
                f"from the network. Upload it or use --bucket. The URL was {url:.1024}"
            )
        return file_text(content, url)

    def zones(self, region: str) -> list[str]:
        self._client.rely_on(_FOR_ZONES, "Fn::GetAZs")
        if region not in self._zones:
            filters = {"Filters": [{"Name": "zone-type", "Values": ["availability-zone"]}]}
            reply = self._client.call("ec2", "DescribeAvailabilityZones", filters, region)
            self._zones[region] = sorted(zone["ZoneName"] for zone in reply["AvailabilityZones"])
        return self._zones[region]

    def _read_as_on_aws(self, service: str, operation: str, members: dict[str, Any]) -> dict[str, Any]:
        with acting_as(self._client.caller._replace(reads_as_on_aws=True)):
            return self._client.call(service, operation, members)

    def _parameter(self, name: str, if_other_kind: str, is_secure: bool = False) -> str:
        found = self._read_as_on_aws("ssm", "GetParameters", {"Names": [name], "WithDecryption": True})["Parameters"]
        if not found:
            raise ResourceError(f"Unable to fetch parameters [{name}] from parameter store for this account.")
        parameter = found[0]
        if (parameter["Type"] == "SecureString") != is_secure:
            raise ResourceError(if_other_kind)
        return str(parameter["Value"])

    def ssm_parameter(self, name: str) -> str:
        if_secure = f"Parameters [{name}] referenced by template have types not supported by CloudFormation."
        return self._parameter(name, if_secure)

    def dynamic_reference(self, service: str, key: str) -> str:
        if service == "secretsmanager":
            return self._secret(key)
        if not _NAME_AND_VERSION.fullmatch(key):
            raise ResourceError(f"A reference to SSM takes a name and perhaps a version's number, not {key:.200}.")
        if service == "ssm":
            return self._parameter(key, f"Non-secure ssm prefix was used for secure parameter {key}")
        return self._parameter(key, f"The prefix ssm-secure needs a SecureString, and {key} is none.", is_secure=True)

    def _secret(self, key: str) -> str:
        parts = key.split(":")
        id_length = 7 if key.startswith("arn:") else 1
        secret_id = ":".join(parts[:id_length])
        kind, json_key, stage, version, *_ = parts[id_length:] + [""] * 4  # All that follows the id is optional.
        if kind not in ("", "SecretString") or (stage and version):
            raise ResourceError(
                f"The reference to {secret_id:.200} may name only SecretString, and a stage or a version."
            )
        members = {"SecretId": secret_id, "VersionStage": stage or None, "VersionId": version or None}
        secret = self._read_as_on_aws("secretsmanager", "GetSecretValue", members).get("SecretString", "")
        try:
            return text(json.loads(secret)[json_key]) if json_key else str(secret)
        except (ValueError, KeyError, TypeError):
            raise ResourceError(f"Could not find a value associated with JSONKey {json_key} in {secret_id}.") from None

    def check_exist(self, typed: list[TypedValue]) -> None:
        shown = [item for item in typed if not item.is_hidden]
        beside = {_NOUNS[item.kind]: item.value for item in reversed(shown)}
        for item in typed:
            if not self._has(item):
                value = "****" if item.is_hidden else item.value
                problem = f"parameter value {value} for parameter name {item.parameter} does not exist"
                lack = Lack(self._client.scope, _NOUNS[item.kind], value, beside)
                refuse_or_trust(self._client, lack, ValidationError(f"Parameter validation failed: {problem}"))

    def _has(self, item: TypedValue) -> bool:
        service = item.kind.split("::")[1].lower()
        operation = {_IMAGE: ("DescribeImages",), **_LISTINGS, **_READS}[item.kind][0]
        self._client.rely_on([f"{service}:{operation}"], "typed parameters")
        if not (self._client.settings.strict or self._account.is_in_use(service, self._client.scope)):
            return False  # Which spares the import of moto.
        if item.kind == _IMAGE:
            return bool(self._account.find_image(self._client.scope, item.value))
        if item.kind in _LISTINGS:
            return item.value in self.describe(item.kind, None)
        try:
            self._client.call(service, operation, {_READS[item.kind][1]: item.value})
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
