"""Scripts that would never end, or would fill the memory."""

import gc
import threading
import weakref

import pytest

from pcs_emulator.shell import files, limits
from tests.slurm.support import Site


@pytest.mark.parametrize(
    ("script", "limit"),
    [
        ("while true; do :; done", "maximum command count exceeded (100000)"),
        ("yes", "output limit"),
        ("x=$(seq 90000); while true; do echo $x; done", "output is over the limit"),
        ("f() { f; }; f", "maximum function depth"),
        ("echo ./a > a; ./a", "deeper than the limit of 32"),
        ("echo '$0' > a; ./a", "deeper than the limit of 32"),
        ("x=a; while true; do x=$x$x; done", "variable byte limit"),
        ("seq 90000 > a; while true; do cat a >> b; done", "file too large"),
        ("seq 90000 > a; while true; do cp a $((i++)); done", "filesystem full"),
        ("seq 90000 > a; for i in $(seq 140); do cat a > $i; done", "over the limit of 64 MiB"),
        ("while true; do squeue -h; done", "called squeue more often than the limit"),
    ],
)
def test_a_limit_ends_the_command_and_is_named(site, script, limit):
    done = site.run(script)
    assert (done.exit_code, limit in done.stderr) == (1, True), done.stderr
    assert site.sh("rm -f ./*; sbatch -W --wrap 'echo fine' > /dev/null; cat slurm-1.out") == "fine\n"


def test_recursion_that_bashkit_does_not_bound_ends_by_time(site, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BUSY_SECONDS", 0.5)
    assert "longer than the limit of 0.5" in site.run("x='eval $x'; eval $x").stderr


def test_a_loop_in_jq_leaves_the_shell_usable(site, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BUSY_SECONDS", 1)
    assert "limit of the shell: jq" in site.run("jq -n 'until(false; .)'").stderr
    assert site.sh("echo 2 | jq '[range(.)] | length'") == "2\n"


def test_yes_may_answer_a_question(site):
    assert site.sh("yes | sudo sacctmgr add account a > /dev/null; sacctmgr -nP show account a format=account") == "a\n"


def test_a_scripts_own_talk_of_limits_is_only_text(site):
    assert site.sh("echo 'api: rate limit (10) exceeded' >&2; echo on") == "on\n"


def test_a_job_that_meets_a_limit_fails_and_is_listed(site, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SLEEPS", 50)
    site.sh("sbatch --wrap 'while true; do sleep 1; done'")
    site.emulator.settle(jobs=True)
    assert site.jobs("state") == ["FAILED"]
    assert "limit of 50 times" in site.sh("cat slurm-1.out")
    assert "limit of 50 times" in site.emulator.unchecked()[0].detail


def test_jobs_that_submit_each_other_for_ever_come_to_an_end(site, monkeypatch):
    monkeypatch.setattr(limits, "MAX_GENERATIONS", 3)
    site.sh("printf '#!/bin/sh\\nsbatch again.sh' > again.sh; sbatch again.sh")
    site.emulator.settle(jobs=True)
    assert site.jobs("state") == ["COMPLETED"] * 3 + ["FAILED"]


def test_only_the_latest_output_files_are_kept(site, monkeypatch):
    monkeypatch.setattr(files, "MAX_OUTPUT_FILES", 2)
    site.sh("sbatch -W -a 1-3%1 --wrap ls")
    assert site.sh("ls") == "slurm-1_2.out\nslurm-1_3.out\n"
    assert [entry.subject for entry in site.emulator.unchecked()] == ["the output files of jobs"]


def test_a_reset_ends_waiting_scripts_and_frees_them(site):
    site.sh("sbatch -a 1-4 --wrap 'while true; do sleep 900 & wait; done'; sleep 10")
    with site.emulator._core as world:
        shells = weakref.ref(world.shells)
    del world
    assert "pcs-shell" in [thread.name for thread in threading.enumerate()]
    site.emulator.reset()
    gc.collect()
    assert "pcs-shell" not in [thread.name for thread in threading.enumerate()]
    assert shells() is None


def test_no_loop_outlives_a_reset_to_hold_up_the_next_scripts(emulator):
    for _ in range(5):
        emulator.configure(timing="manual")
        site = Site(emulator).group(kind="c6i.16xlarge", least=1).queue(Default="YES")
        site.sh("sbatch -a 1-30 --wrap 'while true; do sleep 900 & wait; done'; sleep 10")
        assert site.sh("squeue -ht R | wc -l") == "30\n"
        emulator.reset()
