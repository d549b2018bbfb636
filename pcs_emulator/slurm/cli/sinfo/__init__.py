"""sinfo: partitions and their nodes."""

from pcs_emulator.slurm.cli import listing
from pcs_emulator.slurm.cli.formats import FormatColumn, print_table
from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.options import CommandLine, OptionTable, flag, lacking, valued
from pcs_emulator.slurm.cli.sinfo import rows
from pcs_emulator.slurm.cli.sinfo.fields import NODE_FIELDS, SORT_KEYS, Divides, NodesField
from pcs_emulator.slurm.cli.sinfo.rows import NodesRow
from pcs_emulator.slurm.model.errors import SlurmError

_OPTIONS = OptionTable(
    [
        valued("clusters", "M"),
        valued("cluster", same_as="clusters"),
        flag("dead", "d"),
        flag("exact", "e"),
        valued("format", "o"),
        valued("Format", "O"),
        flag("list-reasons", "R"),
        flag("long", "l"),
        flag("Node", "N"),
        valued("nodes", "n"),
        flag("noheader", "h"),
        valued("partition", "p"),
        flag("responding", "r"),
        valued("sort", "S"),
        valued("states", "t"),
        flag("summarize", "s"),
        # Nothing is hidden or converted, and there is no federation, so these change nothing.
        flag("all", "a"),
        flag("federation"),
        flag("future", "F"),
        flag("hide"),
        flag("local"),
        flag("noconvert"),
        *lacking("autocomplete helpformat helpFormat helpstate iterate/i json reservation/T verbose/v yaml"),
    ]
)
_VARIABLES = {"SINFO_PARTITION": "partition", "SINFO_SORT": "sort", "SLURM_CLUSTERS": "clusters"}
# By the option that chooses them: the usual format, and that of --long. The first option that is given wins.
_FORMATS = {
    "summarize": ("%{P}P %.5a %.10l %.16F %N",) * 2,
    "Node": ("%{N}N %.6D %.{P}P %6t", "%{N}N %.6D %.{P}P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E"),
    "list-reasons": ("%20E %9u %19H %N", "%20E %12U %19H %6t %N"),
}
_DEFAULT_FORMATS = ("%{P}P %.5a %.10l %.6D %.6t %N", "%{P}P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %.11i %N")
_NARROWEST_NAME = 9


def run(invocation: Invocation) -> None:
    line = listing.with_variables(invocation, _OPTIONS.read(invocation), _VARIABLES)
    nodes = rows.chosen_nodes(invocation, line)
    partitions = rows.chosen_partitions(invocation, line)
    found = [row for partition in partitions for row in rows.each_by_itself(invocation, partition, nodes)]
    columns = _columns(invocation, line, found)
    if not line.has("Node"):
        found = _merged(line, columns, found)
        if _names_partitions(columns) and not line.has("list-reasons"):
            shown = {row.partition.name for row in found}
            found += [NodesRow(invocation, partition) for partition in partitions if partition.name not in shown]
    keys = line.last("sort") or ("N" if line.has("Node") else "#P,-t")
    SORT_KEYS.sort(invocation, found, keys.replace("#P", "#"))
    listing.print_heading(invocation, line)
    print_table(invocation, columns, found, has_header=not line.has("noheader"))


def report(invocation: Invocation, error: SlurmError) -> None:
    invocation.print_error(f"slurm_load_partitions: {error.code.text}")


def _columns(invocation: Invocation, line: CommandLine, found: list[NodesRow]) -> list[FormatColumn]:
    if given := [(option, value) for option, value in line.given if option in ("format", "Format")]:
        option, layout = given[-1]
        read = NODE_FIELDS.by_letters if option == "format" else NODE_FIELDS.by_names
        return read(invocation, layout)
    implied = [layouts for option, layouts in _FORMATS.items() if line.has(option)]
    if not implied and "SINFO_FORMAT" in invocation.environment:
        return NODE_FIELDS.by_letters(invocation, invocation.environment["SINFO_FORMAT"])
    usual, long = implied[0] if implied else _DEFAULT_FORMATS
    layout = long if line.has("long") else usual
    return NODE_FIELDS.by_letters(invocation, layout.format_map(_name_widths(invocation, line, found)))


def _name_widths(invocation: Invocation, line: CommandLine, found: list[NodesRow]) -> dict[str, int]:
    """The formats of its own make room for the longest names."""
    default = invocation.config.default_partition
    partitions = [len(each.name) + (each.name == default) for each in rows.chosen_partitions(invocation, line)]
    nodes = [len(name) for row in found for name in row.members]
    return {"P": max([_NARROWEST_NAME, *partitions]), "N": max([_NARROWEST_NAME, *nodes])}


def _merged(line: CommandLine, columns: list[FormatColumn], found: list[NodesRow]) -> list[NodesRow]:
    kinds = {Divides.BY_NODE}
    if not line.has("list-reasons"):
        kinds.add(Divides.BY_PARTITION)
    if line.has("exact"):
        kinds.add(Divides.IF_EXACT)
    fields = [column.field for column in columns]
    dividing = [field for field in fields if isinstance(field, NodesField) and field.divides in kinds]
    return rows.merged(found, lambda row: tuple(field.value(row) for field in dividing))


def _names_partitions(columns: list[FormatColumn]) -> bool:
    """Then each has a line, even one without a node to show."""
    return any(column.field and column.field.letter in ("P", "R") for column in columns)
