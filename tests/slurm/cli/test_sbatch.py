"""sbatch and srun."""

import pytest


@pytest.mark.parametrize(
    ("options", "layout", "shown"),
    [
        ("-Jtight -n2 -c2 -t7", "%j %C %l", "tight 4 7:00"),
        ("--job=first --job-name second --time 1-2", "%j %l", "second 1-02:00:00"),
        ("-t 0:61 --mem 2048", "%l %m", "2:00 2G"),
        ("-t unlimited --mem-per-cpu=1g", "%l %m", "UNLIMITED 1G"),
        ("-N 2 --tasks-per-node=3 -x compute-4", "%D %C %x", "2 6 compute-4"),
        ("-p gpu --gres gpu:T4:1", "%P %b", "gpu gres/gpu:T4:1"),
        ("-D sub/../other -A Project --comment 'a b'", "%Z %a %k", "/home/alice/other project a b"),
        ("-p gpu --gres gpu:T4:1 --gpus-per-node 1", "%b", "gres/gpu:T4:1,gres/gpu:1"),
        ("-a 1-9:4%2", "%i", "1_[1,5,9%2]"),
    ],
)
def test_options(site, options, layout, shown):
    assert site.sh(f"sbatch -HQ -p compute {options} --wrap true; squeue -ho '{layout}'") == f"{shown}\n"


def test_the_command_line_beats_variables_and_they_beat_directives(site):
    script = """#!/bin/bash
#PBS -N lost -l walltime=00:09:00

#SBATCH -p gpu -J 'in script'  # why
#SBATCH --comment=a\\ b -c 2
  #SBATCH -c 3
true
#SBATCH -c 4
"""
    site.sh("SBATCH_PARTITION=short SBATCH_JOB_NAME=lost sbatch -H -J typed", stdin=script)
    assert site.sh("squeue -ho '%j|%P|%k|%C|%l'") == "typed|short|a b|2|9:00\n"


@pytest.mark.parametrize(
    ("options", "message", "exit_code"),
    [
        ("--bogus", "unrecognized option '--bogus'", 255),
        ("--no", "option '--no' is ambiguous", 255),
        ("--hold=yes", "option '--hold' doesn't allow an argument", 255),
        ("-t soon", "Invalid --time specification", 255),
        ("-c 0", 'Invalid numeric value "0" for --cpus-per-task.', 1),
        ("--mem 1G --mem-per-cpu 1G", "mutually exclusive", 1),
        ("--gres fpga --gpus-per-node 1", "Invalid generic resource", 1),
        ("-c 2 --cpus-per-gpu 2", "mutually exclusive", 1),
        ("-w ./hosts", "does not have a file as --nodelist", 1),
        ("--bbf file", "pcs-emulator does not have the option --bbf.", 1),
        ("-p missing", "invalid partition specified: missing", 1),
        ("-c 5", "CPU count per node can not be satisfied", 1),
        ("-d afterok:7", "Job dependency problem", 1),
        ("-M other", "No cluster 'other' known by database.", 1),
    ],
)
def test_a_refusal_makes_no_job(site, options, message, exit_code):
    done = site.run(f"sbatch -p compute {options} --wrap true")
    assert (done.stdout, message in done.stderr, done.exit_code, site.jobs("id")) == ("", True, exit_code, [])


def test_an_option_without_effect_is_listed(site):
    site.sh("sbatch -p compute --hint nomultithread --mail-type END --wrap true")
    assert [entry.subject for entry in site.emulator.unchecked()] == ["--hint of a job", "mail_type of a job"]


@pytest.mark.parametrize(
    ("choice", "shown"), [("ALL", "1 2"), ("NONE", ""), ("A", "1"), ("""'ALL,A="3,4"'""", "3,4 2")]
)
def test_export(site, choice, shown):
    site.sh(f"A=1 B=2 sbatch -W -p compute --export {choice} --wrap 'echo $A $B'")
    assert site.sh("cat slurm-1.out") == f"{shown}\n"


def test_wait_gives_an_arrays_highest_exit_code(site):
    assert site.run("sbatch -W -p compute -a 1-3 --wrap 'exit $((SLURM_ARRAY_TASK_ID % 3))'").exit_code == 2


