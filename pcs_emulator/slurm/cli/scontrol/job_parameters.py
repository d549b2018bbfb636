"""The parameters of a job that `scontrol update` can change, and how each value is read."""

import re
from collections.abc import Callable
from typing import NoReturn

from pcs_emulator.slurm.cli import job_options, values
from pcs_emulator.slurm.cli.job_values import GivenValue, Members
from pcs_emulator.slurm.cli.keywords import Keywords
from pcs_emulator.slurm.cli.scontrol.assignments import Assignment
from pcs_emulator.slurm.model.spec import UNLIMITED

# These members are not of the spec: they choose the jobs, or depend on the job.
JOBS = "jobs"
OWNER = "owner"
ADDED_MINUTES = "added_minutes"
ARRAY_LIMIT = "array_limit"

_SUBMISSION_READERS = {row.option.name: row.read for row in job_options.SHARED}
_Read = Callable[[Assignment], Members]


class _ParameterValue(GivenValue):
    """Refused in scontrol's words, by whichever reader of sbatch's has it."""

    def refuse(self) -> NoReturn:
        self.invocation.fail(f"Invalid {self.option} value: {self.text}")


def _value(given: Assignment) -> _ParameterValue:
    return _ParameterValue(given.request.invocation, given.name, given.text)


def _like_option(name: str) -> _Read:
    return lambda given: _SUBMISSION_READERS[name](_value(given))


def _text(member: str) -> _Read:
    return lambda given: {member: given.text}


def _number(given: Assignment, least: int = 0) -> int:
    if not re.fullmatch("[0-9]{1,9}", given.text) or int(given.text) < least:
        _value(given).refuse()
    return int(given.text)


def _count(member: str, least: int = 1) -> _Read:
    return lambda given: {member: _number(given, least)}


def _choice(member: str, meanings: dict[str, object]) -> _Read:
    def read(given: Assignment) -> Members:
        if given.text.lower() not in meanings:
            _value(given).refuse()
        return {member: meanings[given.text.lower()]}

    return read


def _nodes(given: Assignment) -> Members:
    if not re.fullmatch("[1-9][0-9]{0,8}(-[1-9][0-9]{0,8})?", given.text):
        _value(given).refuse()
    least, _, most = given.text.partition("-")
    return {"min_nodes": int(least), "max_nodes": int(most or least)}


def _priority(given: Assignment) -> Members:
    """A hold is a priority of 0, so any other releases."""
    priority = _number(given)
    return {"hold": False, "priority": priority} if priority else {"hold": True}


def _gres(given: Assignment) -> Members:
    """None would leave them as they are."""
    return {"tres_per_node": _like_option("gres")(given)["gres"]}


def _dependency(given: Assignment) -> Members:
    return {"dependency": "" if given.text == "0" else given.text}


def _time_limit(given: Assignment) -> Members:
    sign = given.operator
    text = given.text
    if not sign and text.startswith(("+", "-")):
        sign = text[0]
        text = text[1:]
    minutes = values.time_limit(text)
    if minutes is None or (sign and minutes == UNLIMITED):
        given.request.invocation.fail("Invalid TimeLimit value")
    if sign:
        return {ADDED_MINUTES: minutes if sign == "+" else -minutes}
    return {"time_limit": minutes}


_PARAMETERS = Keywords[_Read](
    {
        "JobId/3": _text(JOBS),
        "UserID/3": _text(OWNER),
        "Account/1": _text("account"),
        "ArrayTaskThrottle/10": _count(ARRAY_LIMIT, least=0),
        "Comment/3": _text("comment"),
        "CPUsPerTask/9": _count("cpus_per_task"),
        "Dependency/1": _dependency,
        "EligibleTime/2 StartTime/2": _like_option("begin"),
        "ExcNodeList/3": _text("excluded_nodes"),
        "Features/1": _text("constraints"),
        "Gres/2 TresPerNode/8": _gres,
        "JobName/4 Name/2": _text("name"),
        "Licenses/1": _text("licenses"),
        "MinCPUsNode/4": _count("cpus_per_node"),
        "MinMemoryCPU/10": _like_option("mem-per-cpu"),
        "MinMemoryNode/10": _like_option("mem"),
        "Nice/2": _like_option("nice"),
        "NumCPUs/6 ReqProcs/4": _count("min_cpus"),
        "NumNodes/8 ReqNodes/8": _nodes,
        "NumTasks/8": _count("tasks"),
        "OverSubscribe/2 Shared/2": _choice("sharing", {"yes": "oversubscribe", "no": "none"}),
        "Partition/2": _text("partition"),
        "Priority/3": _priority,
        "QOS/2": _text("qos"),
        "ReqNodeList/8": _text("required_nodes"),
        "Requeue/4": _choice("requeue", {"1": True, "0": False}),
        "ReservationName/4": _text("reservation"),
        "StdErr/4": _text("standard_error"),
        "StdIn/4": _text("standard_input"),
        "StdOut/4": _text("standard_output"),
        "TasksPerNode/2": _count("tasks_per_node"),
        "TimeLimit/5": _time_limit,
        "WCKey/1": _text("wckey"),
        "WorkDir/2": _text("directory"),
        # These are stored and shown, and have no effect.
        "AdminComment/3": _text("admin_comment"),
        "Extra/3": _text("extra"),
        "MailType/5": _like_option("mail-type"),
        "MailUser/5": _text("mail_user"),
        "Prefer/3": _text("prefer"),
    },
    lacking="""BurstBuffer/1 ClusterFeatures/8 Clusters/8 Contiguous/3 CoreSpec/4 CpusPerTres/9 Deadline/3 DelayBoot/5
        EndTime/2 MCSLabel/3 MemPerTres/5 MinTmpDiskNode/5 NodeList/8 Reboot/3 ReqCores/4 ReqSockets/4 ReqThreads/4
        ResetAccrueTime/4 SiteFactor/5 Switches/5 ThreadSpec/4 TimeMin/5 TresBind/5 TresFreq/5 TresPerJob/8
        TresPerSocket/8 TresPerTask/8 wait-for-switch/5""",
    kind="job parameter",
)


def read(assignments: list[Assignment]) -> Members:
    """A later parameter takes an earlier one's place."""
    members: Members = {}
    for given in assignments:
        invocation = given.request.invocation
        if not (reader := _PARAMETERS.find(invocation, given.name)):
            given.refuse_name()
        if given.operator and reader is not _time_limit:
            invocation.refuse_lacking(f"{given.operator}= for {given.name}")
        members |= reader(given)
    return members
