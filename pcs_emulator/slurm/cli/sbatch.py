"""sbatch: the command line counts before the SBATCH_ variables, and they before the script's #SBATCH lines."""

import posixpath
from dataclasses import replace

from pcs_emulator.slurm.cli import directives, job_options, submitting
from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.job_values import BAD_OPTION
from pcs_emulator.slurm.cli.options import CommandLine, OptionTable, flag, lacking, valued
from pcs_emulator.slurm.model.errors import Code, SlurmError

STANDARD_INPUT = "/dev/stdin"

_OF_JOBS = [*job_options.SHARED, *job_options.OF_BATCH_JOBS]
_OPTIONS = OptionTable(
    [
        *(row.option for row in _OF_JOBS),
        *job_options.OTHER_SHARED,
        flag("ignore-pbs"),
        flag("parsable"),
        flag("wait", "W"),
        valued("wrap"),
        *lacking("batch export-file help/h"),
    ],
    usage_exit_code=BAD_OPTION,
    stops_at_operand=True,
)
_VARIABLES = job_options.variables("SLURM_", "clusters hint") | job_options.variables(
    "SBATCH_",
    """account acctg-freq array/ARRAY_INX batch clusters constraint container core-spec cpus-per-gpu delay-boot
    distribution error exclusive export get-user-env gpu-bind gpu-freq gpus gpus-per-node gpus-per-task gres gres-flags
    hint ignore-pbs input job-name mem-bind mem-per-cpu mem-per-gpu mem/MEM_PER_NODE network no-kill no-requeue
    open-mode output overcommit partition power profile qos requeue reservation signal spread-job switches/REQ_SWITCH
    thread-spec threads-per-core time/TIMELIMIT use-min-nodes verbose/DEBUG wait wait-all-nodes wckey""",
)
_BYTE_ORDER_MARKS = ("\ufeff", "\ufffd\ufffd")  # UTF-8's, and what is left of UTF-16's.


def file_to_read(arguments: list[str]) -> str | None:
    """Its caller reads the script, since the file may be on another machine."""
    line = _OPTIONS.skim(arguments)
    if not line or line.has("wrap") or line.has("version"):
        return None
    return line.operands[0] if line.operands else STANDARD_INPUT


def run(invocation: Invocation) -> None:
    typed = _OPTIONS.read(invocation)
    path = typed.operands[0] if typed.operands else ""
    if path == ":":
        invocation.refuse_lacking("heterogeneous jobs")
    script = _script(invocation, typed, path)
    given = [*job_options.from_variables(invocation, _OPTIONS, _VARIABLES), *typed.given]
    if not typed.has("wrap"):
        given = [*_directives(invocation, CommandLine(given, []), script, path), *given]
    line = CommandLine(given, typed.operands)

    spec = job_options.read_spec(invocation, _OF_JOBS, given)
    default_name = "wrap" if typed.has("wrap") else posixpath.basename(path) or "sbatch"
    spec = replace(spec, script=script, name=spec.name or default_name)
    spec = submitting.completed(invocation, line, spec, is_batch=True)
    if path:  # Slurm gives the whole path only if the file is in the job's directory.
        shown_path = posixpath.join(invocation.directory, path) if spec.directory == invocation.directory else path
        spec = replace(spec, command=(shown_path, *typed.operands[1:]))
    if line.has("test-only"):
        submitting.rehearse(invocation, spec)
        return
    job = submitting.submit(invocation, spec)
    _announce(invocation, line, job.id)
    if line.has("wait"):
        invocation.awaited = job


def _script(invocation: Invocation, typed: CommandLine, path: str) -> str:
    if (wrapped := typed.last("wrap")) is not None:
        if path:
            invocation.fail("Script arguments not permitted with --wrap option")
        return f"#!/bin/sh\n# This script was created by sbatch --wrap.\n\n{wrapped}\n"
    script = invocation.script
    if script is None:
        invocation.fail(f"Unable to open file {path}")
    if not script:
        invocation.fail("Batch script is empty!")
    if script.isspace():
        invocation.fail("Batch script contains only whitespace!")
    if not script.startswith("#!"):
        _refuse_first_line(invocation, script)
    if "\0" in script:
        invocation.fail("The Slurm controller does not allow scripts that", "contain a NULL character '\\0'.")
    if "\r\n" in script:
        invocation.fail("Batch script contains DOS line breaks (\\r\\n)", "instead of expected UNIX line breaks (\\n).")
    return script


def _refuse_first_line(invocation: Invocation, script: str) -> None:
    invocation.log_error(
        "This does not look like a batch script.  The first",
        "line must start with #! followed by the path to an interpreter.",
        "For instance: #!/bin/sh",
    )
    if script.startswith(_BYTE_ORDER_MARKS):
        invocation.print_error("pcs-emulator: The file starts with a byte order mark. Save it as UTF-8 without one.")
    invocation.quit(1)


def _directives(invocation: Invocation, outer: CommandLine, script: str, path: str) -> list[tuple[str, str]]:
    line = _OPTIONS.read(invocation, directives.words_after(invocation, "#SBATCH", script, path))
    if line.operands[:1] in (["hetjob"], ["packjob"]):
        invocation.refuse_lacking("heterogeneous jobs")
    if line.operands:
        job_options.read_spec(invocation, _OF_JOBS, line.given)  # A bad value before it is reported first.
        invocation.fail(f"Invalid directive found in batch script: {line.operands[0]}", exit_code=BAD_OPTION)
    if line.has("wrap"):
        invocation.refuse_lacking("--wrap as a directive")
    if outer.has("ignore-pbs") or line.has("ignore-pbs"):
        return line.given
    return [*directives.of_other_schedulers(invocation, script, path), *line.given]


def _announce(invocation: Invocation, line: CommandLine, job_id: int) -> None:
    cluster = invocation.config.cluster_name if line.has("clusters") else ""
    if line.has("quiet"):
        return
    if line.has("parsable"):
        invocation.print(f"{job_id};{cluster}" if cluster else str(job_id))
    else:
        invocation.print(f"Submitted batch job {job_id}" + (f" on cluster {cluster}" if cluster else ""))


def report(invocation: Invocation, error: SlurmError) -> None:
    start = "" if error.code is Code.GRES else "Batch job submission failed: "
    invocation.log_error(start + error.code.text)
    if error.description:
        invocation.print_error(f"pcs-emulator: {error.description}")
