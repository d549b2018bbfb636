import json

import pytest

from tests.slurm.support import Site


@pytest.fixture
def ended(site):
    """Job 1 has a step, 2 has failed, 3 is bob's, and 4 was cancelled while it was held."""
    site.sh("sbatch -p compute -J a-rather-long-name -c 2 --mem=2560 -t 90 --wrap 'srun sleep 100'")
    site.sh("sbatch -p compute -J bad --wrap 'exit 3'")
    site.sh("sbatch -p compute --wrap true", user="bob")
    site.sh("sbatch -p compute -H --wrap true")
    site.sh("scancel 4", user="root")
    site.emulator.settle(jobs=True)
    return site


def test_the_table_has_ones_own_jobs_and_their_steps(ended):
    assert ended.sh("sacct").splitlines() == [
        "JobID           JobName  Partition    Account  AllocCPUS      State ExitCode ",
        "------------ ---------- ---------- ---------- ---------- ---------- -------- ",
        "1            a-rather-+    compute                     2  COMPLETED      0:0 ",
        "1.batch           batch                                2  COMPLETED      0:0 ",
        "1.0               sleep                                2  COMPLETED      0:0 ",
        "2                   bad    compute                     1     FAILED      3:0 ",
        "2.batch           batch                                1     FAILED      3:0 ",
    ]


def test_fields_take_abbreviations_widths_and_units(ended):
    shown = {
        "-nX -j 1 -o job%3,jobn%-4 -o elapsed%2,start%5": "  1 a-r+ 00:01:40 ##### ",
        "-nXP -j 1 -o reqmem,reqtres,time,cputimeraw": "2.50G|billing=2,cpu=2,mem=2.50G,node=1|01:30:00|200",
        "-nXp -j 1 -o reqmem --noconvert --delimiter ::": "2560M::",
        "-nXP -j 2 -o reqmem,timelimit --units=G": "6.84G|UNLIMITED",
        "-nP -j 4 -o state,start,timelimit,nodelist": "CANCELLED by 0|None|Partition_Limit|None assigned",
        "-nP -j 1.0 -o jobid,ntasks,user,submitline": "1.0|1||srun sleep 100",
    }
    assert {options: ended.sh(f"sacct {options}").removesuffix("\n") for options in shown} == shown
    assert ended.sh("SACCT_FORMAT=state,exit sacct -nXP -j 2") == "FAILED|3:0\n"
    assert len(ended.sh("sacct -P -o all; sacct -l").splitlines()) == 13


def test_filters_and_time_windows(ended):
    found = {
        "-a": "1 2 3",
        "-u bob": "3",
        "-j 4 -j 3": "3 4",
        "--name bad": "2",
        "-s F": "",
        "-s F,CA -S now-1hour -E now": "2 4",
        "-I 2-4": "1",
        "-k 90": "1",
        "-M other": "",
    }
    assert {options: " ".join(ended.sh(f"sacct -nX -o jobid {options}").split()) for options in found} == found
    start = int(ended.sh("SLURM_TIME_FORMAT=%s sacct -nXP -j 1 -o start"))
    ago = int(ended.sh("date +%s")) - start
    assert ended.sh(f"sacct -nXPT -j 1 -S now-{ago - 10} -E now-{ago - 40} -o elapsedraw,state") == "30|RUNNING\n"


def test_an_arrays_waiting_tasks_come_last_and_a_requeued_job_has_two_runs(site):
    site.sh("sbatch -p compute -a 1-4%2 --wrap 'sleep 3600'")
    site.emulator.advance(600)
    assert site.sh("sacct -nXP -o jobid,jobidraw").split() == ["1_1|2", "1_2|3", "1_[3-4%2]|1"]
    assert site.sh("sacct -nXP --array -s PD -o jobid").split() == ["1_3", "1_4"]
    site.sh("scontrol requeue 1_2")
    assert site.sh("sacct -nXPD -j 1_2 -o state,exitcode,restarts").split() == ["REQUEUED|0:0|0", "PENDING|0:0|1"]


def test_usage_is_not_made_up_and_json_has_the_rest_apis_records(ended):
    assert ended.sh("sacct -nP -j 1.batch -o totalcpu,maxrss") == "00:00:00|\n"
    assert {"TotalCPU of sacct", "MaxRSS of sacct"} <= {entry.subject for entry in ended.emulator.unchecked()}
    assert json.loads(ended.sh("sacct -j 1 --json"))["jobs"] == ended.call("GET", "job/1", root="slurmdb")[1]["jobs"]


def test_bad_input_is_refused(site):
    refusals = {
        "-j 1.x": "Bad job/step specified: 1.x",
        "-o jobid,bogus": 'Invalid field requested: "bogus"',
        "-o dbindex": "does not have the field DBIndex",
        "-o jobid%99999999999": "no field wider than",
        "-S soon": "Invalid time specification",
        "-S tomorrow": "is after end time",
        "-u nobody-here": "Invalid user id",
        "-N 'n[1'": "Invalid node list",
        "--units=X": "Invalid unit type",
        "--batch-script": "does not have the option --batch-script",
    }
    for options, complaint in refusals.items():
        done = site.run(f"sacct {options}")
        assert (done.exit_code, done.stdout) == (1, ""), options
        assert complaint in done.stderr


def test_without_accounting(emulator):
    site = Site(emulator)
    assert [site.run(command).exit_code for command in ("sacct", "sacctmgr show user", "sshare -U")] == [1, 1, 0]
