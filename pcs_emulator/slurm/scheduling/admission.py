"""What a job must satisfy to be taken or changed. Nothing here changes anything."""

import re
from typing import NamedTuple

from pcs_emulator.slurm.model.config import Config, Partition
from pcs_emulator.slurm.model.demand import Demand, broken_limit
from pcs_emulator.slurm.model.dependency import Dependency, read_terms
from pcs_emulator.slurm.model.errors import Code, SlurmError
from pcs_emulator.slurm.model.job import Billing
from pcs_emulator.slurm.model.spec import UNLIMITED, JobSpec
from pcs_emulator.slurm.model.states import Reason
from pcs_emulator.slurm.model.users import User
from pcs_emulator.slurm.scheduling import dependencies
from pcs_emulator.slurm.scheduling.scheduler import Scheduler

MOST_CONDITIONS = 200_000  # Of an array whose tasks each have their own.
LATEST_BEGIN = 2**37  # Keeps the clock within the calendar.


class Proposal(NamedTuple):
    """A spec, with what follows from it in this cluster."""

    spec: JobSpec
    partitions: list[Partition]
    demand: Demand
    billing: Billing
    time_limit: int | None


def check_rights(scheduler: Scheduler, user: User, spec: JobSpec) -> None:
    if spec.user not in (None, user.name, str(user.uid)):
        raise SlurmError(Code.USER)
    if (spec.nice or 0) < 0 and not scheduler.is_operator(user):
        raise SlurmError(Code.NICE)


def partitions(config: Config, listed: str | None) -> list[Partition]:
    if not (listed := listed or config.default_partition):
        raise SlurmError(Code.NO_PARTITION)
    names = dict.fromkeys(listed.split(","))
    if not names.keys() <= config.partitions.keys():
        raise SlurmError(Code.PARTITION)
    return [config.partitions[name] for name in names]


def billing(scheduler: Scheduler, user: User, spec: JobSpec, chosen: list[Partition]) -> Billing:
    config = scheduler.site.config
    if not config.has_accounting:
        return Billing(spec.account or "", spec.qos or "", wckey=spec.wckey or "")
    found = scheduler.books.bill(user.name, spec, [partition.name for partition in chosen], config)
    if config.enforced and not any(partition.admits("accounts", found.account) for partition in chosen):
        raise SlurmError(Code.ACCOUNT)
    if config.enforced and not any(partition.admits("qos", found.qos) for partition in chosen):
        raise SlurmError(Code.QOS)
    return found


def check_site(scheduler: Scheduler, spec: JobSpec) -> None:
    if spec.reservation:
        raise SlurmError(Code.RESERVATION)
    if not spec.licenses:
        return
    totals = scheduler.books.license_totals(scheduler.site.config)
    for entry in re.split("[,|]", spec.licenses.lower()):
        name, _, count = entry.partition(":")
        if name not in totals or not re.fullmatch("[0-9]{0,9}", count):
            raise SlurmError(Code.LICENSE)
        if int(count or 1) > totals[name]:
            raise SlurmError(Code.LICENSE)


def time_limit(minutes: int | None, partition: Partition) -> int | None:
    if minutes is None:
        return partition.default_minutes or partition.max_minutes
    return None if minutes in (0, UNLIMITED) else minutes


def dependency(scheduler: Scheduler, text: str | None, task_count: int) -> Dependency | None:
    if not text:
        return None
    found = scheduler.waiting.dependencies.resolve(read_terms(text), needs_any="?" in text)
    if found and dependencies.is_by_task(found) and task_count * len(found.conditions) > MOST_CONDITIONS:
        raise SlurmError(Code.DEPENDENCY, f"The emulator takes {MOST_CONDITIONS} conditions for an array's tasks")
    return found


def check_room(scheduler: Scheduler, added: int) -> None:
    """Where an hour's job takes a second, those that have ended would fill a cluster that they never fill on AWS."""
    site = scheduler.site
    count = site.table.unfinished_count if site.state.is_scaled else site.table.known_count
    if count + added > site.config.max_jobs:
        raise SlurmError(site.config.release.too_many_jobs)


def check_limits(config: Config, proposal: Proposal) -> None:
    if not config.enforces_limits:
        return
    broken = [broken_limit(proposal.demand, proposal.time_limit, partition) for partition in proposal.partitions]
    if any(broken) if config.enforces_limits_of_all else all(broken):
        raise SlurmError(Code.TIME_LIMIT if Reason.PARTITION_TIME_LIMIT in broken else Code.NODE_COUNT)


def check_features(config: Config, demand: Demand) -> None:
    if not demand.features:
        return
    known = {feature for hardware in config.hardware.values() for feature in hardware.features}
    if not all(choice <= known for choice in demand.features):
        raise SlurmError(Code.FEATURE)


def suits_a_partition(scheduler: Scheduler, proposal: Proposal) -> bool:
    """A job that is too large for its partition is accepted and waits for ever. One that no node suits is refused."""
    demand = proposal.demand
    placement = scheduler.site.placement
    return any(
        broken_limit(demand, 0, partition) or placement.could_ever_fit(demand, partition)
        for partition in proposal.partitions
    )


def list_unapplied(scheduler: Scheduler, spec: JobSpec) -> None:
    unchecked = scheduler.site.state.unchecked
    names = [*spec.inert, *(["nice"] if spec.nice else []), *(["licenses"] if spec.licenses else [])]
    for name in sorted(names):
        unchecked.add("field", f"{name} of a job", "It is stored, and has no effect.")
    if spec.constraints and re.search(r"[*[(]", spec.constraints):
        unchecked.add("field", "constraints of a job", "Its brackets and counts have no effect.")
