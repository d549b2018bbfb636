SLEEP = "--wrap 'sleep 100000'"
BOOT_SECONDS = 600


def lines(site, options):
    return site.sh(f"sinfo -h {options}").splitlines()


def test_lines_divide_by_state_in_slurms_order(site):
    site.sh(f"sbatch -p compute -c 4 {SLEEP}; sbatch -p compute {SLEEP}")
    site.emulator.advance(BOOT_SECONDS)
    site.sh(f"sbatch -p gpu {SLEEP}")
    site.emulator.advance(5)
    assert site.sh("sinfo -p compute,gpu") == (
        "PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST\n"
        "compute      up   infinite      2  idle~ compute-[3-4]\n"
        "compute      up   infinite      1    mix compute-2\n"
        "compute      up   infinite      1  alloc compute-1\n"
        "gpu          up   infinite      1   mix# gpu-1\n"
        "gpu          up   infinite      1  idle~ gpu-2\n"
    )
    assert lines(site, "-o '%F %C'") == ["3/3/0/6 6/18/0/24"]
    assert lines(site, "-s -p short") == ["short        up      10:00          2/2/0/4 compute-[1-4]"]
    assert lines(site, "-t mix -o '%P %D %t'") == ["compute 1 mix", "gpu 1 mix#", "short 1 mix"]
    assert lines(site, "-t 'mix&~powering_up' -o %N") == ["compute-2"]
    assert lines(site, "-N -n compute-2 -o '%N %P'") == ["compute-2 compute", "compute-2 short"]


def test_nodes_of_different_sizes_share_a_line_unless_it_is_exact(site):
    site.group("big", "c6i.4xlarge", most=1).queue("a-queue-of-both", ["compute", "big"], Default="YES")
    assert lines(site, "-p a-queue-of-both -o '%P %c %N'") == ["a-queue-of-both* 4+ big-1,compute-[1-4]"]
    assert lines(site, "-p a-queue-of-both -e -S -c -o '%c %N'") == ["8 big-1", "4 compute-[1-4]"]
    assert lines(site, "-n big-1")[-2:] == [
        "short               up      10:00      0    n/a ",
        "a-queue-of-both*    up   infinite      1  idle~ big-1",
    ]


def test_a_node_that_a_waiting_job_is_to_get_is_marked(site):
    site.sh(f"sbatch -p gpu --gres=gpu:1 -t 60 {SLEEP}")
    site.emulator.advance(BOOT_SECONDS)
    site.sh(f"sbatch -p gpu -w gpu-1 --gres=gpu:1 {SLEEP}")
    site.emulator.advance(60)
    assert lines(site, "-p gpu -O 'NodeHost:6,StateLong:7,GresUsed:'") == [
        "gpu-1 mixed- gpu:T4:1(IDX:0)",
        "gpu-2 idle~  gpu:T4:0(IDX:N/A)",
    ]


def test_reasons(site):
    for name in ("compute-1", "compute-3"):
        site.call("POST", f"node/{name}", {"state": ["DRAIN"], "reason": "bad disk"}, user="root")
    assert lines(site, "-R -o '%E|%U|%T|%N|%F'") == ["bad disk|root(0)|drained~|compute-[1,3]|0/0/2/2"]


def test_bad_input_and_a_controller_that_cannot_be_reached(site):
    assert 'Bad state string: "sleepy"' in site.run("sinfo -t sleepy").stderr
    assert site.run("sinfo --yaml").stderr == "sinfo: error: pcs-emulator does not have the option --yaml.\n"
    site.emulator.inject_error("slurm:sinfo", "1800")
    done = site.run("sinfo")
    assert (done.exit_code, done.stdout) == (1, "")
    assert done.stderr == "slurm_load_partitions: Unable to contact slurm controller (connect failure)\n"
