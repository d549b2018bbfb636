"""Programs that the node lacks, and those that a test gives it."""

import pytest


@pytest.mark.parametrize(
    ("pattern", "command", "stdout"),
    [
        ("ls", "ls -l /home", "answered\n"),
        ("ls", "echo ls", "ls\n"),
        ("ls /a", "ls /a; cd /tmp; touch b; ls $PWD", "answered\nb\n"),
        ("squeue", "sudo -u bob /opt/slurm/bin/squeue --me | wc -l", "1\n"),
        ("solve a.cfg", 'name=a; su - bob -c "solve $name.cfg"', "answered\n"),
        ("solve", "for i in 1 2; do FOO=/a/b timeout 5 solve $i; done", "answered\n" * 2),
        ("solve", "program=solve; $program", "answered\n"),
        ("solve", "which solve > /dev/null && $HOME/bin/solve a", "answered\n"),
        ("*--me*", "sinfo -ho %D; squeue --me", "2\nanswered\n"),
        ("python3 *", "printf '#!/usr/bin/env python3\\npass' > a; ./a", "answered\n"),
        ("curl", "curl -s http://example.invalid", "answered\n"),
    ],
)
def test_an_answer_is_for_one_programs_command_line(site, pattern, command, stdout):
    site.emulator.answer_command(pattern, stdout="answered\n")
    assert site.sh(command) == stdout


def test_the_latest_answer_counts_and_other_arguments_get_none(site):
    site.emulator.answer_command("systemctl is-active *", stdout="active\n")
    site.emulator.answer_command("systemctl is-active cron", stderr="inactive\n", exit_code=3)
    done = site.run("systemctl is-active slurmd; systemctl is-active cron; echo $?; systemctl stop slurmd; echo no")
    assert (done.stdout, done.exit_code) == ("active\n3\n", 127)
    assert done.stderr.startswith("inactive\npcs-emulator: The node lacks the program systemctl.")


@pytest.mark.parametrize(
    ("command", "program"),
    [
        ("solve 2>/dev/null || true", "solve"),
        ("x=$(env A=1 nohup solve 2>&1)", "solve"),
        ("sudo -u bob bash -c 'solve > /dev/null 2>&1'", "solve"),
        ("cat > a.sh << 'END'\nsolve\nEND\nbash a.sh > log 2>&1", "solve"),
        ("name=solve; $name", "solve"),
        ("./solve &> log", "./solve"),
        ("folder=/opt/app; $folder/solve 2> log || true", "/opt/app/solve"),
        ("$(echo /opt)/solve", "/opt/solve"),
        ("which solve; solve 2> log", "solve"),
        ("sudo -u bob bash << END\nflock /tmp/lock solve 2> log\nEND", "solve"),
        ('run() { "$@" >> log 2>&1; }; run solve a', "solve"),
        ("program=${CHOSEN:-solve}; $program 2> log", "solve"),
        ('line="solve -n 2"; eval "$line" > log 2>&1', "solve"),
        ('line="solve -n 2"; bash -c "$line" > log 2>&1', "solve"),
        ("srun solve", "solve"),
        ("wget -q http://example.invalid 2> log", "wget"),
        ("/opt/aws/pcs/scheduler/slurm-24.11/bin/sinfo", "/opt/aws/pcs/scheduler/slurm-24.11/bin/sinfo"),
    ],
)
def test_a_lacking_program_ends_the_command_however_it_is_hidden(site, command, program):
    done = site.run(f"echo before\n{command}\necho after")
    assert (done.stdout, done.exit_code) == ("before\n", 127)
    assert f"lacks the program {program}. Give it one with answer_command" in done.stderr


def test_a_lacking_program_that_is_not_reached_does_no_harm(site):
    script = """for name in solve curl; do command -v $name || type $name; done
    if which solve; then solve; fi
    false && other; echo done"""
    assert site.sh(script) == "done\n"


@pytest.mark.parametrize("look_up", ["command -v", "type -p", "which"])
def test_a_program_runs_by_the_path_that_was_looked_up(site, look_up):
    assert site.sh(f"$({look_up} sinfo) -ho %R") == "jobs\n"


def test_a_trap_may_name_the_failed_command_under_set_u(site):
    done = site.run("set -u; trap 'echo failed $BASH_COMMAND' ERR; false; echo after")
    assert (done.stdout, done.stderr) == ("failed\nafter\n", "")


def test_an_answer_that_swallows_a_whole_ssm_command_is_listed(site):
    site.emulator.answer_command("systemctl *", stdout="active\n")
    ssm = site.emulator.client("ssm")
    node = site.emulator.nodes("demo")[0].instance_id
    script = {"commands": ["systemctl is-active slurmd", "exit 3"]}
    sent = ssm.send_command(InstanceIds=[node], DocumentName="AWS-RunShellScript", Parameters=script)
    assert ssm.get_command_invocation(CommandId=sent["Command"]["CommandId"], InstanceId=node)["Status"] == "Success"
    assert [entry.subject for entry in site.emulator.unchecked()] == ["the answer for systemctl *"]
