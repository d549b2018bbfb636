"""Which jobs wait for which."""

from pcs_emulator.slurm.jobs import Array, Job


class Dependencies:
    def __init__(self) -> None:
        self._dependents: dict[Job | Array, dict[Job, None]] = {}
        self._namesakes: dict[tuple[str, str], dict[int, Job]] = {}  # Unfinished, by user and name, for singletons.

    @property
    def has_jobs(self) -> bool:
        return bool(self._namesakes)

    def add(self, job: Job) -> None:
        self._namesakes.setdefault((job.user.name, job.name), {})[job.id] = job

    def remove(self, job: Job) -> list[Job]:
        """Gives the singleton whose turn it is now, if there is one."""
        namesakes = self._namesakes[job.user.name, job.name]
        del namesakes[job.id]
        if not namesakes:
            del self._namesakes[job.user.name, job.name]
        return [first] if (first := next(iter(namesakes.values()), None)) and first.conditions else []

    def take_dependents(self, job: Job) -> list[Job]:
        targets: list[Job | Array] = [job, job.array] if job.array else [job]
        return [dependent for target in targets for dependent in self._dependents.pop(target, ())]

    def obstacle(self, job: Job) -> str | None:
        """The reason for which the job waits. Also brings the text that Slurm shows of it up to date."""
        is_first = next(iter(self._namesakes[job.user.name, job.name])) == job.id
        met = {each: each.is_met if each.target else is_first or None for each in job.conditions}
        if any(met.values()) if met and job.needs_any_condition else all(met.values()):
            job.conditions, job.dependency = (), ""
            return None
        for each, is_met in met.items():
            if each.target and is_met is None:
                self._dependents.setdefault(each.target, {})[job] = None
        shown = [
            f"{each.text}({'unfulfilled' if is_met is None else 'failed'})"
            for each, is_met in met.items()
            if not is_met
        ]
        job.dependency = ("?" if job.needs_any_condition else ",").join(shown)
        is_impossible = None not in met.values() if job.needs_any_condition else False in met.values()
        return "DependencyNeverSatisfied" if is_impossible else "Dependency"
