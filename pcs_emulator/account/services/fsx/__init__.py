"""FSx, with the waits, refusals and members that a cluster's storage meets."""

from pcs_emulator.account import model_limits
from pcs_emulator.account.exchange import Actions
from pcs_emulator.account.services.fsx import file_systems, repositories

ACTIONS: Actions = {
    "*": model_limits.checking("CreateFileSystem", *repositories.ACTIONS),
    **file_systems.ACTIONS,
    **repositories.ACTIONS,
}
