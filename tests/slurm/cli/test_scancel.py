SLEEP = "--wrap 'sleep 100000'"
BOOT_SECONDS = 600


def left(site):
    return site.sh("squeue -h -r -t PD,R -S i -o %i").split()


def outcome(site, command):
    done = site.run(command)
    return done.exit_code, done.stderr


def test_ids_and_filters(site):
    for options in ("-J one", "-J two", "-J two -p gpu", "-J three", "-J four"):
        site.sh(f"sbatch -H -p compute {options} {SLEEP}")
    site.sh(f"sbatch -H -p compute {SLEEP}", "bob")
    site.sh("scancel 1,4 99; scancel -n two -p gpu; scancel -t running")
    assert left(site) == ["2", "5", "6"]
    site.sh("SCANCEL_NAME=four scancel 2 5")
    assert left(site) == ["2", "6"]

    denied = "scancel: error: Kill job error on job id 6: Access/permission denied\n"
    assert outcome(site, "scancel -p compute") == (210, denied)
    assert left(site) == ["6"]
    site.sh("scancel --me", "bob")
    assert left(site) == []


def test_a_filter_picks_among_an_arrays_tasks(site):
    site.sh(f"sbatch -p compute -a 1-6%2 {SLEEP}")
    site.emulator.advance(BOOT_SECONDS)
    site.sh("scancel '1_[3,5]'")
    assert left(site) == ["1_1", "1_2", "1_4", "1_6"]
    site.sh("scancel -t PD 1")
    assert left(site) == ["1_1", "1_2"]
    site.sh("scancel 1")
    assert left(site) == []


def test_a_signal_reaches_the_script_only_if_asked_to(site):
    site.sh(f"sbatch -p compute {SLEEP}")
    site.emulator.advance(BOOT_SECONDS)
    site.sh("scancel 1 --signal SIGTERM")
    assert left(site) == ["1"]
    assert outcome(site, "scancel -v --full -s TERM 1") == (0, "scancel: Signal 15 to full job 1\n")
    site.emulator.advance(5)
    assert site.jobs("state") == ["FAILED"]


def test_bad_input_cancels_nothing(site):
    site.sh(f"sbatch -H -p compute {SLEEP}")
    expected = {
        "": "scancel: error: No job identification provided\n",
        "1 abc": "scancel: error: Invalid job id abc\n",
        "-u carol": "scancel: error: Invalid user name: carol\n",
        "-s NOPE 1": "Unknown job signal: NOPE\n",
        "1.0": "scancel: error: pcs-emulator does not have signals for a single step, such as 1.0.\n",
        "-i 1": "scancel: error: pcs-emulator does not have the option --interactive.\n",
    }
    for options, message in expected.items():
        assert outcome(site, f"scancel {options}") == (1, message)
    site.sh("scancel -n ''; scancel -w ''; scancel -p ''")
    assert left(site) == ["1"]
