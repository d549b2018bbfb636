"""The default security group of a VPC, and the retention of a log group."""

from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_pascal

from pcs_emulator.cloudformation.account_client import AccountClient
from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.providers.common import unless_gone


class CdkProperties(BaseModel):
    model_config = ConfigDict(alias_generator=to_pascal)


class _DefaultGroupProperties(CdkProperties):
    default_security_group_id: str


class _RetentionProperties(CdkProperties):
    log_group_name: str
    log_group_region: str | None = None
    retention_in_days: int | None = None
    removal_policy: str = "retain"


def restrict_default_group(client: AccountClient, event: dict[str, Any]) -> dict[str, Any]:
    group = _DefaultGroupProperties.model_validate(event["ResourceProperties"]).default_security_group_id
    old = event.get("OldResourceProperties", {}).get("DefaultSecurityGroupId")
    if event["RequestType"] == "Delete":
        _change_default_rules(client, "Authorize", group)
    elif group != old:
        if old:
            _change_default_rules(client, "Authorize", old)
        _change_default_rules(client, "Revoke", group)
    return {}


def _change_default_rules(client: AccountClient, verb: str, group: str) -> None:
    peers = {"Ingress": {"UserIdGroupPairs": [{"GroupId": group}]}, "Egress": {"IpRanges": [{"CidrIp": "0.0.0.0/0"}]}}
    for direction, peer in peers.items():
        with unless_gone():
            permissions = [{"IpProtocol": "-1", **peer}]
            client.call("ec2", f"{verb}SecurityGroup{direction}", {"GroupId": group, "IpPermissions": permissions})


def retain_logs(client: AccountClient, event: dict[str, Any]) -> dict[str, Any]:
    given = _RetentionProperties.model_validate(event["ResourceProperties"])

    def call(operation: str, unless: str = "") -> None:
        members = {"logGroupName": given.log_group_name, "retentionInDays": given.retention_in_days}
        try:
            client.call("logs", operation, members, given.log_group_region)
        except ResourceError as error:
            if error.code != unless:
                raise

    if event["RequestType"] != "Delete":
        call("CreateLogGroup", unless="AlreadyExists")
        call("PutRetentionPolicy" if given.retention_in_days else "DeleteRetentionPolicy")
    elif given.removal_policy == "destroy":
        call("DeleteLogGroup", unless="NotFound")
    return {"PhysicalResourceId": given.log_group_name, "Data": {"LogGroupName": given.log_group_name}}
