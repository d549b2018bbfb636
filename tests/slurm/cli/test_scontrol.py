import re

import pytest

from pcs_emulator.pcs.fleet import fleet, joining
from tests.slurm.support import SCRIPT, Site

SLEEP = "--wrap 'sleep 100000'"
BOOT_SECONDS = 600


def shown(site, what, names):
    """For each record, the values of those fields."""
    records = [dict(re.findall(r"(\S+?)=(\S*)", line)) for line in site.sh(f"scontrol -o show {what}").splitlines()]
    return [" ".join(record.get(name, "-") for name in names.split()) for record in records]


def refusal(site, arguments, user="alice"):
    done = site.run(f"scontrol {arguments}", user)
    assert done.exit_code == 1, done
    return done.stdout + done.stderr


def test_a_job_from_waiting_to_its_end(site):
    assert site.sh("scontrol show job") == "No jobs in the system\n"
    options = "-N 2 -c 2 -n 2 --gres=gpu:1 --mem=1G -t 90 --comment='$(x) {y}' --mail-type=FAIL,END"
    site.sh(f"sbatch -H -p gpu {options} --wrap 'sleep 1000; exit 3'")
    assert shown(site, "job 1", "Priority Reason NumNodes StartTime") == ["0 JobHeldUser 2-2 Unknown"]
    site.sh("scontrol release 1")
    site.emulator.advance(BOOT_SECONDS)

    lines = site.sh("scontrol show JobId=1 -dd").splitlines()
    assert {
        "   JobState=RUNNING Reason=None Dependency=(null)",
        "   JOB_GRES=gpu:T4:2",
        "     Nodes=gpu-[1-2] CPU_IDs=0-1 Mem=0 GRES=gpu:T4:1(IDX:0)",
        "   MinCPUsNode=2 MinMemoryNode=1G MinTmpDiskNode=0",
        "   Comment=$(x) {y}",
        "   TresPerTask=cpu=2",
        "   MailUser=alice MailType=END,FAIL",
    } <= set(lines)
    assert lines[-1] == ""
    site.emulator.advance(BOOT_SECONDS)
    assert shown(site, "jobs", "JobState ExitCode RunTime TimeLimit") == ["FAILED 3:0 00:16:40 01:30:00"]
    assert refusal(site, "show job 2") == "slurm_load_jobs error: Invalid job id specified\n"


def test_an_arrays_tasks_and_its_limit(site):
    site.sh(f"sbatch -p compute -a 1-6%1 {SLEEP}")
    site.emulator.advance(BOOT_SECONDS)
    assert shown(site, "job 1", "ArrayTaskId JobState") == ["2-6%1 PENDING", "1 RUNNING"]
    assert shown(site, "job 1_4", "ArrayTaskId StdOut") == ["4 /home/alice/slurm-1_4.out"]
    assert refusal(site, "show job 1_9") == "Job 1_9 not found\n"

    site.sh("scontrol hold 1_[2,6]")
    for limit, running in (2, ["1", "3"]), (0, ["1", "3", "4", "5"]):
        site.sh(f"scontrol update JobId=1 ArrayTaskThrottle={limit}")
        site.emulator.advance(BOOT_SECONDS)
        assert site.sh("squeue -h -t R -S i -o %K").split() == running


def test_who_may_release_a_hold(site):
    site.sh(f"for name in a a b; do sbatch -p compute -b now+1day -J $name {SLEEP}; done")
    site.sh("scontrol hold jobname=a; scontrol uhold 3", "root")
    site.sh("scontrol hold 1")
    assert shown(site, "job", "Reason") == ["JobHeldAdmin", "JobHeldAdmin", "JobHeldUser"]
    assert refusal(site, "release 1,3") == (
        "Access/permission denied for job 1\nslurm_suspend error:Access/permission denied\n"
    )
    assert shown(site, "job", "Priority") == ["0", "0", "1"]