def test_a_rehearsal_makes_no_job(site):
    done = site.run("sbatch --test-only -p compute -n 6 --wrap true")
    assert done.stderr.endswith("using 6 processors on nodes compute-[1-2] in partition compute\n")
    assert site.jobs("id") == []


@pytest.mark.parametrize(("after_commit", "jobs"), [(False, []), (True, [1])])
def test_a_command_is_a_call_that_can_fail(site, after_commit, jobs):
    site.emulator.inject_error("slurm:sbatch", "1800", after_commit=after_commit)
    done = site.run("sinfo > /dev/null; sbatch -W -p compute --wrap true")
    failure = "sbatch: error: Batch job submission failed: Unable to contact slurm controller (connect failure)\n"
    assert (done.stdout, done.stderr, done.exit_code, site.jobs("id")) == ("", failure, 1, jobs)
    calls = [(call.operation, call.caller, call.outcome) for call in site.emulator.calls("slurm")]
    assert calls == [("sinfo", "alice", "OK"), ("sbatch", "alice", "1800")]


def test_srun_makes_a_job_of_its_own(site):
    done = site.run("srun -p compute -N2 -n3 -l sh -c 'sleep 10; echo $SLURM_NODEID $(hostname); exit $SLURM_LOCALID'")
    assert done.stdout == "0: 0 compute-1\n1: 0 compute-1\n2: 1 compute-2\n"
    assert (done.stderr, done.exit_code) == ("srun: error: compute-1: task 1: Exited with exit code 1\n", 1)
    assert site.sh("sacct -nP -o JobID,State,ElapsedRaw") == "1|FAILED|10\n1.0|FAILED|10\n"


def test_an_srun_that_is_killed_cancels_its_job(site):
    assert site.run("timeout 1000 srun -p compute sleep 5000").exit_code == 124
    assert site.jobs("state") == ["CANCELLED"]


def test_srun_makes_steps_in_a_job(site):
    script = """#!/bin/bash
srun -o task-%s-%t.out printenv SLURM_PROCID
for seconds in 10 20; do srun -n 1 -c 1 sleep $seconds & done; wait
srun -n 3 true
echo $(srun hostname | wc -l) $(cat task-*)
"""
    site.sh("sbatch -W -p compute -n 2", stdin=script)
    refusal = "srun: error: Unable to create step for job 1: More processors requested than permitted"
    assert site.sh("cat slurm-1.out") == f"{refusal}\n2 0 1\n"
    steps = site.sh("sacct -nP -o JobID,JobName,NTasks,AllocCPUS,ElapsedRaw").split()[2:]
    assert steps == ["1.0|printenv|2|2|0", "1.1|sleep|1|1|10", "1.2|sleep|1|1|20", "1.3|hostname|2|2|0"]


@pytest.mark.parametrize(
    ("options", "nodes", "seconds"),
    [("", [1, 2, 1], 200), ("--exact", [1, 1, 2], 100), ("-c 2", [1, 2, 1], 200), ("--overlap", [1, 1, 1], 100)],
)
def test_steps_wait_for_each_others_cpus(site, options, nodes, seconds):
    script = f"for i in 1 2 3; do srun -N1 -n1 {options} sleep 100 & done; wait"
    site.sh(f"sbatch -W -p compute -N2 --ntasks-per-node 2 --wrap '{script}'")
    assert site.sh("sacct -nP -o NodeList").split()[2:] == [f"compute-{number}" for number in nodes]
    assert site.sh("sacct -XnP -o ElapsedRaw") == f"{seconds}\n"


def test_variables_in_and_out(site):
    script = "echo $SLURM_GPUS_PER_NODE $SLURM_CPUS_PER_TASK; SLURM_NTASKS=1 srun -c 1 printenv SLURM_CPUS_PER_TASK"
    site.sh(f"SBATCH_GPUS_PER_NODE=1 SBATCH_WAIT=yes SBATCH_NO_REQUEUE=0 sbatch -p gpu -n2 -c2 --wrap '{script}'")
    assert site.sh("cat slurm-1.out; squeue -htall -O Requeue:1,tres-per-task:6").split() == ["1", "2", "1", "1cpu=2"]


def test_a_list_of_more_nodes_than_are_wanted_is_one_to_choose_from(site):
    assert site.sh("srun -p compute -N1 -w 'compute-[3-4]' hostname") == "compute-3\n"
