"""sacctmgr's output fields. Any entity can be shown with any of them, and is blank in those that it lacks."""

from operator import methodcaller

from pcs_emulator.slurm.cli import columns
from pcs_emulator.slurm.cli.columns import Column
from pcs_emulator.slurm.cli.keywords import name_of, spelled
from pcs_emulator.slurm.cli.sacctmgr.limits import LIMITS
from pcs_emulator.slurm.cli.sacctmgr.request import Clause, ManagerRequest

Cells = dict[str, object]  # A row, by the names of its fields.

# Each has a header and a width. An abbreviation stands for the first that it fits.
_FIELDS = {
    "Account/3 Acct": ("Account", 10),
    "AdminLevel/2": ("Admin", 9),
    "Allocated/5": ("Allocated", 9),
    "Allowed/5": ("Allowed", 8),
    "Cluster/2 Clusters": ("Cluster", 10),
    "ClusterNodes/8 NodeNames/5": ("Cluster Nodes", 20),
    "Comment/3": ("Comment", 20),
    "Coordinators/2": ("Coord Accounts", 20),
    "ControlHost/8": ("ControlHost", 15),
    "ControlPort/8": ("ControlPort", 12),
    "Count/3": ("Count", 6),
    "DefaultAccount/8": ("Def Acct", 10),
    "DefaultQOS/8": ("Def QOS", 9),
    "DefaultWCKey/8": ("Def WCKey", 10),
    "Description/3": ("Descr", 20),
    "Flags/2": ("Flags", 20),
    "ID/1": ("ID", 6),
    "LastConsumed/2": ("LastConsumed", 12),
    "Lineage/3": ("Lineage", -20),
    "Name/2": ("Name", 10),
    "Organization/1": ("Org", 20),
    "ParentID/7": ("ParentID", 8),
    "ParentName/7": ("ParentName", 10),
    "Partition/4": ("Partition", 10),
    "Preempt/7": ("Preempt", 10),
    "PreemptMode/8": ("PreemptMode", 11),
    "QOSLevel/3": ("QOS", 20),
    "RPC/1": ("RPC", 5),
    "Server/2": ("Server", 10),
    "ServerType/7": ("ServerType", 10),
    "Share/1 Shares FairShare/2": ("Share", 9),
    "TRES/2": ("TRES", 20),
    "Type/2": ("Type", 8),
    "User/1": ("User", 10),
    "WCKeys/2": ("WCKey", 10),
    **{limit.keyword: (limit.header, limit.width) for limit in LIMITS},
}
_BY_NAME = {name_of(keyword): shape for keyword, shape in _FIELDS.items()}
_LACKING = (
    *("Classification/3", "CPUCount/2", "Features/3", "Federation/3", "FedState/4", "LFT", "NodeCount/5"),
    *("PluginIDSelect/2", "QOSRawLevel/4", "RGT"),
)
_TREE_WIDTH = -20


def print_rows(request: ManagerRequest, where: Clause, default_layout: str, rows: list[Cells]) -> None:
    layout = ",".join(term.value for term in where.terms.get("Format", [])) or default_layout
    chosen = []
    for word, width in columns.read_format(request.invocation, layout):
        if not (name := spelled(word, _FIELDS)):
            if lacking := spelled(word, _LACKING):
                request.invocation.refuse_lacking(f"the field {lacking}")
            request.refuse(f"Unknown field '{word}'")
        header, own_width = _BY_NAME[name]
        if name == "Account" and "Tree" in where.switches:
            own_width = _TREE_WIDTH
        chosen.append(Column(header, width or own_width, methodcaller("get", name)))
    columns.print_rows(request.invocation, request.line, chosen, rows)
