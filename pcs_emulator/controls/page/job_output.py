"""The end of a job's output files as they are now, or why it has none."""

import posixpath

from pcs_emulator.controls.page.paging import Json
from pcs_emulator.core.world import World
from pcs_emulator.pcs.store.records import Cluster
from pcs_emulator.slurm.model import streams
from pcs_emulator.slurm.model.execution import CANNOT_OPEN_FILES
from pcs_emulator.slurm.model.job import Job

SHOWN_BYTES = 16 * 1024


def of_job(world: World, cluster: Cluster, job: Job) -> Json:
    if note := _why_it_has_none(job):
        return {"note": note, "files": []}
    files = streams.paths(job)
    paths = dict.fromkeys(posixpath.normpath(posixpath.join("/", path)) for path in (files.output, files.error) if path)
    return {"note": None, "files": [_file(path, world.shells.peek(cluster, path)) for path in paths]}


def _why_it_has_none(job: Job) -> str | None:
    if not job.is_batch:
        return "Its output goes to the srun that made it."
    if job.run.exit == CANNOT_OPEN_FILES:
        return "Its input or output file could not be opened."
    if any(run.ran_its_script for run in job.runs):
        return None
    if job.run.had_an_outcome:
        return "Its script did not run, since a job outcome decided how it ends."
    if job.run.forecast:
        return "Its script could not run here, so its end is guessed. Unchecked says why."
    return "It ended before its script could start." if job.is_finished else "Its script has not started."


def _file(path: str, content: bytes | None) -> Json:
    if content is None or path == "/dev/null":
        return {"path": path, "text": None, "omitted_bytes": 0}
    text = content[-SHOWN_BYTES:].decode(errors="replace")
    return {"path": path, "text": text, "omitted_bytes": max(0, len(content) - SHOWN_BYTES)}
