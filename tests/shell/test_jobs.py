"""Jobs that run their scripts."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some


def submit(site, script, options=""):
    return int(site.sh(f"sbatch --parsable {options}", stdin=f"#!/bin/bash\n{script}\n"))


def outcome(site, job_id=1):
    """Its state, exit and seconds, and its output without Slurm's own lines."""
    site.emulator.settle(jobs=True)
    record = site.sh(f"sacct -XnPj {job_id} -o State,ExitCode,ElapsedRaw").strip()
    lines = site.run(f"cat slurm-{job_id}.out").stdout.splitlines()
    return record, [line for line in lines if "error: *** JOB" not in line]


def details(site):
    return [entry.detail for entry in site.emulator.unchecked()]


@pytest.mark.parametrize(
    ("script", "options", "record", "output"),
    [
        ("echo out; echo err >&2; echo more", "", "COMPLETED|0:0|60", ["out", "err", "more"]),
        ("for i in 1 2 3; do sleep 100; done; exit 3", "", "FAILED|3:0|300", []),
        ("set -e; sleep 5; cat /missing 2> /dev/null; sleep 100", "", "FAILED|1:0|5", []),
        ("sleep 5; kill -9 $$", "", "FAILED|0:9|5", []),
        (
            "echo $1 $SLURM_NTASKS $(hostname) $PWD",
            "-n 2 /dev/stdin one",
            "COMPLETED|0:0|60",
            ["one 2 compute-1 /home/alice"],
        ),
        ("sleep 300; echo just", "-t 5", "COMPLETED|0:0|300", ["just"]),
        ("echo a; sleep 301; echo late", "-t 5", "TIMEOUT|0:0|300", ["a"]),
        ("while true; do sleep 7; done", "-t 5", "TIMEOUT|0:0|300", []),
        ("srun sleep infinity", "-t 5", "TIMEOUT|0:0|300", []),
        ("trap 'echo bye' EXIT; sleep 900 & sleep 5; exit 2", "", "FAILED|2:0|5", ["bye"]),
        ("trap 'echo warned; exit' USR2; sleep 900 & wait", "-t 2 --signal B:USR2@45", "COMPLETED|0:0|75", ["warned"]),
        ("sleep 900", "-t 2 --signal B:USR2@45", "FAILED|0:12|75", []),
        ("echo $SLURM_RESTART_COUNT; [ $SLURM_RESTART_COUNT ] || scontrol requeue 1", "", "COMPLETED|0:0|60", ["1"]),
        ("true || # why\nsleep 30\necho on; exit 3", "", "FAILED|3:0|60", ["on"]),
        ("(sleep 20; touch a) & (exit 0); wait; test -e a", "", "COMPLETED|0:0|20", []),
        ("set -e; ulimit -s unlimited; echo '# kill $$'; exit 130", "", "FAILED|130:0|60", ["# kill $$"]),
        ("trap '' TERM; trap - TERM; sleep 80; echo no", "-t 1", "TIMEOUT|0:0|60", []),
        ("sleep 80; echo no; trap '' TERM", "-t 1", "TIMEOUT|0:0|60", []),
        ("signal=TERM; trap -- 'echo trapped; exit' $signal; sleep 80", "-t 1", "TIMEOUT|0:0|60", ["trapped"]),
        ("echo $SLURM_JOB_NAME >&2", "-J 'cp: file too large'", "COMPLETED|0:0|60", ["cp: file too large"]),
        ("true", "-o /tmp", "FAILED|0:53|0", []),
        ("cat", "-i /missing", "FAILED|0:53|0", []),
    ],
)
def test_how_a_job_ends(site, script, options, record, output):
    submit(site, script, options)
    assert outcome(site) == (record, output)
    assert details(site) == []


