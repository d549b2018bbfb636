"""The id that Slurm gives each run of a job, besides the job's own."""


def sluid(job_id: int, restarts: int) -> str:
    return f"s{restarts:05X}{job_id:08X}"
