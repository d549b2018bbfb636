"""Which correction a call gets."""

from pcs_emulator.account.exchange import Actions, Exchange
from pcs_emulator.account.services import (
    cloudtrail,
    cloudwatch,
    dynamodb,
    ec2,
    efs,
    events,
    fsx,
    iam,
    logs,
    secretsmanager,
    sqs,
    ssm,
    sts,
    tagging,
)
from pcs_emulator.kernel.wire import Reply

_BY_SIGNING_NAME: dict[str, Actions] = {
    "autoscaling": ec2.OF_LAUNCHERS,
    "cloudtrail": cloudtrail.ACTIONS,
    "dynamodb": dynamodb.ACTIONS,
    "ec2": ec2.ACTIONS,
    "eks": ec2.OF_LAUNCHERS,
    "elasticfilesystem": efs.ACTIONS,
    "elasticmapreduce": ec2.OF_LAUNCHERS,
    "events": events.ACTIONS,
    "fsx": fsx.ACTIONS,
    "iam": iam.ACTIONS,
    "logs": logs.ACTIONS,
    "monitoring": cloudwatch.ACTIONS,
    "secretsmanager": secretsmanager.ACTIONS,
    "sqs": sqs.ACTIONS,
    "ssm": ssm.ACTIONS,
    "sts": sts.ACTIONS,
    "tagging": tagging.ACTIONS,
}


def serve(exchange: Exchange) -> Reply:
    actions = _BY_SIGNING_NAME.get(exchange.service, {})
    for name in ("*", exchange.action):
        reply = actions[name](exchange) if name in actions else None
        if reply:
            return reply
    return exchange.proceed()
