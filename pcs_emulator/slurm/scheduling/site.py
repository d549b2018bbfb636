"""What the parts of a cluster's scheduler share."""

from collections.abc import Callable

from pcs_emulator.kernel.alarms import Alarms
from pcs_emulator.pcs.store.records import Cluster
from pcs_emulator.pcs.store.state import State
from pcs_emulator.slurm.model.config import Config, Partition
from pcs_emulator.slurm.model.job import Job
from pcs_emulator.slurm.model.users import Users
from pcs_emulator.slurm.scheduling.placement import Placement
from pcs_emulator.slurm.scheduling.table import JobTable


class Site:
    def __init__(self, state: State, cluster: Cluster) -> None:
        self.state = state
        self.cluster = cluster
        self.config = Config(state, cluster)
        self.placement = Placement(self.config)
        self.table = JobTable()
        self.users = Users()
        self.alarms = Alarms(state.timeline)
        self.watchers: dict[int, Callable[[], None]] = {}  # Called when the job or array of that id is over.
        self.started_at = self.now
        self.changed_at = self.now

    @property
    def now(self) -> float:
        return self.state.timeline.now

    def note_change(self) -> None:
        self.changed_at = self.now

    def reconfigure(self) -> None:
        self.config = Config(self.state, self.cluster)
        self.placement.reconfigure(self.config)
        self.note_change()

    def purge(self) -> None:
        """Whoever looks does this first, so that finished jobs need no timers."""
        if age := self.config.min_job_age:
            self.table.purge(self.now - age)

    def partitions_of(self, job: Job) -> list[Partition]:
        """Those that still exist."""
        return [self.config.partitions[name] for name in job.partitions if name in self.config.partitions]
