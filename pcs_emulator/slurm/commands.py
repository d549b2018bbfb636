"""What a user can do to jobs and nodes: submit, update, signal, drain and resume."""

import re
from collections import deque

from pcs_emulator.pcs.fleet import fleet
from pcs_emulator.pcs.store.records import Node
from pcs_emulator.slurm import demand as demands
from pcs_emulator.slurm import script
from pcs_emulator.slurm.config import Partition
from pcs_emulator.slurm.demand import Demand
from pcs_emulator.slurm.description import Members
from pcs_emulator.slurm.errors import Code, SlurmError
from pcs_emulator.slurm.jobs import Array, Condition, Job, User, read_array
from pcs_emulator.slurm.scheduler import Scheduler

_SHAPE = frozenset(
    """constraints cpus_per_task excluded_nodes maximum_nodes memory_per_cpu memory_per_node minimum_cpus
    minimum_cpus_per_node minimum_nodes nodes partition required_nodes shared tasks tasks_per_node tres_per_job
    tres_per_node tres_per_socket tres_per_task""".split()  # noqa: SIM905
)
_NOT_KEPT = ("script", "environment", "spank_environment")
_ACTED_ON = _SHAPE | {
    *("account", "array", "begin_time", "current_working_directory", "dependency", "environment", "hold", "name"),
    *("qos", "requeue", "script", "time_limit", "user_id"),
}
_CONDITION = re.compile(r"(after(?:any|ok|notok|corr)?)((?::[0-9]{1,10}(?:_[0-9]{1,9})?(?:\+[0-9]{1,9})?)+)")
_SIGNALS = {
    "HUP": 1,
    "INT": 2,
    "QUIT": 3,
    "ABRT": 6,
    "KILL": 9,
    "USR1": 10,
    "USR2": 12,
    "PIPE": 13,
    "ALRM": 14,
    "TERM": 15,
}
_HARMLESS = {"CHLD": 17, "CONT": 18, "STOP": 19, "TSTP": 20, "TTIN": 21, "TTOU": 22, "URG": 23, "WINCH": 28}
SIGNAL_NAMES = {number: name for name, number in (_SIGNALS | _HARMLESS).items()}
KILL = 9


def submit(scheduler: Scheduler, user: User, given: Members) -> Job:
    config = scheduler.config
    if not given.get("current_working_directory"):
        raise SlurmError(Code.NO_DIRECTORY)
    if given.get("user_id", user.name) not in (user.name, str(user.uid)):
        raise SlurmError(Code.USER)
    if given.get("nice", 0) < 0 and not user.is_root:
        raise SlurmError(Code.NICE)
    partitions, demand = _partitions(scheduler, given), demands.read(given, config)
    account, qos = _account(scheduler, user, given, partitions)
    _check_site(scheduler, given)
    indexes, limit = read_array(given["array"], config.max_array_size) if given.get("array") else ([], 0)
    conditions = _conditions(scheduler, given.get("dependency", ""))
    if scheduler.job_count + (len(indexes) or 1) > config.max_jobs:
        raise SlurmError(Code.TOO_MANY_JOBS if config.version >= "26.05" else Code.TRY_AGAIN)
    time_limit = _time_limit(given, partitions[0])
    _check_limits(scheduler, demand, time_limit, partitions)
    job_id = scheduler.next_id()  # As in Slurm, the refusals below use an id up.
    _check_fit(scheduler, demand, partitions)
    if not given.get("environment"):
        raise SlurmError(Code.NO_ENVIRONMENT if config.version >= "26.05" else Code.WRITING_ENVIRONMENT)

    kept, names = (
        {name: value for name, value in given.items() if name not in _NOT_KEPT},
        tuple(each.name for each in partitions),
    )
    job = Job(job_id, user, kept, script.read(given["script"]), demand, names, time_limit, account, qos, scheduler.now)
    job.begins_at, job.array = _begin(given), Array(job_id, deque(indexes), limit) if indexes else None
    job.conditions, job.needs_any_condition = conditions, "?" in given.get("dependency", "")
    if not user.is_sound:
        job.hold, kept["comment"] = "JobHeldAdmin", "slurm_cred_create failure, holding job"
    elif given.get("hold") or given.get("priority") == 0:
        job.hold = "JobHeldUser"
    _list_unapplied(scheduler, given)
    scheduler.add(job)
    return job


def _begin(given: Members) -> int:
    return min(int(given.get("begin_time", 0)), 2**37)  # Keeps the clock within the calendar.


