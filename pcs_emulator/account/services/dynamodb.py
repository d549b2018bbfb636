"""A table's stream, which a stack switches off and on again to change it."""

from pcs_emulator.account.exchange import Actions, Exchange


def _update_table(exchange: Exchange) -> None:
    """moto refuses a stream to a table that has ever had one."""
    table = exchange.backend("dynamodb").tables.get(exchange.members["TableName"])
    is_wanted = exchange.members.get("StreamSpecification", {}).get("StreamEnabled")
    if table and is_wanted and not table.stream_specification.get("StreamEnabled"):
        table.latest_stream_label = None


ACTIONS: Actions = {"UpdateTable": _update_table}
