"""sshare -U: the shares of users' associations."""

from collections import Counter
from operator import itemgetter

from pcs_emulator.slurm.cli import clusters, columns, listing
from pcs_emulator.slurm.cli.columns import Column
from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.options import CommandLine, OptionTable, flag, lacking, valued
from pcs_emulator.slurm.model.accounts import Association, AssociationFilter
from pcs_emulator.slurm.model.errors import SlurmError
from pcs_emulator.slurm.model.references import admits

_OPTIONS = OptionTable(
    [
        *columns.LAYOUT_OPTIONS,
        valued("accounts", "A"),
        flag("all", "a"),
        valued("clusters", "M"),
        valued("cluster", same_as="clusters"),
        valued("format", "o"),
        flag("long", "l"),
        flag("partition", "m"),
        valued("users", "u"),
        flag("Users", "U"),
        *lacking("autocomplete help/h helpformat/e json verbose/v yaml"),
    ]
)
# An abbreviation stands for the first that it fits.
_WIDTHS = {
    "Account": -20,
    "Cluster": 10,
    "EffectvUsage": 13,
    "FairShare": 10,
    "GrpTRESMins": 30,
    "GrpTRESRaw": 30,
    "ID": 6,
    "LevelFS": 10,
    "NormShares": 11,
    "NormUsage": 11,
    "Partition": 12,
    "RawShares": 10,
    "RawUsage": 11,
    "TRESRunMins": 30,
    "User": 10,
}
_USAGE: dict[str, object] = {"EffectvUsage": "0.000000", "NormUsage": "0.000000", "RawUsage": 0}
_USAGE |= dict.fromkeys(["FairShare", "GrpTRESRaw", "LevelFS", "TRESRunMins"])
_BRIEF = "RawShares,NormShares,RawUsage,EffectvUsage,FairShare"
_LONG = "RawShares,NormShares,RawUsage,NormUsage,EffectvUsage,FairShare,LevelFS,GrpTRESMins,TRESRunMins"


def run(invocation: Invocation) -> None:
    line = _OPTIONS.read(invocation)
    if not line.has("Users"):
        invocation.refuse_lacking("sshare's tree of accounts, only its option -U")
    clusters.require(invocation, line.last("clusters"))
    chosen = [_column(invocation, name, width) for name, width in columns.read_format(invocation, _layout(line))]
    invocation.controller.ping()  # It is asked even if it has no database.
    rows = _rows(invocation, line) if invocation.config.has_accounting else []
    if line.has("clusters"):
        invocation.print(f"CLUSTER: {invocation.config.cluster_name}")
    columns.print_rows(invocation, line, chosen, rows)


def _layout(line: CommandLine) -> str:
    owner = "Account,User,Partition" if line.has("partition") else "Account,User"
    return ",".join(line.values("format")) or f"{owner},{_LONG if line.has('long') else _BRIEF}"


def _column(invocation: Invocation, start: str, width: int | None) -> Column:
    name = next((name for name in _WIDTHS if name.lower().startswith(start.lower())), None)
    if not name or not start:
        invocation.fail(f'Invalid field requested: "{start}"')
    if name in _USAGE:
        invocation.note_unchecked(name, "No usage is measured, so it is zero or empty.")
    return Column(name, width or _WIDTHS[name], itemgetter(name))


def _rows(invocation: Invocation, line: CommandLine) -> list[dict[str, object]]:
    every = [report.association for report in invocation.controller.database.associations(AssociationFilter())]
    shares_below: Counter[str] = Counter()
    for association in every:
        parent = association.key.account if association.key.user else association.parent_account
        shares_below[parent] += association.shares
    users = _users(invocation, line)
    accounts = frozenset(listing.listed(",".join(line.values("accounts")).lower()))
    return [
        _row(invocation, association, shares_below[association.key.account])
        for association in every
        if association.key.user and admits(users, association.key.user) and admits(accounts, association.key.account)
    ]


def _users(invocation: Invocation, line: CommandLine) -> frozenset[str]:
    named = listing.listed(",".join(line.values("users")))
    if line.has("all") or "-1" in named:
        return frozenset()
    find = invocation.controller.users.find
    return frozenset([user.name if (user := find(name)) else name for name in named] or [invocation.user.name])


def _row(invocation: Invocation, association: Association, siblings_shares: int) -> dict[str, object]:
    minutes = association.limits.get("GrpTRESMins")
    amounts = minutes if isinstance(minutes, dict) else {}
    return _USAGE | {
        "Account": association.key.account,
        "Cluster": invocation.config.cluster_name,
        "GrpTRESMins": ",".join(f"{name}={amount}" for name, amount in amounts.items()),
        "ID": association.id,
        "NormShares": f"{association.shares / (siblings_shares or 1):f}",
        "Partition": association.key.partition,
        "RawShares": association.shares,
        "User": association.key.user,
    }


def report(invocation: Invocation, error: SlurmError) -> None:
    invocation.print_error(f"Couldn't get shares from controller: {error.code.text}")
