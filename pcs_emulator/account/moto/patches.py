"""Every change that the emulator makes to moto, and the one place that installs them."""

import json
import re
import secrets
import threading
from fnmatch import fnmatchcase
from functools import cache, partial
from inspect import signature
from typing import Any, NamedTuple

from moto.core.base_backend import BackendDict, InstanceTrackerMeta

from pcs_emulator.account.moto import amis, deliveries, executions, isolation, loading, objects, reporting, targets
from pcs_emulator.account.moto.patching import Patch, is_intercepted, list_unchecked
from pcs_emulator.kernel.errors import Refusal


class _Descriptor(NamedTuple):
    target: type
    name: str
    descriptor: object

    def install(self) -> None:
        setattr(self.target, self.name, self.descriptor)


def _patch_on_use(original: Any, accounts: Any, account: str) -> Any:
    """Every way to a backend leads through here, also that of one service to another."""
    install(accounts.service_name)
    return isolation.regions_of(original, accounts, account)


def _describe_rules(original: Any, *arguments: Any, **options: Any) -> Any:
    """moto reads a rule's description from its address range alone, and crashes on one without ports."""
    bound = signature(original).bind(*arguments, **options)
    given = bound.arguments
    if str(given["ip_protocol"]) not in ("-1", "None") and None in (given["from_port"], given["to_port"]):
        if str(given["ip_protocol"]).lower() in ("tcp", "udp", "6", "17"):
            raise Refusal("InvalidParameterValue", "Must specify both from and to ports with TCP/UDP.")
        given.update(from_port="-1", to_port="-1")
    prefix_lists = given["prefix_list_ids"]
    descriptions = {listed["PrefixListId"]: listed.get("Description") for listed in prefix_lists}
    rules = list(original(*bound.args, **bound.kwargs))
    for rule in rules:
        if description := rule.source_group.get("Description") or descriptions.get(rule.prefix_list_id):
            rule.__class__ = _with_settable_description(rule.__class__)
            rule.description = description
    return iter(rules)


@cache
def _with_settable_description(rule_class: Any) -> type:
    return type("DescribedRule", (rule_class,), {"description": None})


def _look_tags_up(original: Any, ec2: Any, filters: dict[str, list[str]] | None = None) -> Any:
    """For speed alone, but needed: moto scans all tags for each resource, so listing nodes would be quadratic."""
    from moto.ec2.utils import EC2_PREFIX_TO_RESOURCE, get_prefix

    ids = filters["resource-id"] if filters and filters.keys() == {"resource-id"} else []
    if len(ids) != 1 or "*" in ids[0] or "?" in ids[0]:
        return original(ec2, filters)
    if not (tags := ec2.tags.get(ids[0])):
        return []
    resource = {"resource_id": ids[0], "resource_type": EC2_PREFIX_TO_RESOURCE.get(get_prefix(ids[0]), "")}
    return [{**resource, "key": key, "value": value} for key, value in tags.items()]


def _choose_id(member: str, original: Any) -> Any:
    return objects.chosen_ids.get({}).get(member) or original()


def _nobodys_address(original: Any) -> str:
    """moto's are AWS's real ones or this machine's, and a launcher would open SSH to them."""
    return objects.public_address(secrets.randbits(32))


def _allow_numbers(original: Any, statement: Any) -> None:
    """Unlike moto, IAM takes numbers in conditions."""
    original(json.loads(json.dumps(statement), parse_int=str, parse_float=str))


def _remember_deleted_key(original: Any, iam: Any, name: str) -> None:
    original(iam, name)
    objects.kept(iam, objects.DeletedKeys).add(name)


def _skip_selective(original: Any, statement: Any, action: str, *arguments: Any, **options: Any) -> Any:
    """moto minds neither whom a bucket policy is about nor its conditions, and would deny all of the CDK's uploads."""
    from moto.iam.access_control import PermissionResult

    given = statement._statement
    named = json.dumps(given.get("Principal", "*"))
    account = re.escape(objects.calling_account.get(""))
    is_about_some = "NotPrincipal" in given or not re.search(rf'"(\*|{account}|[^"]*:{account}:root)"', named)
    if not ("Condition" in given or is_about_some):
        return original(statement, action, *arguments, **options)
    if given.get("Effect") == "Deny" and not is_about_some and "aws:SecureTransport" not in json.dumps(given):
        list_unchecked("field", "Condition of a bucket's Deny", "It is not held against an administrator.")
    return PermissionResult.NEUTRAL


def _match_wildcards(original: Any, pattern: str, string: str) -> bool | None:
    """moto takes a policy's text for a regular expression, which may backtrack without end."""
    return fnmatchcase(string, str(pattern).replace("[", "[[]")) or None


