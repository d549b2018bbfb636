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


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Los_Angeles", "Asia/Kolkata"])
def test_times_are_read_and_printed_in_the_zone_that_date_has(site, zone):
    submit = "date +%FT%H:%M; sbatch -Q -p compute --wrap true"
    read = "sacct -nXP -S $(date -d '10 minutes ago' +%FT%T) -o submit; squeue -ho %V; scontrol show job | grep Submit"
    minute, *shown = site.sh(f"export TZ={zone}; {submit}; {read}Time").splitlines()
    assert [minute in line for line in shown] == [True] * 3
    dated = site.sh(f"export TZ={zone}; date '+%Z %z %s'; SLURM_TIME_FORMAT='%Z %z %s' squeue -ho %V").splitlines()
    assert dated[0] == dated[1]
    heading = site.sh(f"export TZ={zone}; date '+%a %b %d %H:%M'; sinfo -l").splitlines()
    assert heading[1].startswith(heading[0])


def test_midnight_is_the_zones(site):
    def advance_to(hour):
        site.emulator.advance((hour * 3600 - int(site.sh("date +%s"))) % 86_400)

    advance_to(13)
    site.sh("sbatch -p compute --wrap true")
    site.emulator.settle(jobs=True)
    advance_to(16)  # Tokyo's day began an hour ago.
    assert site.sh("sacct -nXP -o jobid") == "1\n"
    assert site.sh("export TZ=Asia/Tokyo; sacct -nXP -o jobid; sacct -nXP -o jobid -S today") == ""


@pytest.mark.parametrize(
    "zone", ["Nowhere/Land", "localtime", "/usr/share/zoneinfo/Japan", "../zoneinfo/Japan", "Asia"]
)
def test_what_is_no_zones_name_is_utc(site, zone):
    site.sh(f"TZ={zone} sbatch -p compute -b 2036-07-01 --wrap true")
    assert site.sh(f"squeue -ho %S; TZ={zone} squeue -ho %S") == "2036-07-01T00:00:00\n" * 2
    assert "TZ of squeue" in str(site.emulator.unchecked())


def test_a_day_and_a_time_may_be_joined_in_several_ways(site):
    def read(text):
        return site.run(f"TZ=Europe/Berlin sacct -S '{text}' -E 2000-01-01").stderr

    spellings = ["2036-01-02 08:00", "2036-01-02 08:00:00", "2036-01-02-08:00", "2036-01-02T8:00 AM", "08:00 01/02/36"]
    for text in [*spellings, "010236-08:00", "01.02.36 08:00", "2036-01-02T07:00:00Z"]:
        assert "Start time (2036-01-02T08:00:00)" in read(text), text
    assert read("tomorrow 12:00") == read("noon tomorrow") == read("tomorrow").replace("T00", "T12", 1)
    assert "is after end time" in read("now+9999999999weeks")
    for text in ("2036-01-02 25:00", "2036-02-30", "today tomorrow", "08:00 09:00", "2036-01-02 08"):
        assert "Invalid time specification" in read(text), text
    site.sh("TZ=Europe/Berlin sbatch -p compute -b '2036-07-01 08:00' --wrap true")
    assert site.sh("squeue -ho %S") == "2036-07-01T06:00:00\n"
