"""SSM's commands on nodes, which get the answers that a test has set, and the nodes as managed instances."""

import logging

from pcs_emulator.account.corrections.ec2_listing import paged
from pcs_emulator.account.exchange import Exchange, Members
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.log import log_line
from pcs_emulator.kernel.wire import Reply
from pcs_emulator.pcs.store.records import Instance

_FILTERS = {
    "InstanceIds": "InstanceId",
    "PingStatus": "PingStatus",
    "PlatformTypes": "PlatformType",
    "ResourceType": "ResourceType",
}


def _send(exchange: Exchange) -> Reply:
    if (reply := exchange.proceed()).status != 200:
        return reply
    command, text = (
        exchange.backend("ssm")._commands[-1],
        "\n".join(exchange.members.get("Parameters", {}).get("commands", [])),
    )
    on_nodes = [each for each in command.invocations if each["InstanceId"] in exchange.state.instances]
    answer = exchange.answers.for_command(text)
    if on_nodes and not answer:
        log_line(logging.WARNING, "No answer_command matches this command, so it succeeds with no output:", text)
    elif on_nodes and answer:
        command.status = command.status_details = "Failed" if answer.exit_code else "Success"
        command.error_count = len(on_nodes) if answer.exit_code else 0
        for invocation in on_nodes:
            invocation.update(Status=command.status, StatusDetails=command.status, ResponseCode=answer.exit_code)
            invocation.update(StandardOutputContent=answer.stdout[:24_000], StandardErrorContent=answer.stderr[:8000])
    return reply


def _list_invocations(exchange: Exchange) -> Reply:
    given, shown = exchange.members, []
    for invocation in (each for command in exchange.backend("ssm")._commands for each in command.invocations):
        if all(given.get(name, invocation[name]) == invocation[name] for name in ("CommandId", "InstanceId")):
            plugin = invocation | {
                "Name": invocation["PluginName"],
                "Output": invocation["StandardOutputContent"][:2500],
            }
            shown.append(invocation | {"CommandPlugins": [plugin] if given.get("Details") else []})
    return exchange.reply(**paged("CommandInvocations", shown, given))


def _information(exchange: Exchange, instance: Instance) -> Members:
    group = instance.group
    tags = instance.launch.tags | {"aws:pcs:cluster-id": group.cluster.id, "aws:pcs:compute-node-group-id": group.id}
    return {f"tag:{key}": value for key, value in tags.items()} | {
        "InstanceId": instance.id,
        "PingStatus": "Online",
        "LastPingDateTime": exchange.now,
        "PlatformType": "Linux",
        "ResourceType": "EC2Instance",
        "IPAddress": instance.addresses[0],
        "ComputerName": f"ip-{instance.addresses[0].replace('.', '-')}",
    }


def _describe(exchange: Exchange) -> Reply:
    given, instances = exchange.members, exchange.state.instances.values()
    found = [
        _information(exchange, each)
        for each in instances
        if each.has_joined and each.group.cluster.region.scope == exchange.scope
    ]
    filters = [(each["Key"], each["Values"]) for each in given.get("Filters", [])]
    for name, values in filters + [
        (each["key"], each["valueSet"]) for each in given.get("InstanceInformationFilterList", [])
    ]:
        if name not in _FILTERS and not name.startswith("tag:"):
            raise Refusal("NotImplemented", f"Of the filters, only tags and {', '.join(_FILTERS)} are implemented.")
        found = [each for each in found if each.get(_FILTERS.get(name, name)) in values]
    return exchange.reply(**paged("InstanceInformationList", found, given))


ACTIONS = {"DescribeInstanceInformation": _describe, "ListCommandInvocations": _list_invocations, "SendCommand": _send}
