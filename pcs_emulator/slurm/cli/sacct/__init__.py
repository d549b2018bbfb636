"""sacct: the runs of jobs that the accounting database knows, and their steps."""

from pcs_emulator.slurm.cli import as_json, columns
from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.options import OptionTable, flag, lacking, optionally_valued, valued
from pcs_emulator.slurm.cli.sacct import fields, query, rows
from pcs_emulator.slurm.model.errors import SlurmError
from pcs_emulator.slurm.model.history import Record
from pcs_emulator.slurm.rest.records.history import history_record

_OPTIONS = OptionTable(
    [
        *columns.LAYOUT_OPTIONS,
        valued("accounts", "A"),
        flag("allclusters", "L"),
        flag("allocations", "X"),
        flag("allusers", "a"),
        flag("array"),
        valued("associations", "x"),
        flag("brief", "b"),
        valued("clusters", "M"),
        valued("cluster", same_as="clusters"),
        valued("constraints", "C"),
        valued("delimiter"),
        flag("duplicates", "D"),
        valued("endtime", "E"),
        flag("expand-patterns"),
        valued("format", "o"),
        valued("fields", same_as="format"),
        valued("group", "g"),
        valued("gid", same_as="group"),
        flag("helpformat", "e"),
        flag("help-fields", same_as="helpformat"),
        valued("jobs", "j"),
        optionally_valued("json"),
        flag("long", "l"),
        valued("name"),
        valued("ncpus", "I"),
        valued("nnodes", "i"),
        flag("noconvert"),
        valued("nodelist", "N"),
        valued("partition", "r"),
        valued("qos", "q"),
        valued("starttime", "S"),
        valued("state", "s"),
        valued("timelimit-max", "K"),
        valued("timelimit-min", "k"),
        flag("truncate", "T"),
        valued("units"),
        valued("user", "u"),
        valued("uid", same_as="user"),
        valued("wckeys", "W"),
        # There is one cluster, with one list of users and no heterogeneous jobs, so these change nothing.
        flag("federation"),
        flag("local"),
        flag("use-local-uid"),
        optionally_valued("whole-hetjob"),
        *lacking("autocomplete batch-script/B completion/c env-vars file/f flags/F help/h helpreason helpstate"),
        *lacking("reason/R verbose/v yaml"),
    ],
    points_to_help=False,
)


def run(invocation: Invocation) -> None:
    line = _OPTIONS.read(invocation)
    if line.has("helpformat"):
        fields.print_names(invocation)
        return
    wanted = query.read_filter(invocation, line)
    if not invocation.config.has_accounting:
        invocation.print_error("Slurm accounting storage is disabled")
        invocation.quit(1)
    if line.operands:
        invocation.fail("Unknown arguments:", *(f" {word}" for word in line.operands))
    records = sorted(invocation.controller.database.history(wanted), key=_order)
    if line.has("json"):
        version = as_json.version(invocation, line.last("json"))
        jobs = [history_record(invocation.controller, record, version) for record in records]
        as_json.print_document(invocation, {"jobs": jobs}, version)
        return
    view = rows.SacctView(invocation, line, wanted)
    columns.print_rows(invocation, line, fields.chosen(invocation, line), view.rows(records))


def _order(record: Record) -> tuple[int, int, int]:
    return int(record.run.submitted_at), record.job.submission_id, record.job.task_order


def report(invocation: Invocation, error: SlurmError) -> None:
    invocation.log_error(f"Problem talking to the database: {error.code.text}")
