"""sacctmgr: shows and changes the accounting database's accounts, users, QOS, wckeys and licenses."""

from collections.abc import Callable
from typing import NamedTuple

from pcs_emulator.slurm.cli import columns
from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.keywords import Keywords, spelled
from pcs_emulator.slurm.cli.options import OptionTable, flag, lacking
from pcs_emulator.slurm.cli.sacctmgr import adding, modifying, removing, resources, showing
from pcs_emulator.slurm.cli.sacctmgr.request import ManagerRequest
from pcs_emulator.slurm.model.errors import SlurmError

_OPTIONS = OptionTable(
    [
        *columns.LAYOUT_OPTIONS,
        flag("associations", "s"),
        flag("immediate", "i"),
        flag("quiet", "Q"),  # Slurm's log says nothing here that it would hold back.
        flag("readonly", "r"),
        *lacking("autocomplete help/h json oneliner/o verbose/v yaml"),
    ]
)
_ENTITIES = (
    *("Accounts/2 Acct", "Associations/2", "Clusters/2", "Configuration/3", "Coordinators/2", "Events/1"),
    *("Federation/1", "Instances/1", "Jobs/1", "Problems/1", "QOS/1", "RunAwayJobs/2 OrphanJobs/1 LostJobs/1"),
    *("Resource/4 Resources", "Reservations/4 Resv", "Stats/1", "Transactions/3 Txn", "TRES/2", "Users/1", "WCKeys/1"),
)


class _Verb(NamedTuple):
    name: str  # As Slurm's messages have it.
    handlers: dict[str, Callable[[ManagerRequest], None]]  # By entity.
    lacking: str  # The other entities that it takes in Slurm.
    advice: str


_ADD = _Verb(
    "add",
    {"Accounts": adding.accounts, "QOS": adding.qos, "Resource": resources.add, "Users": adding.users},
    "Clusters Coordinators Federation",
    '"Account", "Cluster", "Coordinator", "Federation", "QOS", "Resource", or "User"',
)
_DELETE = _Verb(
    "delete",
    {"Accounts": removing.accounts, "QOS": removing.qos, "Resource": resources.remove, "Users": removing.users},
    "Clusters Coordinators Federation",
    _ADD.advice,
)
_LIST = _Verb(
    "list",
    {
        "Accounts": showing.accounts,
        "Associations": showing.associations,
        "Clusters": showing.clusters,
        "QOS": showing.qos,
        "Resource": resources.show,
        "TRES": showing.trackable_resources,
        "Users": showing.users,
        "WCKeys": showing.wckeys,
    },
    "Configuration Events Federation Instances Problems Reservations RunAwayJobs Stats Transactions",
    '"Account", "Association", "Cluster", "Configuration",\n'
    '"Event", "Federation", "Problem", "QOS", "Resource", "Reservation",\n'
    '"RunAwayJobs", "Stats", "Transaction", "TRES", "User", or "WCKey"',
)
_MODIFY = _Verb(
    "modify",
    {"Accounts": modifying.accounts, "QOS": modifying.qos, "Resource": resources.modify, "Users": modifying.users},
    "Clusters Federation Jobs",
    '"Account", "Cluster", "Federation", "Job", "QOS", "Resource", or "User"',
)
_VERBS = Keywords(
    {"add/3 create/3": _ADD, "delete/3 remove/3": _DELETE, "list/3 show/3": _LIST, "modify/1 update/1": _MODIFY},
    lacking="archive/3 clear/3 dump/3 help/2 load/2 ping/4 reconfigure/4 rollup/2 shutdown/4",
    kind="command",
)


def run(invocation: Invocation) -> None:
    line = _OPTIONS.read(invocation)
    if not invocation.config.has_accounting:
        invocation.print_error("You are not running a supported accounting_storage plugin")
        invocation.print_error("Only 'accounting_storage/slurmdbd' is supported.")
        invocation.quit(1)
    if not line.operands:
        invocation.refuse_lacking("sacctmgr's prompt")
    word = line.operands[0]
    if spelled(word, ["version/4"]):
        invocation.print(f"slurm {invocation.config.release.full_name}")
    elif verb := _VERBS.find(invocation, word):
        _carry_out(ManagerRequest(invocation, line), verb)
    else:
        invocation.print_error(f"invalid keyword: {word}")
        invocation.quit(1)


def _carry_out(request: ManagerRequest, verb: _Verb) -> None:
    if verb is not _LIST and request.line.has("readonly"):
        request.refuse("Can't run this command in readonly mode.")
    entity = spelled("".join(request.line.operands[1:2]), _ENTITIES) or ""
    if entity in verb.lacking.split():
        request.invocation.refuse_lacking(f"the command {verb.name} {entity.lower()}")
    if entity not in verb.handlers:
        request.refuse(f"No valid entity in {verb.name} command", f"Input line must include {verb.advice}")
    verb.handlers[entity](request)


def report(invocation: Invocation, error: SlurmError) -> None:
    invocation.stdout.clear()
    invocation.print_error(f" Error with request: {error.description or error.code.text}")