def test_updating_a_job(site):
    site.sh(f"sbatch -H -p compute -J one -t 5 --gres=none {SLEEP}")
    site.sh("scontrol update job 1 part=short NumNodes=2 MinMemoryNode=2G Nice timelimit+=3 Comment=x")
    site.sh("scontrol update name=one userid=alice TimeLimit=-1:00")
    fields = "Partition NumNodes MinMemoryNode Nice TimeLimit Comment"
    assert shown(site, "job", fields) == ["short 2-2 2G 100 00:07:00 x"]

    for parameter, message in {
        "TimeLimit=11": "Access/permission denied for job 1",
        "TimeLimit-=8": "decrement larger than current time limit (8 > 7)",
        "TimeLimit=soon": "Invalid TimeLimit value",
        "Priority=5": "Access/permission denied for job 1",
        "Partition=none": "Invalid partition name specified for job 1",
        "ArrayTaskThrottle=2": "not supported on this system for job 1",
        f"NumTasks={'9' * 5000}": "Invalid NumTasks value",
        "MinMemoryNode=much": "Invalid MinMemoryNode value",
        "Bogus=1": "Update of this parameter is not supported: Bogus=1\nRequest aborted",
        "deadl=noon": "does not have the job parameter Deadline",
    }.items():
        assert message in refusal(site, f"update JobId=1 Comment=changed {parameter}")
    assert shown(site, "job", fields) == ["short 2-2 2G 100 00:07:00 x"]


def test_requeueing(site):
    site.sh(f"sbatch -p compute {SLEEP}; sbatch -p compute --no-requeue {SLEEP}")
    site.emulator.advance(BOOT_SECONDS)
    assert refusal(site, "requeuehold 2 1") == "Requested operation is presently disabled for job 2\n"
    site.emulator.advance(60)
    site.sh("scontrol requeue Incomplete 1")
    assert shown(site, "job", "JobState Restarts Priority") == ["PENDING 1 0", "RUNNING 0 1"]


def test_nodes(site):
    site.sh(f"sbatch -p compute -n 2 {SLEEP}")
    site.emulator.advance(BOOT_SECONDS)
    drain = "update NodeName=compute-[1,3] State=drain"
    assert "You must specify a reason" in refusal(site, drain, "root")
    assert refusal(site, f"{drain} Reason=mine") == "slurm_update error: Invalid user id\n"
    site.sh(f"scontrol {drain} Reason='bad disk'", "root")
    assert shown(site, "node compute-[1-3]", "State CPUAlloc") == [
        "MIXED+CLOUD+DRAIN 2",
        "IDLE+CLOUD+POWERED_DOWN 0",
        "IDLE+CLOUD+DRAIN+POWERED_DOWN 0",
    ]
    assert "\n   Reason=bad disk [root@" in site.sh("scontrol show node compute-1")
    site.sh("scontrol update nodename=ALL state=undrain", "root")
    assert "DRAIN" not in site.sh("scontrol show nodes")
    assert refusal(site, "show node nope") == "Node nope not found\n"


def test_settings_show_as_they_apply(emulator):
    site = Site(emulator, Licenses="tool:3", MinJobAge="60", SelectTypeParameters="CR_CPU_Memory", DefMemPerCPU="100")
    site.group().queue(Default="YES", MaxTime="1-12", DenyQos="low")
    assert shown(site, "part", "Default MaxTime DenyQos AllowQos Nodes") == ["YES 1-12:00:00 low - compute-[1-4]"]
    settings = dict(re.findall(r"(\S+) += (.*)", site.sh("scontrol show config")))
    assert "DefMemPerNode" not in settings
    assert {
        "DefMemPerCPU": "100",
        "MinJobAge": "60 sec",
        "SelectTypeParameters": "CR_CPU_MEMORY",
        "ResumeTimeout": f"{joining.JOIN_TIMEOUT_SECONDS} sec",
        "SlurmdTimeout": f"{fleet.SLURMD_TIMEOUT_SECONDS} sec",
        "SuspendTimeout": f"{fleet.POWER_DOWN_SECONDS} sec",
    }.items() <= settings.items()

    site.sh(f"sbatch -L tool:2 {SLEEP}")
    emulator.advance(BOOT_SECONDS)
    assert shown(site, "lic tool", "Total Used Free") == ["3 2 1"]


def test_host_lists(site):
    assert site.sh("scontrol show hostnames 'r[1-2]n[09-10]-ib,x'").split() == [
        *("r1n09-ib", "r1n10-ib", "r2n09-ib", "r2n10-ib", "x")
    ]
    assert site.sh("SLURM_JOB_NODELIST=a[1-2] scontrol show hostname") == "a1\na2\n"
    assert site.sh("scontrol show hostlist n9,n10,n3,x,x,m08,m09,m10") == "n[9-10,3],x,x,m[08-10]\n"
    assert site.sh("scontrol show hostlistsorted n10,n2,n9,n1") == "n[1-2,9-10]\n"
    for text in ("n[3-1]", "n[1", "n[a]", "n[1-999999999]", "n" + "[1-99]" * 50):
        assert refusal(site, f"show hostnames '{text}'").startswith("Invalid hostlist: ")


