"""GetCommandInvocation, ListCommands and ListCommandInvocations."""

import datetime
from collections.abc import Callable, Sequence
from typing import TypeVar

from pcs_emulator.account.exchange import Exchange, Members
from pcs_emulator.account.moto.objects import timestamp
from pcs_emulator.account.services.ssm import commands, replies
from pcs_emulator.account.services.ssm.dispatch import Dispatcher
from pcs_emulator.account.services.ssm.records import (
    CommandBook,
    InstanceInvocation,
    PluginResult,
    SentCommand,
    status_of,
)
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.paging import Page
from pcs_emulator.kernel.wire import Reply

T = TypeVar("T")
_Test = Callable[[SentCommand, str], bool]  # Of a command, and the outcome of it or of one of its invocations.

_DEFAULT_PAGE = 50
_STATUSES_OF_BOTH = (
    *("Pending", "InProgress", "Success", "Cancelled", "Cancelling", "Failed", "TimedOut"),
    *("AccessDenied", "DeliveryTimedOut", "ExecutionTimedOut"),
)
_STATUSES = {
    "ListCommands": (*_STATUSES_OF_BOTH, "Incomplete", "NoInstancesInTag", "LimitExceeded"),
    "ListCommandInvocations": (*_STATUSES_OF_BOTH, "Delayed", "Undeliverable", "InvalidPlatform", "Terminated"),
}


def get_invocation(exchange: Exchange) -> Reply:
    given = exchange.members
    command = _current_book(exchange).commands.get(given["CommandId"])
    invocation = command.invocations.get(given["InstanceId"]) if command else None
    if not (command and invocation):
        raise Refusal("InvocationDoesNotExist", f"No command {given['CommandId']} went to {given['InstanceId']}.")
    result = _named_result(invocation, given.get("PluginName"))
    return exchange.reply(**replies.of_result(exchange.scope, command, invocation, result))


def list_commands(exchange: Exchange) -> Reply:
    tests = _tests(exchange)
    found = [command for command in _chosen(exchange) if all(test(command, command.outcome) for test in tests)]
    page = _page(exchange, found, lambda command: command.position)
    shown = [replies.of_command(exchange.scope, command) for command in page.items]
    return exchange.reply(Commands=shown, NextToken=page.token)


def list_invocations(exchange: Exchange) -> Reply:
    given = exchange.members
    tests = _tests(exchange)
    found = []
    for command in _chosen(exchange):
        for instance_id in [given["InstanceId"]] if "InstanceId" in given else command.invocations:
            invocation = command.invocations[instance_id]
            if all(test(command, invocation.outcome) for test in tests):
                found.append((command, invocation))
    page = _page(exchange, found, lambda pair: pair[1].position)
    shown = [
        replies.of_invocation(exchange.scope, *pair, has_details=given.get("Details", False)) for pair in page.items
    ]
    return exchange.reply(CommandInvocations=shown, NextToken=page.token)


def _current_book(exchange: Exchange) -> CommandBook:
    dispatcher = Dispatcher(exchange)
    dispatcher.review()
    return dispatcher.book


def _named_result(invocation: InstanceInvocation, name: str | None) -> PluginResult:
    results = invocation.results
    if name is None and len(results) == 1:
        return results[0]
    for result in results:
        # A document whose content we lack may have a step of any name.
        if result.step.name == name or not result.step.folder:
            return result
    names = ", ".join(result.step.name for result in results)
    raise Refusal("InvalidPluginName", f"PluginName must be one of the document's steps: {names:.1000}.")


def _chosen(exchange: Exchange) -> list[SentCommand]:
    """By the request's ids, newest first."""
    given = exchange.members
    book = _current_book(exchange)
    found = [commands.find(book, given["CommandId"])] if "CommandId" in given else reversed(book.commands.values())
    return [command for command in found if "InstanceId" not in given or given["InstanceId"] in command.invocations]


def _page(exchange: Exchange, items: Sequence[T], position: Callable[[T], int]) -> Page[T]:
    size = exchange.members.get("MaxResults", _DEFAULT_PAGE)
    return exchange.page(items, exchange.members.get("NextToken"), size, "InvalidNextToken", position=position)


def _tests(exchange: Exchange) -> list[_Test]:
    return [_test(exchange.action, wanted) for wanted in exchange.members.get("Filters", [])]


def _test(action: str, wanted: Members) -> _Test:
    key = wanted["key"]
    value = wanted["value"]
    if key == "DocumentName":
        return lambda command, _: command.document_name == value
    if key == "Status":
        _check_choice(key, value, _STATUSES[action])
        return lambda _, outcome: value in (outcome, status_of(outcome))
    if key == "ExecutionStage":
        if action != "ListCommands":
            raise Refusal("InvalidFilterKey", "The filter ExecutionStage is only for ListCommands.")
        _check_choice(key, value, ("Executing", "Complete"))
        return lambda command, _: bool(command.unfinished_count) == (value == "Executing")
    time = _time(key, value)
    if key == "InvokedAfter":
        return lambda command, _: command.requested_at >= time
    return lambda command, _: command.requested_at < time


def _check_choice(key: str, value: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise Refusal("ValidationException", f"The filter {key} takes one of {', '.join(choices)}, not {value!r}.")


def _time(key: str, value: str) -> float:
    try:
        return timestamp(datetime.datetime.fromisoformat(value))
    except ValueError:
        message = f"The filter {key} takes a time such as 2024-07-07T00:00:00Z, not {value!r}."
        raise Refusal("ValidationException", message) from None