@pytest.mark.parametrize(
    ("script", "output"),
    [
        ("echo a; sleep 900; echo no", ["a"]),
        ("srun bash -c 'echo a; sleep 900; echo no'; echo no", ["a"]),
        ("trap 'echo trapped; exit 1' TERM; sleep 900; echo no", ["trapped"]),
        ("trap 'echo bye' EXIT; sleep 900; echo no", ["bye"]),
        ("trap 'echo trapped; exit 1' TERM; (sleep 900; echo no) & wait; echo no", ["trapped"]),
        ("trap 'echo trapped' TERM; sleep 900; sleep 10; echo within; sleep 25; echo no", ["trapped", "within"]),
        ("trap 'echo bye' EXIT; srun sleep 900 | cat; echo no", ["bye"]),
        ("set -eu; trap 'echo bye' EXIT; trap 'echo trapped; exit 1' TERM; sleep 900 > log", ["trapped", "bye"]),
        ("trap : ERR; trap 'echo trapped; exit' TERM; sleep 900; echo no", ["trapped"]),
        ("trap 'echo trapped; exit' TERM; sudo sleep 900", ["trapped"]),
        ("trap 'echo trapped; exit' TERM; bash -c 'sleep 900; echo no' & wait", ["trapped"]),
        ("sudo timeout 1000 bash -c 'echo a; sleep 900; echo no'", ["a"]),
        ("trap '' TERM; sleep 900; echo no", []),
        ("trap 'exit 1' TERM; bash -c 'sleep 900; echo no'; echo no", []),
    ],
)
def test_a_script_gets_no_further_than_its_cancellation(site, script, output):
    submit(site, script)
    site.sh("sleep 100; scancel 1; sleep 2000")
    record, printed = outcome(site)
    assert (record.split()[0], printed) == ("CANCELLED", output)


@pytest.mark.parametrize(
    ("script", "record", "output"),
    [
        ("set -euo pipefail; srun sleep 5 & wait; exit 0", "COMPLETED|0:0|5", []),
        ("seq 3 | while read n; do sleep 1; echo $n; done", "COMPLETED|0:0|3", ["1", "2", "3"]),
        ("sleep 5 & p=$!; wait $p; wait $p 2> log; [ $! = $p ]", "COMPLETED|0:0|5", []),
        ("IFS=,; sleep 5 & sleep 9 & true & wait -n; wait -n; echo next; wait", "COMPLETED|0:0|9", ["next"]),
        ("sleep 1; (bash -c 'exit 255' || touch failed) & wait; [ ! -e failed ]", "FAILED|1:0|1", []),
        ("sleep 1; srun false 2> log | true; exit ${PIPESTATUS[0]}", "FAILED|1:0|1", []),
        ("sleep 900 & sleep 1; exit 3", "FAILED|3:0|1", []),
        (
            "for n in 1 2 3; do sleep 5 & while [ $(jobs -rp | wc -l) -ge 2 ]; do sleep 1; done; done; wait",
            "COMPLETED|0:0|10",
            [],
        ),
    ],
)
@pytest.mark.parametrize("traps", [":", "trap : EXIT", "trap : EXIT TERM"])
def test_a_trap_that_gets_no_signal_changes_nothing(site, traps, script, record, output):
    submit(site, f"{traps}\n{script}")
    assert outcome(site) == (record, output)


@pytest.mark.parametrize(
    ("script", "record", "output"),
    [
        ("set -e; sleep 900 & trap 'kill $!; echo saved $?' EXIT; sleep 1; exit 0", "COMPLETED|0:0|1", ["saved 0"]),
        ("set -e; sleep 900 & trap 'false; echo no' EXIT; sleep 1", "FAILED|1:0|1", []),
        ("sleep 900 & trap 'echo $?; exit 5' EXIT; sleep 1; exit 4", "FAILED|5:0|1", ["4"]),
        ("trap 'kill $!' USR1; sleep 900 & wait $!; wait $!; echo $?", "COMPLETED|0:0|240", ["143"]),
        ("trap 'echo saved; exit 0' USR1; sleep 900 & wait -n", "COMPLETED|0:0|240", ["saved"]),
    ],
)
def test_traps_and_background_jobs(site, script, record, output):
    submit(site, script, "-t 5 --signal B:USR1@60")
    assert outcome(site) == (record, output)


