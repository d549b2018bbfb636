"""`scontrol show`: which records of which kind."""

import re

from pcs_emulator.slurm.cli.keywords import Keywords
from pcs_emulator.slurm.cli.scontrol import configuration, daemon, hosts
from pcs_emulator.slurm.cli.scontrol.job_record import job_records
from pcs_emulator.slurm.cli.scontrol.node_record import node_records
from pcs_emulator.slurm.cli.scontrol.partition_record import partition_record
from pcs_emulator.slurm.cli.scontrol.request import ControlRequest, ShownRecord
from pcs_emulator.slurm.model import hostlist, licenses
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.references import JobReference

_JOB = re.compile(r"([0-9]{1,10})(?:_([0-9]{1,10}))?")


def run(request: ControlRequest) -> None:
    request.check_count(least=1)
    entity, equals, joined_name = request.arguments[0].partition("=")
    if not (show := _ENTITIES.find(request.invocation, entity)):
        request.abort(f"invalid entity:{request.arguments[0]} for keyword:{request.keyword} ")
    request.check_count(most=1 if equals else 2)
    show(request, joined_name if equals else next(iter(request.arguments[1:]), None))


def _jobs(request: ControlRequest, name: str | None) -> None:
    match = _JOB.fullmatch(name or "")
    if name and not match:
        request.complain(f"scontrol_print_job error: {Code.JOB_ID.text}")
        return
    with request.failing_as("slurm_load_jobs error"):
        if match:
            _named_jobs(request, int(match[1]), int(match[2]) if match[2] else None)
        elif jobs := request.reach().jobs(request.invocation.user):
            request.print_records(job_records(request, jobs))
        else:
            request.remark("No jobs in the system")


def _named_jobs(request: ControlRequest, job_id: int, index: int | None) -> None:
    controller = request.reach()
    user = request.invocation.user
    jobs = controller.named(user, JobReference(job_id, None if index is None else (index,)))
    if jobs:
        request.print_records(job_records(request, jobs, index))
    elif controller.named(user, JobReference(job_id)):
        request.miss(f"Job {job_id}_{index}")
    else:
        raise SlurmError(Code.JOB_ID)


def _nodes(request: ControlRequest, names: str | None) -> None:
    with request.failing_as("slurm_load_node error"):
        reports = {report.node.name: report for report in request.reach().nodes()}
        wanted = hostlist.expand(names) if names else list(reports)
        request.print_records(node_records(request, [reports[name] for name in wanted if name in reports]))
        for name in wanted:
            if name not in reports:
                request.miss(f"Node {name}")
        if not wanted:
            request.remark("No nodes in the system")


def _partitions(request: ControlRequest, name: str | None) -> None:
    with request.failing_as("slurm_load_partitions error"):
        config = request.reach().config
        chosen = [partition for partition in config.partitions.values() if not name or name == partition.name]
        request.print_records(partition_record(config, partition) for partition in chosen)
        if not chosen:
            _find_none(request, "Partition", name)


def _reservations(request: ControlRequest, name: str | None) -> None:
    """None can be made."""
    with request.failing_as("slurm_load_reservations error"):
        request.reach()
        _find_none(request, "Reservation", name)


def _find_none(request: ControlRequest, kind: str, name: str | None) -> None:
    if name:
        request.miss(f"{kind} {name}")
    else:
        request.remark(f"No {kind.lower()}s in the system")


def _licenses(request: ControlRequest, name: str | None) -> None:
    with request.failing_as("slurm_load_licenses error"):
        counts = request.reach().licenses()
        chosen = [count for count in counts if not name or name.lower() == count.name]
        if not counts:
            request.remark("No licenses configured in Slurm.")
        elif not chosen:
            request.miss(f"License {name}")
        request.print_records(map(_license_record, chosen), indent=4, is_spaced=False)


def _license_record(count: licenses.LicenseCount) -> ShownRecord:
    remote = "yes" if count.is_remote else "no"
    return [
        {"LicenseName": count.name},
        {"Total": count.total, "Used": count.used, "Free": count.free, "Reserved": 0, "Remote": remote},
        {"LastConsumed": 0, "LastDeficit": 0} if count.is_remote else {},
    ]


def _config(request: ControlRequest, name: str | None) -> None:
    """Slurm ignores the name."""
    with request.failing_as("slurm_load_ctl_conf error"):
        request.reach()
        request.invocation.print(*configuration.lines(request.invocation), "", daemon.status(is_up=True))


_ENTITIES = Keywords(
    {
        "config/1": _config,
        "hostlist/5": hosts.fold,
        "hostlistsorted/9": hosts.fold_sorted,
        "hostnames/5": hosts.unfold,
        "jobid/1 jobs/1": _jobs,
        "licenses/1": _licenses,
        "nodename/1 nodes/1": _nodes,
        "partitionname/1 partitions/1": _partitions,
        "reservationname/1 reservations/1": _reservations,
    },
    lacking="""aliases/1 assoc_mgr/2 bbstat/2 burstbuffer/2 cache/2 daemons/1 dwstat/2 federations/1 frontendname/1
        resources/4 slurmd/2 steps/2 topology/1 topoconf/5""",
    kind="entity",
)
