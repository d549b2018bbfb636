"""What a call needs besides its own action: to tag what it makes, and to take a cluster's logs."""

from collections.abc import Iterator

from pcs_emulator.account.exchange import Exchange
from pcs_emulator.account.launch_data import launch_data
from pcs_emulator.kernel.arn import Arn
from pcs_emulator.policy.needs import Need, condition_keys, on_pcs

# By a creation's action, what it needs if it has tags.
_TAGGING = {
    **{f"iam:Create{kind}": f"iam:Tag{kind}" for kind in ("InstanceProfile", "Policy", "Role", "User")},
    **{f"elasticfilesystem:Create{kind}": "elasticfilesystem:TagResource" for kind in ("AccessPoint", "FileSystem")},
    "dynamodb:CreateTable": "dynamodb:TagResource",
    "events:PutRule": "events:TagResource",
    "fsx:CreateFileSystem": "fsx:TagResource",
    "kms:CreateKey": "kms:TagResource",
    "lambda:CreateFunction": "lambda:TagResource",
    "secretsmanager:CreateSecret": "secretsmanager:TagResource",
    "sns:CreateTopic": "sns:TagResource",
    "sqs:CreateQueue": "sqs:TagQueue",
    "ssm:CreateDocument": "ssm:AddTagsToResource",
    "ssm:PutParameter": "ssm:AddTagsToResource",
}


def of(exchange: Exchange, action: str) -> Iterator[Need]:
    if exchange.service == "ec2" and _tags_in_ec2(exchange):
        yield Need("ec2:CreateTags")
    if action in _TAGGING and any(map(exchange.readable_members.get, ("Tags", "tags"))):
        yield Need(_TAGGING[action])
    if action == "logs:PutDeliverySource":
        yield from _to_deliver_logs(exchange)


def _tags_in_ec2(exchange: Exchange) -> bool:
    if exchange.action == "RunInstances":  # A launch template's tags count too.
        return any(entry.get("Tags") for entry in launch_data(exchange).get("TagSpecifications", ()))
    return any(f"{member}.1.Tag.1.Key" in exchange.form for member in ("TagSpecification", "TagSpecifications"))


def _to_deliver_logs(exchange: Exchange) -> Iterator[Need]:
    text = exchange.readable_members.get("resourceArn", "")
    arn = Arn.parse(text)
    if arn.service != "pcs":
        return
    cluster = exchange.region.by_arn(text)
    tags = condition_keys("aws:resourcetag", cluster.tags if cluster else {})
    need = on_pcs("pcs:AllowVendedLogDeliveryForResource", text, exchange.scope, tags)
    # The guide's own sample policy leaves the account out. PCS is not the one who is called, so its keys are unknown.
    without_account = f"arn:{arn.partition}:pcs:{arn.region}::{arn.resource}"
    yield need._replace(other_spelling=without_account, known_keys=("aws:resourcetag/*",))
