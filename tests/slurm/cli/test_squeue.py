import json

import pytest

SLEEP = "--wrap 'sleep 100000'"
BOOT_SECONDS = 600


def lines(site, options, user="alice"):
    return site.sh(f"squeue -h {options}", user).splitlines()


@pytest.fixture
def busy(site):
    """Job 1 has every node of compute for two hours, 2 and 3 wait for them, and 4 is held."""
    site.sh(f"sbatch -p compute -N 4 --exclusive -t 2:00:00 -J a-long-job-name {SLEEP}")
    site.emulator.advance(BOOT_SECONDS)
    site.sh(f"sbatch -p compute -c 4 -t 30 -J next --mem=2G {SLEEP}")
    site.sh(f"sbatch -p compute,short -t 5 -J later {SLEEP}", "bob")
    site.sh(f"sbatch -p gpu -H -t 1-12 -J parked {SLEEP}")
    site.emulator.advance(60)
    return site


def test_the_default_listing_follows_a_job_from_boot_to_purge(site):
    header = "             JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)\n"
    site.sh("sbatch -p compute -J a-long-job-name --wrap 'exit 3'")
    site.emulator.advance(5)
    assert lines(site, "-o '%t %R'") == ["CF compute-1"]
    assert lines(site, "-t running") == []

    site.emulator.settle(jobs=True)
    assert site.sh("squeue -j 1") == header
    assert lines(site, "-t all") == [
        "                 1   compute a-long-j    alice  F       1:00      1 (NonZeroExitCode)"
    ]

    site.emulator.advance(301)
    gone = site.run("squeue -j 1")
    assert (gone.exit_code, gone.stderr) == (1, "slurm_load_jobs error: Invalid job id specified\n")
    assert site.sh("squeue -j 1,2") == header


def test_filters_and_orders(busy):
    expected = {
        "": "2 1 3 4",
        "-S i": "1 2 3 4",
        "--sort=u,-i": "4 2 1 3",
        "-S -l": "4 1 2 3",
        "--me": "2 1 4",
        "--notme": "3",
        "-u bob,root": "3",
        "--job 1,4,99": "1 4",
        "-t pd -p short,gpu": "3 4",
        "-t R,special_exit": "1",
        "-n NEXT,parked": "2 4",
        "-w compute-[2-3]": "1",
        "-A nobody": "",
        "-P -u bob": "3 3",
        "--start": "2 3 4",
    }
    assert {options: " ".join(lines(busy, f"{options} -o %i")) for options in expected} == expected


def test_formats(busy):
    assert busy.sh("squeue -j 4 -o '> %.4j|%4j|%.5l|%.3T %m'") == "> NAME|NAME|TIME_|STA MIN_MEMORY\n" + (
        "> park|park|1-12:00:00|PEN 0\n"
    )
    assert lines(busy, "-j 2 -O 'jobid:.3,Account:|,MinMemory:4 ,Reason'") == ["  2(null)|2G   Resources           "]
    assert lines(busy, "-j 2 --noconvert -o %m") == ["2048M"]
    assert lines(busy, "-s -o '%i %j %N'") == ["1.batch batch compute-1"]
    assert busy.sh("squeue -j 2 -o %i -M demo") == "CLUSTER: demo\nJOBID\n2\n"
    assert busy.sh("SQUEUE_FORMAT=%i SQUEUE_USERS=bob squeue") == "JOBID\n3\n"
    assert busy.sh("SQUEUE_FORMAT=%i SQUEUE_USERS=bob squeue -h -u alice -t R -O JobID:") == "1\n"
    header, row = busy.sh("squeue -j 1 -o %all").splitlines()
    assert dict(zip(header.split("|"), row.split("|"), strict=True))["NODELIST"] == "compute-[1-4]"


def test_json_has_the_records_of_the_rest_api(busy):
    assert json.loads(busy.sh("squeue -u bob --json"))["jobs"] == busy.call("GET", "job/3")[1]["jobs"]


def test_waiting_jobs_are_expected_when_the_running_one_reaches_its_limit(busy):
    [end] = lines(busy, "-j 1 -o %e")
    assert lines(busy, "--start -o '%i %S %Y'") == [f"2 {end} compute-1", f"3 {end} compute-2", "4 N/A (null)"]


def test_an_arrays_waiting_tasks_share_a_line(site):
    site.sh(f"sbatch -p compute -a 1-5%2 {SLEEP}")
    site.emulator.advance(BOOT_SECONDS)
    assert lines(site, "-o '%i %A %K'") == ["1_[3-5%2] 1 3-5%2", "1_1 2 1", "1_2 3 2"]
    assert lines(site, "-r -t PD -o %i") == ["1_3", "1_4", "1_5"]
    assert lines(site, "-j 1_4,1_1 -o %i") == ["1_4", "1_1"]

    site.sh(f"sbatch -p compute -H -a 0-20:5 {SLEEP}; sbatch -p compute -H -a 0-100:5 {SLEEP}")
    assert lines(site, "-j 4,5 -S i -o %i") == ["4_[0,5,10,15,20]", "5_[0-100:5]"]


def test_a_name_is_not_read_as_a_format(site):
    site.sh(f"sbatch -p compute -H -J '%u $(id) {{0}}' {SLEEP}")
    assert lines(site, "-o %j") == ["%u $(id) {0}"]


def test_bad_input(site):
    expected = {
        "-j abc": (1, "Invalid job id: abc"),
        "-t sleepy": (1, "Invalid job state specified: sleepy"),
        "-w nope": (1, "Invalid node name nope"),
        "-S '?'": (1, "Invalid sort specification: ?"),
        "stray": (1, "Unrecognized option: stray"),
        "-u carol": (0, "Invalid user: carol"),
        "-O Bogus": (0, "Invalid job format specification: Bogus"),
        "-O HetJobID": (1, "pcs-emulator does not have the field HetJobID."),
        "-i 5": (1, "pcs-emulator does not have the option --iterate."),
        "-o %99999999999i": (1, "pcs-emulator prints no field wider than 10000 characters."),
    }
    for options, (exit_code, message) in expected.items():
        done = site.run(f"squeue {options}")
        assert (done.exit_code, done.stderr.splitlines()[0]) == (exit_code, f"squeue: error: {message}")