_ACCOUNTS = "moto.core.base_backend:BackendDict"
_EC2 = "moto.ec2.models"
_STATEMENT = "moto.iam.access_control:IAMPolicyStatement"
_MESSAGE_COUNTS = [f"approximate_number_of_messages{kind}" for kind in ("", "_delayed", "_not_visible")]
_is_reporting = reporting.reported_time.get
# "core" is installed on each way into moto. The rest are by service, and wait until that service's backend is used.
PATCHES: dict[str, list[Patch | _Descriptor]] = {
    "core": [
        Patch(_ACCOUNTS, "__getitem__", _patch_on_use),
        *(Patch(_ACCOUNTS, name, partial(isolation.redirect, name)) for name in isolation.DICT_METHODS),
        _Descriptor(BackendDict, "_instances", isolation.ServicesInUse(BackendDict._instances)),
        _Descriptor(BackendDict, "bucket_accounts", isolation.index_across_accounts("bucket_accounts")),
        _Descriptor(BackendDict, "master_accounts", isolation.index_across_accounts("master_accounts")),
        _Descriptor(InstanceTrackerMeta, "instances_tracked", property(isolation.tracked, isolation.forget_tracked)),
        Patch("moto.core.botocore_stubber:BotocoreStubber", "__call__", lambda *_, **__: None, is_intercepted.get),
        Patch("moto.utilities.utils", "load_resource", loading.defer_offerings),
        Patch("moto.core.utils", "create_loader", loading.one_loader),
        Patch("moto.backends", "list_of_moto_modules", loading.own_packages),
        Patch("boto3.session:Session", "get_available_regions", loading.regions_in_partition),
        Patch("moto.core.base_backend:AccountSpecificBackend", "_generate_regions", loading.all_regions),
        Patch("requests", "request", deliveries.defer),
        Patch("requests.api", "request", deliveries.defer),
    ],
    "ec2": [
        Patch(f"{_EC2}:EC2Backend", "_iterate_security_rules", _describe_rules),
        Patch(f"{_EC2}:EC2Backend", "describe_tags", _look_tags_up),
        Patch(f"{_EC2}.amis:AmiBackend", "_load_amis", amis.defer_defaults),
        Patch(f"{_EC2}.subnets:Subnet", "_base_avail_ip_iterator", isolation.free_addresses),
        Patch(f"{_EC2}.elastic_ip_addresses", "random_ip", _nobodys_address),
        Patch(f"{_EC2}.elastic_network_interfaces", "random_public_ip", _nobodys_address),
        Patch(f"{_EC2}.launch_templates", "random_launch_template_id", partial(_choose_id, "launch_template_id")),
        Patch(f"{_EC2}.security_groups", "random_security_group_id", partial(_choose_id, "security_group_id")),
        Patch(f"{_EC2}.subnets", "random_subnet_id", partial(_choose_id, "subnet_id")),
        Patch(f"{_EC2}.vpcs", "random_vpc_id", partial(_choose_id, "vpc_id")),
    ],
    "events": [Patch("moto.events.models:Rule", "send_to_targets", targets.send)],
    "firehose": [Patch("moto.firehose.models", "utcnow", reporting.dated_now, _is_reporting)],
    "iam": [
        Patch("moto.iam.models:IAMBackend", "delete_access_key_by_name", _remember_deleted_key),
        Patch("moto.iam.policy_validation:BaseIAMPolicyValidator", "_validate_condition_syntax", _allow_numbers),
    ],
    "lambda": [Patch("moto.awslambda.models:LambdaFunction", "_invoke_lambda", deliveries.drop_invocation)],
    "logs": [Patch("moto.logs.models", "utcnow", reporting.dated_now, _is_reporting)],
    "s3": [
        Patch(_STATEMENT, "is_action_permitted", _skip_selective),
        Patch(_STATEMENT, "_match", _match_wildcards),
        Patch("moto.s3.models", "utcnow", reporting.dated_now, _is_reporting),
    ],
    "sns": [
        Patch("moto.sns.models", "iso_8601_datetime_with_milliseconds", reporting.dated_text, _is_reporting),
        Patch("moto.sns.models:Subscription", "publish", reporting.notify_subscriber, _is_reporting),
    ],
    "sqs": [
        Patch("moto.sqs.models:SQSBackend", "receive_message", reporting.without_counting),
        Patch("moto.sqs.models:SQSBackend", "send_message", reporting.without_counting),
        *(Patch("moto.sqs.models:Queue", name, lambda *_: 0, reporting.skips_counts.get) for name in _MESSAGE_COUNTS),
    ],
    "stepfunctions": [
        Patch("moto.stepfunctions.models:Execution", "get_execution_history", executions.history),
        Patch("moto.stepfunctions.models:StateMachine", "start_execution", executions.start),
    ],
}
_installed: set[str] = set()
_LOCK = threading.RLock()


def install(part: str) -> None:
    with _LOCK:
        if part not in _installed:
            for patch in PATCHES.get(part, ()):
                patch.install()
            _installed.add(part)
