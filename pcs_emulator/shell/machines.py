"""What the scripts of one cluster, or of one instance outside any, have in common."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from pcs_emulator.calls.chain import Chain
from pcs_emulator.kernel.alarms import Alarms
from pcs_emulator.pcs.store.records import Cluster
from pcs_emulator.pcs.store.state import State
from pcs_emulator.shell.command import ShellCommand
from pcs_emulator.shell.files import SharedFiles
from pcs_emulator.shell.turns import ScriptTurns
from pcs_emulator.slurm.cli.names import SLURM_PROGRAMS
from pcs_emulator.slurm.controller import Controller
from pcs_emulator.slurm.model.job import Job
from pcs_emulator.slurm.model.users import User, Users
from pcs_emulator.slurm.runner import JobRunner

if TYPE_CHECKING:
    from pcs_emulator.shell.work import Allocation

_USUAL_FOLDERS = ("/usr/local/bin", "/var/log", "/var/tmp")
_SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class Machine:
    def __init__(self, machines: "Machines", cluster: Cluster | None) -> None:
        self.state = machines.state
        self.chain = machines.chain
        self.turns = machines.turns
        self.answers = machines.runner.answers
        self.cluster = cluster
        self.files = SharedFiles(self.state.unchecked)
        self.files.disk.write("/etc/profile", b"")
        for folder in _USUAL_FOLDERS:
            self.files.make_folder(folder)
        self.allocations: dict[Job, Callable[[Allocation], None]] = {}  # What srun does once each has its nodes.
        self.slurm_folder = ""
        self._runner = machines.runner
        self.users = self.controller.users if cluster else Users()
        self.alarms = self.controller.alarms if cluster else Alarms(self.state.timeline)

    @property
    def controller(self) -> Controller:
        assert self.cluster
        return Controller.of(self.state, self._runner, self.cluster)

    @property
    def search_path(self) -> str:
        return f"{self.slurm_folder}:{_SYSTEM_PATH}" if self.cluster else _SYSTEM_PATH

    def install_slurm(self, version: str) -> None:
        """The files are there for those who look for them, or call them by a path that they work out."""
        folder = f"/opt/aws/pcs/scheduler/slurm-{version}/bin"
        if folder != self.slurm_folder:
            self.slurm_folder = folder
            with suppress(OSError):  # The disk is full, and the bare names still work.
                self.files.make_folder(folder)
                for name in SLURM_PROGRAMS:
                    self.files.disk.write_program(f"{folder}/{name}", f'#!/bin/sh\n{name} "$@"\n')

    def login_environment(self, user: User) -> dict[str, str]:
        return {"HOME": home_of(user), "LOGNAME": user.name, "PATH": self.search_path, "SHELL": "/bin/bash"}

    def make_folder(self, path: str) -> None:
        """If it cannot be made, the script finds that out for itself."""
        with suppress(OSError):
            self.files.make_folder(path)


def home_of(user: User) -> str:
    return "/root" if user.name == "root" else f"/home/{user.name}"


class Machines:
    def __init__(self, state: State, chain: Chain, runner: JobRunner) -> None:
        self.state = state
        self.chain = chain
        self.runner = runner
        self.turns = ScriptTurns(state.timeline)
        self._of_clusters: dict[Cluster, Machine] = {}
        self._of_instances: dict[str, Machine] = {}

    def of_cluster(self, cluster: Cluster) -> Machine:
        if cluster not in self._of_clusters:
            existing = set(self.state.clusters())
            self._of_clusters = {one: machine for one, machine in self._of_clusters.items() if one in existing}
            self._of_clusters[cluster] = Machine(self, cluster)
        machine = self._of_clusters[cluster]
        machine.install_slurm(cluster.view.scheduler.version)
        return machine

    def peek(self, cluster: Cluster, path: str) -> bytes | None:
        machine = self._of_clusters.get(cluster)
        return machine.files.peek(path) if machine else None

    def for_command(self, command: ShellCommand) -> Machine:
        if command.cluster:
            return self.of_cluster(command.cluster)
        if command.machine not in self._of_instances:
            self._of_instances[command.machine] = Machine(self, None)
        return self._of_instances[command.machine]

    def close(self) -> None:
        self.turns.close()
