"""scancel: cancels jobs, or sends them a signal."""

from typing import NamedTuple

from pcs_emulator.slurm.cli import clusters, job_ids, listing
from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.options import CommandLine, OptionTable, flag, lacking, valued
from pcs_emulator.slurm.model import hostlist, signals
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.execution import Reach
from pcs_emulator.slurm.model.job import Job
from pcs_emulator.slurm.model.references import JobReference, Selection
from pcs_emulator.slurm.model.states import JobState, read_state

_OPTIONS = OptionTable(
    [
        valued("account", "A"),
        flag("batch", "b"),
        valued("clusters", "M"),
        valued("cluster", same_as="clusters"),
        flag("full", "f"),
        flag("me"),
        valued("name", "n"),
        valued("jobname", same_as="name"),
        valued("nodelist", "w"),
        valued("partition", "p"),
        valued("qos", "q"),
        flag("quiet", "Q"),
        valued("reservation", "R"),
        valued("signal", "s"),
        valued("state", "t"),
        valued("user", "u"),
        flag("verbose", "v"),
        valued("wckey"),
        # Every signal goes through the controller, and there are no burst buffers, so these change nothing.
        flag("ctld"),
        flag("hurry", "H"),
        *lacking("admin-comment autocomplete cron/c interactive/i sibling"),
    ]
)
_VARIABLES = {
    "SCANCEL_ACCOUNT": "account",
    "SCANCEL_NAME": "name",
    "SCANCEL_PARTITION": "partition",
    "SCANCEL_QOS": "qos",
    "SCANCEL_STATE": "state",
    "SCANCEL_USER": "user",
    "SCANCEL_WCKEY": "wckey",
    "SLURM_CLUSTERS": "clusters",
}
_SWITCHES = {"SCANCEL_BATCH": "batch", "SCANCEL_FULL": "full", "SCANCEL_VERBOSE": "verbose"}
_HARMLESS = (Code.COMPLETED, Code.JOB_ID)


class _Addressee(NamedTuple):
    label: str
    reference: JobReference


def run(invocation: Invocation) -> None:
    line = _read(invocation)
    number = _signal(invocation, line.last("signal"))
    filters = _filters(invocation, line)
    named = _named(invocation, line)
    clusters.require(invocation, line.last("clusters"))
    has_filters = filters != Selection()
    if not named and not has_filters:
        invocation.fail("No job identification provided")
    # With nothing but ids, Slurm does not look at the jobs first, and so does not miss any.
    if has_filters or line.has("signal") or line.has("batch"):
        named = _looked_up(invocation, line, named, filters)
    for addressee in named:
        _send(invocation, line, addressee, number)


def report(invocation: Invocation, error: SlurmError) -> None:
    labels = _ids(_read(invocation))
    if not labels:
        invocation.print_error(f"slurm_load_jobs error: {error.code.text}")
        return
    for label in labels:
        _complain(invocation, label, error.code)
    invocation.quit(_exit_code(error.code))


def _read(invocation: Invocation) -> CommandLine:
    line = listing.with_variables(invocation, _OPTIONS.read(invocation), _VARIABLES)
    if _is_on(invocation, "SCANCEL_INTERACTIVE"):
        invocation.refuse_lacking("the variable SCANCEL_INTERACTIVE")
    line.given.extend((option, "") for variable, option in _SWITCHES.items() if _is_on(invocation, variable))
    return line


def _is_on(invocation: Invocation, variable: str) -> bool:
    return invocation.environment.get(variable, "").lower() in ("true", "t")


def _signal(invocation: Invocation, text: str | None) -> int:
    number = signals.KILL if text is None else signals.read(text)
    if not number:
        invocation.print_error(f"Unknown job signal: {text}")
        invocation.quit(1)
    return number


def _filters(invocation: Invocation, line: CommandLine) -> Selection:
    def given(option: str) -> frozenset[str]:
        return frozenset(line.values(option)[-1:])

    return Selection(
        accounts=frozenset(map(str.lower, given("account"))),
        names=given("name"),
        nodes=_nodes(invocation, line.last("nodelist")),
        partitions=given("partition"),
        qos=frozenset(map(str.lower, given("qos"))),
        reservations=given("reservation"),
        states=frozenset(_state(invocation, text) for text in given("state")),
        users=_users(invocation, line),
        wckeys=given("wckey"),
    )


