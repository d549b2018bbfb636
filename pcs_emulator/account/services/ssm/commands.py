"""SSM's commands on nodes, which get the answers that a test has set, and the nodes as managed instances."""

import json
import re

from pcs_emulator.account.exchange import Exchange, Members
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply
from pcs_emulator.pcs.store.records import Instance

_FIRST_PROGRAM = re.compile(r"^[ \t]*([\w./-]+)(?![^\s;])", re.MULTILINE)
_FILTERS = {
    "InstanceIds": "InstanceId",
    "PingStatus": "PingStatus",
    "PlatformTypes": "PlatformType",
    "ResourceType": "ResourceType",
}


def send(exchange: Exchange) -> Reply:
    reply = exchange.proceed()
    if reply.status != 200:
        return reply
    command = exchange.backend("ssm").get_command_by_id(json.loads(reply.body)["Command"]["CommandId"])
    text = "\n".join(exchange.members.get("Parameters", {}).get("commands", []))
    nodes = exchange.state.instances
    on_nodes = [invocation for invocation in command.invocations if invocation["InstanceId"] in nodes]
    answer = exchange.shells.answer_for_whole(text)
    if not answer or len(on_nodes) < len(command.invocations):
        detail = "No SSM command runs. Where no answer_command applies, it succeeds with no output."
        program = _FIRST_PROGRAM.search(text)  # And no more of it, which may hold secrets.
        subject = f"SSM command that starts with {program[1]}" if program else command.document_name
        exchange.state.unchecked.add("script", subject, detail)
    if on_nodes and answer:
        command.status = "Failed" if answer.exit_code else "Success"
        command.status_details = command.status
        command.error_count = len(on_nodes) if answer.exit_code else 0
        for invocation in on_nodes:
            invocation.update(Status=command.status, StatusDetails=command.status, ResponseCode=answer.exit_code)
            invocation.update(StandardOutputContent=answer.stdout[:24_000], StandardErrorContent=answer.stderr[:8000])
    return reply


def list_invocations(exchange: Exchange) -> Reply:
    given = exchange.members
    shown = []
    for command in exchange.backend("ssm").list_commands(None, None):
        for invocation in command.invocations:
            if all(given[name] == invocation[name] for name in given.keys() & {"CommandId", "InstanceId"}):
                output = invocation["StandardOutputContent"][:2500]
                plugin = {**invocation, "Name": invocation["PluginName"], "Output": output}
                shown.append({**invocation, "CommandPlugins": [plugin] if given.get("Details") else []})
    return exchange.paged_reply("CommandInvocations", shown)


def _information(exchange: Exchange, instance: Instance) -> Members:
    group = instance.group
    tags = {**instance.launch.tags, "aws:pcs:cluster-id": group.cluster.id, "aws:pcs:compute-node-group-id": group.id}
    return {
        **{f"tag:{key}": value for key, value in tags.items()},
        "InstanceId": instance.id,
        "PingStatus": "Online",
        "LastPingDateTime": exchange.now,
        "PlatformType": "Linux",
        "ResourceType": "EC2Instance",
        "IPAddress": instance.addresses[0],
        "ComputerName": f"ip-{instance.addresses[0].replace('.', '-')}",
    }


def describe_instances(exchange: Exchange) -> Reply:
    given = exchange.members
    joined = [instance for instance in exchange.state.instances.values() if instance.has_joined]
    found = [_information(exchange, node) for node in joined if node.group.scope == exchange.scope]
    filters = [(wanted["Key"], wanted["Values"]) for wanted in given.get("Filters", [])]
    filters += [(wanted["key"], wanted["valueSet"]) for wanted in given.get("InstanceInformationFilterList", [])]
    for name, values in filters:
        if name not in _FILTERS and not name.startswith("tag:"):
            raise Refusal("NotImplemented", f"Of the filters, only tags and {', '.join(_FILTERS)} are implemented.")
        found = [information for information in found if information.get(_FILTERS.get(name, name)) in values]
    return exchange.paged_reply("InstanceInformationList", found)
