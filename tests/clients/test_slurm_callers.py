"""Libraries that call Slurm's commands, unchanged, with ours on the PATH."""

import os

import pytest

from tests.slurm.support import Site

pytestmark = pytest.mark.clients


@pytest.fixture(params=[True, False], ids=["accounting", "no accounting"])
def accounting(request):
    return request.param


@pytest.fixture
def site(emulator, accounting, tmp_path, monkeypatch):
    site = Site(emulator, accounting=accounting).group(least=1).queue()
    emulator.slurm_commands("demo", tmp_path / "bin")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    return site


def test_simple_slurm(site, tmp_path):
    from simple_slurm import Slurm

    slurm = Slurm(partition="jobs", job_name="simple", cpus_per_task=2, time="1:00:00", output="%x-%j.out")
    first = slurm.sbatch("echo job $SLURM_JOB_ID; sleep 600")
    second = slurm.sbatch("sleep 600")
    site.emulator.advance(10)
    slurm.squeue.update_squeue()
    assert {job_id: row["ST"] for job_id, row in slurm.squeue.jobs.items()} == {first: "R", second: "R"}
    slurm.scancel.cancel_job(second)
    site.emulator.settle(jobs=True)
    assert site.jobs("state") == ["COMPLETED", "CANCELLED"]
    assert site.sh(f"cat {tmp_path}/simple-1.out") == "job 1\n"


@pytest.mark.parametrize("accounting", [True])  # It watches with sacct alone.
def test_submitit(site, tmp_path):
    import submitit

    executor = submitit.AutoExecutor(folder=tmp_path / "logs")
    executor.update_parameters(slurm_partition="jobs", timeout_min=10, slurm_array_parallelism=2)
    assert executor.cluster == "slurm"
    tasks = executor.map_array(abs, [1, 2, 3])

    def states():
        return [task.get_info(mode="force")["State"].split()[0] for task in tasks]

    site.emulator.advance(10)
    assert states() == ["RUNNING", "RUNNING", "PENDING"]
    tasks[0].cancel()
    site.emulator.settle(jobs=True)
    assert states() == ["CANCELLED", "COMPLETED", "COMPLETED"]
    assert "python" in site.emulator.unchecked()[-1].detail


def test_parsls_provider(site, tmp_path):
    from parsl.jobs.states import JobState
    from parsl.providers import SlurmProvider

    provider = SlurmProvider(partition="jobs", walltime="00:20:00", exclusive=False, mem_per_node=1)
    provider.script_dir = str(tmp_path)
    ids = [provider.submit("sleep 600", tasks_per_node=2) for _ in range(2)]
    site.emulator.advance(10)
    assert [status.state for status in provider.status(ids)] == [JobState.RUNNING] * 2
    assert provider.cancel(ids[:1]) == [True]
    site.emulator.settle(jobs=True)
    assert [status.state for status in provider.status(ids[1:])] == [JobState.COMPLETED]
    assert site.jobs("state") == ["CANCELLED", "COMPLETED"]
    assert site.emulator.unchecked() == []
