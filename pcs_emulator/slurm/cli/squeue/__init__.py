"""squeue: the jobs that the controller knows, or their steps."""

from typing import Any

from pcs_emulator.slurm.cli import as_json, listing
from pcs_emulator.slurm.cli.formats import FieldTable, FormatColumn, print_table
from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.options import CommandLine, OptionTable, flag, lacking, optionally_valued, valued
from pcs_emulator.slurm.cli.squeue import rows, steps
from pcs_emulator.slurm.cli.squeue.fields import JOB_FIELDS
from pcs_emulator.slurm.cli.squeue.filters import QueueFilter
from pcs_emulator.slurm.model.errors import SlurmError
from pcs_emulator.slurm.rest.records.job import job_record
from pcs_emulator.slurm.rest.records.values import ZERO, moment

_OPTIONS = OptionTable(
    [
        valued("accounts", "A"),
        flag("array", "r"),
        valued("clusters", "M"),
        valued("cluster", same_as="clusters"),
        flag("expand-patterns"),
        valued("format", "o"),
        valued("Format", "O"),
        optionally_valued("jobs", "j"),
        optionally_valued("json"),
        valued("licenses", "L"),
        flag("long", "l"),
        flag("me"),
        valued("name", "n"),
        flag("noconvert"),
        valued("nodelist", "w"),
        valued("node", same_as="nodelist"),
        valued("nodes", same_as="nodelist"),
        flag("noheader", "h"),
        flag("notme"),
        valued("partitions", "p"),
        flag("priority", "P"),
        valued("qos", "q"),
        valued("reservation", "R"),
        valued("sort", "S"),
        flag("start"),
        valued("states", "t"),
        optionally_valued("steps", "s"),
        valued("users", "u"),
        valued("user", "U", same_as="users"),
        # No partition is hidden and there is no federation, so these change nothing.
        flag("all", "a"),
        flag("federation"),
        flag("hide"),
        flag("local"),
        flag("sibling"),
        *lacking("autocomplete helpformat helpFormat helpstate iterate/i only-job-state verbose/v yaml"),
    ]
)
_VARIABLES = {
    "SLURM_CLUSTERS": "clusters",
    "SQUEUE_ACCOUNT": "accounts",
    "SQUEUE_ARRAY": "array",
    "SQUEUE_LICENSES": "licenses",
    "SQUEUE_NAMES": "name",
    "SQUEUE_PARTITION": "partitions",
    "SQUEUE_PRIORITY": "priority",
    "SQUEUE_QOS": "qos",
    "SQUEUE_SORT": "sort",
    "SQUEUE_STATES": "states",
    "SQUEUE_USERS": "users",
}
# By the option that chooses it. The first that is given wins.
_FORMATS = {
    "steps": "%.15i %.8j %.9P %.8u %.9M %N",
    "start": "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R",
    "long": "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R",
}
_DEFAULT_FORMAT = "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R"


def run(invocation: Invocation) -> None:
    line = _read(invocation)
    wanted = QueueFilter(invocation, line)
    listing.print_heading(invocation, line)
    if line.has("json"):
        _print_json(invocation, line, wanted)
    elif line.has("steps"):
        _print_steps(invocation, line, wanted)
    else:
        _print_jobs(invocation, line, wanted)


def report(invocation: Invocation, error: SlurmError) -> None:
    invocation.print_error(f"slurm_load_jobs error: {error.code.text}")


def _read(invocation: Invocation) -> CommandLine:
    line = _OPTIONS.read(invocation)
    if line.has("format") and line.has("Format"):
        invocation.fail("-O (--Format) is incompatible with -o (--format)")
    if line.has("format") and line.has("long"):
        invocation.fatal("Options -o(--format) and -l(--long) are mutually exclusive. Please remove one and retry.")
    # The value of these two is optional, so after a space it comes as an operand.
    owner = next((name for name in ("jobs", "steps") if line.has(name)), None)
    unread = line.operands.copy()
    if owner and unread:
        line.given.append((owner, unread.pop(0)))
    if unread:
        invocation.fail(f"Unrecognized option: {unread[0]}")
    return listing.with_variables(invocation, line, _VARIABLES)


def _print_json(invocation: Invocation, line: CommandLine, wanted: QueueFilter) -> None:
    if line.has("steps"):
        invocation.refuse_lacking("--json for steps")
    version = as_json.version(invocation, line.last("json"))
    records = [job_record(invocation.controller, job, version) for job in wanted.jobs()]
    members = {"jobs": records, "last_backfill": ZERO, "last_update": moment(invocation.now)}
    as_json.print_document(invocation, members, version, line.operands)


def _print_jobs(invocation: Invocation, line: CommandLine, wanted: QueueFilter) -> None:
    found = rows.find(invocation, line, wanted)
    columns = _columns(invocation, line, JOB_FIELDS)
    JOB_FIELDS.sort(invocation, found, "-S")
    JOB_FIELDS.sort(invocation, found, line.last("sort") or ("S" if line.has("start") else "P,t,-p"))
    print_table(invocation, columns, found, has_header=not line.has("noheader"))


def _print_steps(invocation: Invocation, line: CommandLine, wanted: QueueFilter) -> None:
    found = steps.find(invocation, wanted)
    columns = _columns(invocation, line, steps.STEP_FIELDS)
    steps.STEP_FIELDS.sort(invocation, found, line.last("sort") or "P,i")
    print_table(invocation, columns, found, has_header=not line.has("noheader"))


def _columns(invocation: Invocation, line: CommandLine, fields: FieldTable[Any]) -> list[FormatColumn]:
    letters = line.last("format")
    names = line.last("Format")
    implied = [layout for option, layout in _FORMATS.items() if line.has(option)]
    if letters is None and names is None and not implied:
        letters = invocation.environment.get("SQUEUE_FORMAT")
        names = invocation.environment.get("SQUEUE_FORMAT2")
    if letters is not None:
        return fields.by_letters(invocation, letters)
    if names is not None:
        return fields.by_names(invocation, names)
    return fields.by_letters(invocation, implied[0] if implied else _DEFAULT_FORMAT)
