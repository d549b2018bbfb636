"""Which command an answer is for."""

import pytest

from tests.support import create_all


@pytest.mark.parametrize(
    ("pattern", "command", "is_answered"),
    [
        ("ls", "ls", True),
        ("ls", "ls -l /home", True),
        ("ls", "false", False),
        ("ls", "lsblk", False),
        ("sbatch *", "cd /shared\nsbatch a.sh", True),
        ("ls", "echo ls", False),
        ("squeue", "sudo -u alice /opt/slurm/bin/squeue --me | wc -l", True),
        ("sbatch a.sh", "su - alice -c 'sbatch a.sh'", True),
        ("sbatch", "for i in 1 2; do sbatch a.sh; done", True),
        ("sbatch", "FOO=/a/b sbatch a.sh", True),
        ("sbatch", "runuser -u bob -- sbatch a.sh", True),
        ("sinfo", "if timeout 5 sinfo; then echo up; fi", True),
        ("sinfo", "su - bob --command 'sinfo'", True),
        ("*--me*", "squeue --me", True),
        ("sbatch a.sh || exit 1", "sbatch a.sh || exit 1", True),
        ("sbatch a.sh || exit 1", "reboot", False),
    ],
)
def test_a_pattern_is_one_shell_pattern(emulator, pcs, pattern, command, is_answered):
    create_all(emulator, pcs, least=1)
    instance_id = emulator.nodes("demo")[0].instance_id
    emulator.answer_command(pattern, stdout="answered")
    ssm = emulator.client("ssm")
    sent = ssm.send_command(
        InstanceIds=[instance_id], DocumentName="AWS-RunShellScript", Parameters={"commands": [command]}
    )
    result = ssm.get_command_invocation(CommandId=sent["Command"]["CommandId"], InstanceId=instance_id)
    assert (result["StandardOutputContent"] == "answered") == is_answered
