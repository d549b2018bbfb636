"""`scontrol update`: finds out what is to be changed."""

from collections.abc import Callable

from pcs_emulator.slurm.cli.keywords import Keywords
from pcs_emulator.slurm.cli.scontrol import assignments, job_update, node_update
from pcs_emulator.slurm.cli.scontrol.assignments import Assignment
from pcs_emulator.slurm.cli.scontrol.request import ControlRequest

# The first that any parameter names counts, as a job has a partition and a reservation too.
_ENTITIES: tuple[Keywords[Callable[[ControlRequest, list[Assignment]], None]], ...] = (
    Keywords({"JobId/3 JobName/4 Name/4": job_update.run}),
    Keywords({"NodeName/3": node_update.run}),
    Keywords({}, "FrontendName/2 PartitionName/3 ReservationName/3 SlurmctldDebug/2 StepId/4", "update of"),
    Keywords({}, "SuspendExcNodes/11 SuspendExcParts/11 SuspendExcStates/11", "update of"),
)


def run(request: ControlRequest) -> None:
    request.check_count(least=1)
    given = assignments.read(request)
    for entity in _ENTITIES:
        for assignment in given:
            if update := entity.find(request.invocation, assignment.name):
                update(request, given)
                return
    request.abort(
        "No valid entity in update command",
        'Input line must include "NodeName", "PartitionName", "Reservation", "JobId", or "SlurmctldDebug"',
    )