def test_more_background_jobs_than_the_shell_has_do_not_pass_unseen(site):
    farm = "for i in $(seq 100); do sleep 10 & done; wait"
    assert "limit of 63 background jobs" in site.run(farm).stderr
    submit(site, farm)
    site.emulator.settle(jobs=True)
    assert "It ran only in part. It has more than the limit of 63" in details(site)[0]


def test_a_missing_file_is_no_lacking_program(site):
    submit(site, 'set -e; run() { "$@"; }; run sleep 5\nsort < input')
    assert (outcome(site)[0], details(site)) == ("FAILED|1:0|5", [])


def test_a_trapped_signal_ends_a_wait_and_not_the_job(site):
    submit(site, "trap 'echo trapped' USR1\nsleep 900 &\nwait $!\necho $?\nwait $!\necho $?")
    site.sh("sleep 100; scancel --batch --signal USR1 1")
    assert outcome(site) == ("COMPLETED|0:0|900", ["trapped", "138", "0"])


def test_a_lost_node_stops_the_script_and_the_job_starts_again(site):
    submit(site, "echo began >> log; sleep 100; echo ended >> log")
    site.emulator.advance(50)
    site.emulator.interrupt("compute-1")
    site.emulator.advance(200)
    assert site.sh("cat log") == "began\n"
    site.emulator.settle(jobs=True)
    assert site.sh("cat log") == "began\nbegan\nended\n"


def test_a_requeued_script_runs_its_trap_first(site):
    submit(site, "trap 'echo saved; srun true; exit' TERM; echo began; sleep 100", "--open-mode append")
    site.sh("sleep 50; scontrol requeue 1")
    refusal = "srun: error: Unable to create step for job 1: Job/step already completing or completed"
    assert outcome(site) == ("COMPLETED|0:0|100", ["began", "saved", refusal, "began"])


def test_signals_and_background_jobs_end_the_same_way_every_time(site):
    submit(site, "trap 'echo warned; exit' USR2; sleep 900 & wait", "-a 1-60 -o %a.out -t 2 --signal B:USR2@45")
    site.emulator.settle(jobs=True)
    assert site.sh("cat *.out") == "warned\n" * 60


def test_a_finished_job_can_be_requeued(site):
    submit(site, "echo run $SLURM_RESTART_COUNT", "--open-mode append")
    site.sh("sleep 100; scontrol requeue 1")
    assert outcome(site) == ("COMPLETED|0:0|60", ["run", "run 1"])


def test_jobs_share_files_and_submit_each_other(site):
    submit(site, "until [ -e ready ]; do sleep 10; done; cat ready")
    submit(site, "sleep 25; sbatch --wrap 'echo from $SLURM_JOB_ID > ready'")
    assert outcome(site) == ("COMPLETED|0:0|30", ["from 3"])


@pytest.mark.parametrize(
    ("script", "lacking"),
    [
        ("#!/bin/bash\ntouch ran; module load mpi; sleep 100; mpirun solve; exit 4", "module, mpirun"),
        ("#!/bin/bash\ntouch ran; sleep 100; srun -n $N --mpi=pmix ./solve; exit 4", "./solve"),
        ("#!/bin/bash\ntouch ran; source /fsx/env.sh; sleep 100; exit 4", "/fsx/env.sh"),
        ("#!/usr/bin/env python3\nsleep 100\nexit 4", "python3"),
    ],
)
def test_a_script_with_a_lacking_program_is_estimated_and_listed(site, script, lacking):
    site.emulator.submit_job("jobs", script, user="alice")
    assert outcome(site) == ("FAILED|4:0|100", [])
    assert site.sh("ls") == ""
    (detail,) = details(site)
    assert f"It did not run. The node lacks {lacking}:" in detail


def test_the_estimate_takes_over_at_a_lacking_program_that_nobody_could_foresee(site):
    submit(site, "echo a\nsolver=solve\n$solver\nsleep 100\necho no")
    assert outcome(site) == ("COMPLETED|0:0|100", ["a"])
    assert "It ran only in part. The node lacks solve" in details(site)[0]


