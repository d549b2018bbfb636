"""Which commands an injected error or a cluster that is not usable can fail."""

from tests.slurm.support import Site
from tests.support import create_cluster, prepare

CAUSE = "Unable to contact slurm controller"
SUCCEEDING = ["sbatch --version", "scancel -V", "scontrol show hostnames 'a[1-2]'", "scontrol version", "sacct -e"]
FAILING = ["sbatch --bogus", "sbatch missing.sh", "sbatch -t soon --wrap true", "scancel", "srun", "squeue -t sleepy"]


def test_a_command_that_asks_nothing_leaves_an_injected_error_alone(site):
    commands = [*SUCCEEDING, *FAILING, "sacctmgr version", "scontrol bogus"]
    usual = [site.run(command) for command in commands]
    site.emulator.inject_error("slurm:*", "1800")
    assert [site.run(command) for command in commands] == usual
    assert CAUSE in site.run("squeue").stderr
    outcomes = [call.outcome for call in site.emulator.calls("slurm")]
    assert outcomes == [*outcomes[: len(commands)] * 2, "1800"]
    assert set(outcomes[: len(SUCCEEDING)]) == {"OK"}


def test_each_command_that_asks_meets_it_and_warns_once(site):
    asking = ["sacct", "sacctmgr show tres", "scancel 1", "scontrol show config", "sinfo", "srun true", "sshare -U"]
    for command in asking:
        site.emulator.inject_error("slurm:*", "1800")
        assert CAUSE in site.run(command).stderr, command
    assert site.run("squeue -u stranger").stderr.count("Invalid user") == 1


def test_sshare_asks_even_without_accounting(emulator):
    site = Site(emulator)
    emulator.inject_error("slurm:sshare", "1800")
    assert CAUSE in site.run("sshare -U").stderr


def test_a_cluster_that_is_not_usable_fails_only_those_that_ask(emulator):
    create_cluster(prepare(emulator).client("pcs"))
    assert [emulator.shell("demo", command).exit_code for command in SUCCEEDING] == [0] * len(SUCCEEDING)
    assert "unrecognized option" in emulator.shell("demo", "sbatch --bogus").stderr
    assert CAUSE in emulator.shell("demo", "squeue").stderr