def _list_unapplied(scheduler: Scheduler, given: Members) -> None:
    applied = _ACTED_ON | ({"flags"} if given.get("flags") == ["KILL_INVALID_DEPENDENCY"] else set())
    for name in sorted(given.keys() - applied):
        scheduler.state.unchecked.add("field", f"{name} of a job", "It is stored, and has no effect.")
    dependency = given.get("dependency", "")
    if "aftercorr" in dependency or "+" in dependency:
        detail = "aftercorr waits for the whole array, and a delay is not waited for."
        scheduler.state.unchecked.add("field", "dependency of a job", detail)


def _partitions(scheduler: Scheduler, given: Members) -> list[Partition]:
    if not (names := given.get("partition") or scheduler.config.default_partition):
        raise SlurmError(Code.NO_PARTITION)
    if any(name not in scheduler.config.partitions for name in names.split(",")):
        raise SlurmError(Code.PARTITION)
    return [scheduler.config.partitions[name] for name in dict.fromkeys(names.split(","))]


def _account(scheduler: Scheduler, user: User, given: Members, partitions: list[Partition]) -> tuple[str, str]:
    account, qos, config = given.get("account", ""), given.get("qos", ""), scheduler.config
    if config.has_accounting:
        account, qos = scheduler.accounting.resolve(user.name, account, qos, config.enforced)
    if config.enforced and not any(each.admits("accounts", account) for each in partitions):
        raise SlurmError(Code.ACCOUNT)
    if config.enforced and not any(each.admits("qos", qos) for each in partitions):
        raise SlurmError(Code.QOS)
    return account, qos


def _check_site(scheduler: Scheduler, given: Members) -> None:
    if given.get("reservation"):
        raise SlurmError(Code.RESERVATION)
    if wanted := given.get("licenses"):
        known = {each.partition(":")[0] for each in scheduler.config.options("Licenses")}
        if any(each.partition(":")[0] not in known for each in re.split("[,|]", wanted.lower())):
            raise SlurmError(Code.LICENSE)


def _time_limit(given: Members, partition: Partition) -> int | None:
    if "time_limit" not in given:
        return partition.default_minutes or partition.max_minutes
    return int(given["time_limit"]) if given["time_limit"] > 0 else None


def _check_limits(scheduler: Scheduler, demand: Demand, time_limit: int | None, partitions: list[Partition]) -> None:
    if not scheduler.config.enforces_limits:
        return
    broken = [scheduler.broken_limit(demand, time_limit, each) for each in partitions]
    if any(broken) if "all" in scheduler.config.options("EnforcePartLimits") else all(broken):
        raise SlurmError(Code.TIME_LIMIT if "PartitionTimeLimit" in broken else Code.NODE_COUNT)


def _check_fit(scheduler: Scheduler, demand: Demand, partitions: list[Partition]) -> None:
    """A job that is too large for its partition is accepted and waits for ever. One that no node suits is refused."""
    if demand.features:
        known = {feature for each in scheduler.config.hardware.values() for feature in each.features}
        if not all(choice <= known for choice in demand.features):
            raise SlurmError(Code.FEATURE)
    if not any(
        scheduler.broken_limit(demand, 0, each) or scheduler.placement.could_ever_fit(demand, each)
        for each in partitions
    ):
        raise SlurmError(Code.NODE_CONFIGURATION)


def _conditions(scheduler: Scheduler, text: str) -> tuple[Condition, ...]:
    if "?" in text and "," in text:
        raise SlurmError(Code.DEPENDENCY)
    found = []
    for part in filter(None, re.split("[,?]", text)):
        if part == "singleton":
            found.append(Condition(part, None, part))
            continue
        if not (match := _CONDITION.fullmatch(f"afterany:{part}" if part.isdigit() else part)):
            raise SlurmError(Code.DEPENDENCY)
        for name in (each.partition("+")[0] for each in match[2][1:].split(":")):
            job_id, _, index = name.partition("_")
            job = scheduler.jobs.get(int(job_id))
            if job and job.array and job.array.id == job.id:
                task = next((each for each in job.array.tasks if index and each.index == int(index)), None)
                found.append(Condition(match[1], task or job.array, f"{match[1]}:{job_id}_{index or '*'}"))
            elif job:
                found.append(Condition(match[1], job, f"{match[1]}:{name}"))
            elif match[1] not in ("after", "afterany"):
                raise SlurmError(Code.DEPENDENCY)
    return tuple(found)


def named(scheduler: Scheduler, job_id: int) -> list[Job]:
    """The job, or all the jobs of the array that has this id."""
    job = scheduler.jobs.get(job_id)
    if job and job.array and job.array.id == job_id:
        return [task for task in (job, *job.array.tasks[:0:-1]) if task.id in scheduler.jobs]
    return [job] if job else []