def test_an_outcome_wins_and_an_answer_lets_a_script_run(site):
    site.emulator.answer_command("solve", stdout="solved\n", exit_code=5)
    site.emulator.job_outcome(seconds=7, exit_code=0, times=1)
    for _ in range(2):
        submit(site, "sleep 100; solve")
    assert [outcome(site, 1), outcome(site, 2)] == [("COMPLETED|0:0|7", []), ("FAILED|5:0|100", ["solved"])]


def test_a_job_from_the_rest_api_has_its_environment_and_arguments(site):
    job = {"script": "#!/bin/sh\necho $A $1", "environment": ["A=a=b"], "argv": ["name", "one"]}
    site.call("POST", "job/submit", {"job": job | {"current_working_directory": "/new/folder"}})
    site.emulator.settle(jobs=True)
    assert site.sh("cat /new/folder/slurm-1.out") == "a=b one\n"


def test_names_and_comments_stay_text(site):
    name = "$(touch x) `touch y`; %j'\"\\"
    site.emulator.submit_job(
        "jobs", 'printf "%s\\n" "$SLURM_JOB_NAME"; srun printenv SLURM_JOB_NAME', "alice", name=name, comment=name
    )
    assert site.sh("squeue -ho '%j %k'") == f"{name} {name}\n"
    assert outcome(site)[1] == [name, name]
    assert site.sh("ls") == "slurm-1.out\n"


@pytest.mark.parametrize("timing", ["fast", "instant"])
def test_a_shortened_sleep_counts_in_full_towards_the_limit(site, timing):
    site.emulator.configure(timing=timing)
    submit(site, "sleep 200 & sleep 100; echo a; wait; sleep 99; echo b", "-t 5")
    submit(site, "for i in 1 2 3; do sleep 101; echo $i; done", "-t 5")
    assert [(record.split("|")[0], output) for record, output in (outcome(site, 1), outcome(site, 2))] == [
        ("COMPLETED", ["a", "b"]),
        ("TIMEOUT", ["1", "2"]),
    ]


@pytest.mark.parametrize("timing", ["fast", "instant"])
def test_shortened_jobs_turn_no_right_script_wrong(site, timing):
    site.emulator.configure(timing=timing)
    submit(site, "end=$(($(date +%s) + 600)); while [ $(date +%s) -lt $end ]; do sleep 60; done; echo > done", "-t 11")
    assert site.sh("sleep 1000; test -e done; echo $?") == "0\n"
    waits = "timeout 500 srun sleep 3600; echo $?; timeout 4000 sbatch -QW --wrap 'sleep 3600'; echo $?"
    assert (
        site.sh("sbatch -QW -t 2 -o out --wrap \"trap 'sleep 5; echo saved' TERM; sleep 900\"; sleep 9; tail -1 out")
        == "saved\n"
    )
    assert site.sh(waits) == "124\n0\n"


STATEMENTS = [
    *("sleep 2", "sleep 3", "x=$((x + 1))", "list+=($x)", "export y=$x", "cd /tmp", "shift", "set -e", "set -u"),
    *("set -o pipefail", "false", "false | true", "exit 4", "f() { echo f $x; }", "echo $LINENO $? $# ${1:-}"),
    *("echo $x ${list[@]} $PWD", "echo $unset", "bash -c 'echo $y'", "true &&\nsleep 5", "# a; sleep 7"),
    *("echo 'a; sleep 7;'", "true ||\nsleep 5", "false &&\n\nsleep 5", "!\nsleep 1"),
    *("cat << END\nsleep 7\nEND", "if true; then\nsleep 1\nfi", "echo \\\nsleep 7", "type -t f"),
]  # fmt: skip


@settings(max_examples=60)
@given(some.lists(some.sampled_from(STATEMENTS), max_size=10))
def test_a_script_that_is_cut_at_its_sleeps_does_what_a_whole_one_does(site, statements):
    """A script that names `alias` is never cut."""
    script = "\n".join(["x=0", *statements, "sleep 1", "echo $x"])
    cut, whole = (submit(site, f"{first}; {script}", "/dev/stdin a b c") for first in ("true", "alias"))
    assert outcome(site, cut) == outcome(site, whole)