def _nodes(invocation: Invocation, text: str | None) -> frozenset[str]:
    if text is None:
        return frozenset()
    if "/" in text:
        invocation.refuse_lacking("--nodelist with a file")
    names = listing.listed_nodes(invocation, text, f"'{text}' invalid entry for --nodelist")
    return frozenset(names or [""])  # An empty list is still a filter, and admits no job.


def _state(invocation: Invocation, text: str) -> JobState:
    if not (state := read_state(text)):
        invocation.print_error(
            f"Invalid job state specified: {text}", "Valid job states are PENDING, RUNNING, and SUSPENDED"
        )
        invocation.quit(1)
    return state


def _users(invocation: Invocation, line: CommandLine) -> frozenset[str]:
    given = [(option, value) for option, value in line.given if option in ("me", "user")]
    if not given:
        return frozenset()
    option, name = given[-1]
    user = invocation.user if option == "me" else invocation.controller.users.find(name)
    if not user:
        invocation.fail(f"Invalid user name: {name}")
    return frozenset([user.name])


def _ids(line: CommandLine) -> list[str]:
    return list(dict.fromkeys(label for word in line.operands for label in job_ids.split(word) or [word]))


def _named(invocation: Invocation, line: CommandLine) -> list[_Addressee]:
    labels = _ids(line)
    references = job_ids.read(invocation, labels, lambda label: invocation.fail(f"Invalid job id {label}"))
    named = list(map(_Addressee, labels, references))
    for label, reference in named:
        if reference.step:
            invocation.refuse_lacking(f"signals for a single step, such as {label}")
    return named


def _looked_up(
    invocation: Invocation, line: CommandLine, named: list[_Addressee], filters: Selection
) -> list[_Addressee]:
    """Waiting jobs come first, so that none starts on the nodes that another leaves."""
    controller = invocation.controller
    found: list[tuple[Job, tuple[int, ...] | None]] = []
    if not named:
        found = [(job, None) for job in controller.jobs(invocation.user) if not job.is_finished]
    for label, reference in named:
        jobs = [job for job in controller.named(invocation.user, reference) if not job.is_finished]
        found += [(job, reference.indexes) for job in jobs]
        if not jobs:
            invocation.exit_code = 1
            if not line.has("quiet"):
                _complain(invocation, label, Code.JOB_ID)
    found.sort(key=lambda entry: not entry[0].is_pending)
    return [_addressee(job, indexes) for job, indexes in found if filters.matches(job)]


def _addressee(job: Job, named_indexes: tuple[int, ...] | None) -> _Addressee:
    """For this record alone. An array's id would stand for all its tasks."""
    if not job.array:
        return _Addressee(str(job.id), JobReference(job.id))
    if job.index is not None:
        return _Addressee(f"{job.array.id}_{job.index}", JobReference(job.array.id, (job.index,)))
    waiting = job.array.waiting
    indexes = tuple(index for index in named_indexes or waiting if index in waiting)
    return _Addressee(f"{job.array.id}_[{hostlist.ranges(indexes)}]", JobReference(job.array.id, indexes))


def _send(invocation: Invocation, line: CommandLine, addressee: _Addressee, number: int) -> None:
    kind, reach = _reach(line)
    is_verbose = line.has("verbose") and not line.has("quiet")
    if is_verbose:
        action = f"Signal {number} to" if line.has("signal") else "Terminating"
        invocation.print_error(f"scancel: {action} {kind} {addressee.label}")
    selection = Selection(references=(addressee.reference,))
    for failure in invocation.controller.signal(invocation.user, selection, number, reach):
        is_harmless = failure.code in _HARMLESS
        if is_verbose or not is_harmless:
            _complain(invocation, addressee.label, failure.code)
        if not is_harmless or number != signals.KILL:
            invocation.exit_code = _exit_code(failure.code)


def _reach(line: CommandLine) -> tuple[str, Reach]:
    """With the words that --verbose has for it."""
    if line.has("full"):
        return "full job", Reach.ALL
    return ("batch job", Reach.SCRIPT) if line.has("batch") else ("job", Reach.STEPS)


def _complain(invocation: Invocation, label: str, code: Code) -> None:
    invocation.log_error(f"Kill job error on job id {label}: {code.text}")


def _exit_code(code: Code) -> int:
    """It exits with Slurm's error number, of which one byte is left."""
    return code.number % 256 or 1
