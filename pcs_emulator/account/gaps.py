"""Small things that moto lacks in the other services that PCS stacks use."""

import hashlib
import json
from typing import Any

from pcs_emulator.account import backends
from pcs_emulator.account.visit import Visit
from pcs_emulator.service.records import Cluster
from pcs_emulator.wire import Refusal, Reply, json_reply, request_id, xml_reply

_LOG_TYPES = ("PCS_JOBCOMP_LOGS", "PCS_SCALING_LOGS", "PCS_SCHEDULER_AUDIT_LOGS", "PCS_SCHEDULER_LOGS")


def logs(visit: Visit) -> Reply:
    """Log delivery from a cluster."""
    if visit.action != "PutDeliverySource" or b":pcs:" not in visit.request.body:
        return visit.proceed()
    from moto.logs.models import DeliverySource

    given = json.loads(visit.request.body)
    name, arn, log_type = given["name"], given["resourceArn"], given["logType"]
    if log_type not in _LOG_TYPES:
        raise Refusal("ValidationException", f"The logType of a PCS cluster must be one of {', '.join(_LOG_TYPES)}.")
    if not isinstance(visit.region.by_arn(arn), Cluster):
        raise Refusal("ResourceNotFoundException", f"There is no PCS cluster {arn}.")
    sources = backends.backend("logs", visit.scope).delivery_sources
    if name in sources and arn not in sources[name].resource_arns:
        raise Refusal("ConflictException", f"The delivery source {name} belongs to another resource.")
    tags = given.get("tags") or (sources[name].tags if name in sources else None)
    sources[name] = DeliverySource(visit.scope.account, visit.scope.region, name, arn, log_type, tags)
    return json_reply({"deliverySource": sources[name].to_dict()})


def ssm(visit: Visit) -> Reply:
    """Public image parameters, and cluster secrets read through Parameter Store."""
    from pcs_emulator.account import images, secretsmanager

    if b"service" in visit.request.body:
        images.publish_parameters(visit.scope)
    secretsmanager.update(visit)
    return visit.proceed()


def s3(visit: Visit) -> Reply:
    """moto denies whatever a bucket policy's condition is about, such as all of the CDK's uploads."""
    from moto.iam.access_control import IAMPolicyStatement, PermissionResult

    motos_own = IAMPolicyStatement.is_action_permitted

    def is_action_permitted(statement: Any, *arguments: Any, **options: Any) -> Any:
        is_conditional = "Condition" in statement._statement
        return PermissionResult.NEUTRAL if is_conditional else motos_own(statement, *arguments, **options)

    with backends.overriding(IAMPolicyStatement, is_action_permitted=is_action_permitted):
        return visit.proceed()


def sts(visit: Visit) -> Reply:
    """A node's identity."""
    caller = visit.caller
    if visit.action != "GetCallerIdentity" or not (caller.instance_id and caller.identity_arn):
        return visit.proceed()
    identity = {"Arn": caller.arn, "UserId": f"AROAPCSNODE:{caller.instance_id}", "Account": caller.scope.account}
    result = {"GetCallerIdentityResult": identity, "ResponseMetadata": {"RequestId": request_id()}}
    return xml_reply({"GetCallerIdentityResponse": result})


def fsx(visit: Visit) -> Reply:
    """The members of a file system that mount scripts and waiters read."""
    reply = visit.proceed()
    if reply.status != 200 or visit.action not in ("CreateFileSystem", "DescribeFileSystems"):
        return reply
    members = json.loads(reply.body)
    for system in members.get("FileSystems", [members.get("FileSystem")]):
        _complete_file_system(system, visit)
    return json_reply(members)


def _complete_file_system(system: dict[str, Any], visit: Visit) -> None:
    digest = hashlib.sha256(system["FileSystemId"].encode()).hexdigest()
    system.update(Lifecycle="AVAILABLE", OwnerId=visit.scope.account)
    if subnet := visit.state.account.subnet(visit.scope, (system.get("SubnetIds") or [""])[0]):
        system["VpcId"] = subnet.vpc_id
    if system["FileSystemType"] == "LUSTRE":
        system.setdefault("LustreConfiguration", {})["MountName"] = digest[:8]
    if system["FileSystemType"] == "OPENZFS":
        system.setdefault("OpenZFSConfiguration", {})["RootVolumeId"] = f"fsvol-0{digest[:16]}"