def test_what_is_refused_by_name(site):
    for arguments, message in {
        "frobnicate": "invalid keyword: frobnicate",
        "show": "too few arguments for keyword:show",
        "show things": "invalid entity:things for keyword:show",
        "show topo": "does not have the entity topology",
        "susp 1": "does not have the command suspend",
        "update PartitionName=short State=DOWN": "does not have the update of PartitionName",
        "--json show job": "does not have the option --json",
        "token lifespan=60": "AWS PCS does not support scontrol token",
        "-M other ping": "No cluster 'other' known by database",
        "": "does not have scontrol's interactive mode",
    }.items():
        assert message in refusal(site, arguments)


def test_a_controller_out_of_reach(site):
    assert site.sh("scontrol ping") == "Slurmctld(primary) at slurmctld-primary is UP\n"
    site.emulator.inject_error("slurm:*", "1800", times=4)
    cause = "Unable to contact slurm controller (connect failure)"
    assert refusal(site, "ping") == "Slurmctld(primary) at slurmctld-primary is DOWN\n"
    assert refusal(site, "show node") == f"slurm_load_node error: {cause}\n"
    assert refusal(site, "requeue 1") == f"{cause} for job 1\n"
    assert site.sh("scontrol show hostnames a") == "a\n"


def test_a_jobs_files_can_be_changed_only_while_it_waits(site):
    site.sh(f"sbatch -p compute -H {SLEEP}; scontrol update jobid=1 workdir=/tmp stdout=/tmp/out; scontrol release 1")
    site.emulator.advance(BOOT_SECONDS)
    for name in ("stdin", "stdout", "stderr", "workdir"):
        assert refusal(site, f"update jobid=1 {name}=/other") == "Job is no longer pending execution for job 1\n"
    assert shown(site, "job 1", "WorkDir StdOut") == ["/tmp /tmp/out"]


def test_every_view_has_the_same_tres_per_task(site):
    def views(job_id):
        of_rest = site.call("GET", f"job/{job_id}")[1]["jobs"][0]["tres_per_task"]
        of_squeue = site.sh(f"squeue -hj {job_id} -O tres-per-task:").strip()
        return [*shown(site, f"job {job_id}", "TresPerTask"), of_squeue, of_rest]

    site.sh(f"sbatch -p compute -H -c 2 {SLEEP}")
    assert views(1) == ["cpu=2"] * 3
    site.sh("scontrol update jobid=1 cpuspertask=3")
    assert views(1) == ["cpu=3"] * 3
    site.call("POST", "job/submit", {"job": SCRIPT | {"partition": "compute", "cpus_per_task": 2}})
    assert views(2) == ["-", "N/A", ""]


@pytest.mark.parametrize(
    ("user", "level", "changes_jobs", "changes_nodes"),
    [
        ("slurm", None, True, True),
        ("bob", "admin", True, True),
        ("bob", "operator", True, False),
        ("bob", "none", False, False),
    ],
)
def test_who_may_change_others_jobs_and_nodes(site, user, level, changes_jobs, changes_nodes):
    def may(command):
        return site.run(command, user).exit_code == 0

    if level:
        site.sh(f"sacctmgr -i add user {user} account=root adminlevel={level}", user="root")
    site.sh(f"sbatch -p compute -t 100 {SLEEP}")
    site.emulator.advance(BOOT_SECONDS)
    for words in ("update jobid=1 timelimit=200 nice=-5", "requeue 1", "hold 1"):
        assert may(f"scontrol {words}") is changes_jobs, words
    assert (shown(site, "job 1", "Reason") == ["JobHeldAdmin"]) is changes_jobs
    assert may("scontrol update jobid=1 admincomment=x") is changes_nodes
    assert may("scontrol release 1") is may("scancel 1") is may("sacctmgr -i add account new") is changes_jobs
    assert may("scontrol update nodename=compute-2 state=drain reason=x") is may("scontrol reconfig") is changes_nodes