def owns(user: User, job: Job) -> bool:
    return user.is_root or user.uid == job.user.uid


def update(scheduler: Scheduler, user: User, job: Job, given: Members) -> None:
    if not owns(user, job):
        raise SlurmError(Code.USER)
    if not job.unfinished:
        raise SlurmError(Code.FINISHED)
    if job.state != "PENDING" and given.keys() & (_SHAPE | {"account", "begin_time", "dependency", "qos"}):
        raise SlurmError(Code.NOT_PENDING)
    merged = job.given | {name: value for name, value in given.items() if name not in (*_NOT_KEPT, "name", "array")}
    partitions = _partitions(scheduler, {"partition": given.get("partition") or ",".join(job.partitions)})
    limit = _time_limit(given, partitions[0]) if "time_limit" in given else job.time_limit
    is_longer = job.time_limit is not None and (limit is None or limit > job.time_limit)
    is_release = given.get("hold") is False or given.get("priority", 0) != 0
    if not user.is_root and ((is_longer and job.state != "PENDING") or (is_release and job.hold == "JobHeldAdmin")):
        raise SlurmError(Code.DENIED)
    demand, account = job.demand, (job.account, job.qos)
    if job.state == "PENDING" and given.keys() & (_SHAPE | {"account", "qos"}):
        demand, account = demands.read(merged, scheduler.config), _account(scheduler, job.user, merged, partitions)
        _check_fit(scheduler, demand, partitions)
    conditions = _conditions(scheduler, given["dependency"]) if "dependency" in given else job.conditions

    job.given, job.demand, job.time_limit, job.conditions = merged, demand, limit, conditions
    job.partitions, (job.account, job.qos) = tuple(each.name for each in partitions), account
    job.needs_any_condition, job.begins_at = "?" in merged.get("dependency", ""), _begin(given) or job.begins_at
    if "name" in given:
        scheduler.rename(job, given["name"])
    if given.get("hold") or given.get("priority") == 0:
        job.reason = job.hold = "JobHeldAdmin" if user.is_root or job.hold == "JobHeldAdmin" else "JobHeldUser"
    elif is_release:
        job.reason, job.hold = "None", None
    if job.state == "RUNNING" and not job.booting:
        scheduler.plan_end(job)
    _list_unapplied(scheduler, given)
    scheduler.review(job)


def signal_number(text: str) -> int | None:
    name = text.upper().removeprefix("SIG")
    return int(name) if re.fullmatch("[1-9][0-9]?", name) else (_SIGNALS | _HARMLESS).get(name)


def send_signal(scheduler: Scheduler, user: User, job: Job, number: int, index: int | None = None) -> None:
    """With `index`, to that one of an array's waiting tasks."""
    if not owns(user, job):
        raise SlurmError(Code.DENIED)
    if not job.unfinished:
        raise SlurmError(Code.COMPLETED)
    if number != KILL and (job.state == "PENDING" or job.booting):
        raise SlurmError(Code.NOT_NOW)
    trapped = {SIGNAL_NAMES.get(number), str(number)} & job.script.trapped
    if number != KILL:
        if not trapped and number not in _HARMLESS.values():
            scheduler.end(job, "FAILED", "RaisedSignal", signal=number)
    elif index is not None and job.array and len(job.array.waiting) > 1:
        job.array.waiting.remove(index)  # Slurm keeps no record of it.
        job.array.has_failed = True
        scheduler.job_count -= 1
    else:
        job.killed_by, has_run = user.name, job.state == "RUNNING" and not job.booting
        scheduler.end(job, "CANCELLED", signal=(KILL if "TERM" in job.script.trapped else 15) if has_run else None)


def update_node(scheduler: Scheduler, node: Node, states: list[str], reason: str) -> None:
    wanted = states[0] if len(states) == 1 else None
    if wanted in ("DRAIN", "DOWN", "FAIL"):
        node.drained_for = reason
    elif wanted in ("RESUME", "UNDRAIN", "IDLE") and node.drained_for is not None:
        node.drained_for = None
    elif wanted == "POWER_UP" and not node.instance:
        fleet.power_up(scheduler.state, node, is_ready=False)
    elif wanted == "POWER_DOWN" and node.instance:
        fleet.replace(scheduler.state, node.instance, "SCHEDULER_REQUESTED")
    else:
        raise SlurmError(Code.NODE_TRANSITION)
    if wanted == "DOWN":
        fleet.lose(scheduler.state, node, "UNHEALTHY_NODE")
    fleet.reconcile_node(scheduler.state, node)
