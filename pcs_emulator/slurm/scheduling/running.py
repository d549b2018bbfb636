"""A job from its start to its end, or until it is requeued."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from pcs_emulator.pcs.fleet import fleet
from pcs_emulator.pcs.store.records import Node
from pcs_emulator.pcs.store.state import MOMENT_SECONDS
from pcs_emulator.slurm.answers import JobOutcome
from pcs_emulator.slurm.model import signals
from pcs_emulator.slurm.model.job import BATCH_STEP, KEPT_RUNS, YEAR_IN_MINUTES, Forecast, Job, Run, Step
from pcs_emulator.slurm.model.shares import Share
from pcs_emulator.slurm.model.signals import Exit
from pcs_emulator.slurm.model.states import JobState, Reason
from pcs_emulator.slurm.model.users import User
from pcs_emulator.slurm.runner import JobRunner
from pcs_emulator.slurm.scheduling import reports
from pcs_emulator.slurm.scheduling.site import Site
from pcs_emulator.slurm.scheduling.waiting import Waiting

_NODE_FAILURE = Exit(signal=signals.HANGUP)  # Slurm stores a bare 1, which reads as this.
_NO_EXIT = Exit()
_OPEN_ENDED = Forecast(math.inf, math.inf, _NO_EXIT)


class Running:
    def __init__(self, site: Site, waiting: Waiting, runner: JobRunner) -> None:
        self._site = site
        self._waiting = waiting
        self._runner = runner
        self._configuring: set[Job] = set()

    @property
    def waits_for_boots(self) -> bool:
        return bool(self._configuring)

    @property
    def configuring_count(self) -> int:
        return len(self._configuring)

    # Starting

    def start(self, job: Job, partition: str, shares: dict[Node, Share], is_backfill: bool, at_once: bool) -> None:
        site = self._site
        self._waiting.withdraw(job)
        job.reason = Reason.NONE
        job.partitions = (partition,)
        if is_backfill and job.time_limit is None:
            job.time_limit = YEAR_IN_MINUTES
        run = job.run
        run.state = JobState.RUNNING
        run.started_at = site.now
        run.shares = shares
        run.booting = set(shares)
        run.was_backfilled = is_backfill
        site.table.note_start(job, site.now)
        self._configuring.add(job)
        for node, share in shares.items():
            site.placement.occupy(node, job, share)
        for node in shares:
            fleet.allocate(site.state, node, at_once)
            if job.run is not run:  # A launch has failed.
                return
        self._waiting.dependencies.note_start(job)

    def note_node_up(self, node: Node) -> None:
        for job in self._site.placement.jobs_on(node):
            if node in job.run.booting:
                job.run.booting.remove(node)
                if not job.run.booting:
                    self._execute(job)

    def _execute(self, job: Job) -> None:
        """All its nodes are up."""
        run = job.run
        self._configuring.remove(job)
        self._site.note_change()
        run.started_at = self._site.now
        if job.array:
            job.array.last_started_at = run.started_at
        run.instances = [node.instance for node in run.shares if node.instance]
        for instance in run.instances:
            instance.is_unused = False
        if job.is_batch:
            first_node, first_share = next(iter(run.shares.items()))
            run.steps.append(Step(BATCH_STEP, "batch", {first_node: first_share}, run.started_at))
        if outcome := self._runner.answers.take_outcome(job.name):
            run.had_an_outcome = True
            run.forecast = self._as_told(job, outcome)
        else:
            run.execution = self._runner.launch(self._site.cluster, job)
            run.ran_its_script = run.execution is not None
            run.forecast = _OPEN_ENDED if run.execution else self._scaled(job.estimate.seconds, job.estimate.exit)
        reports.report(self._site, job, run.state)
        self.plan_end(job)

    def _scaled(self, seconds: float, final_exit: Exit) -> Forecast:
        scaled_seconds = min(seconds, self._site.state.duration(seconds))
        return Forecast(seconds, scaled_seconds, final_exit)

    def _as_told(self, job: Job, outcome: JobOutcome) -> Forecast:
        forecast = self._scaled(job.estimate.seconds, job.estimate.exit)
        if outcome.seconds is not None:
            forecast = forecast._replace(seconds=outcome.seconds, scaled_seconds=outcome.seconds)
        if outcome.exit_code is not None:
            forecast = forecast._replace(exit=Exit(outcome.exit_code))
        return forecast

    def plan_end(self, job: Job) -> None:
        run = job.run
        assert run.forecast and run.started_at is not None
        if run.execution:
            run.execution.follow_time_limit()
            return
        limit = math.inf if job.time_limit is None else job.time_limit * 60
        if run.forecast.seconds == limit == math.inf:
            self._site.alarms.clear(job)
            return
        if run.forecast.seconds > limit:
            action = partial(self.time_out, job)
        else:
            action = partial(self.take_exit, job, run.forecast.exit)
        scaled_seconds = min(limit, run.forecast.scaled_seconds)
        run.spared_seconds = min(limit, run.forecast.seconds) - scaled_seconds
        seconds = run.started_at + scaled_seconds - self._site.now
        self._site.alarms.set(job, seconds, action)

    # Ending

    def end_after(self, job: Job, seconds: float, final_exit: Exit) -> None:
        """Its script gets no further, but the job lasts for so long from its start."""
        _stop_script(job.run)
        job.run.forecast = self._scaled(seconds, final_exit)
        self.plan_end(job)

    def time_out(self, job: Job) -> None:
        self._kill(job, JobState.TIMEOUT, Reason.TIME_LIMIT)

    def take_late_exit(self, job: Job, run: Run, script_exit: Exit) -> None:
        """A script that had trapped SIGTERM has ended."""
        if run.clearing:
            self._site.state.timeline.cancel(run.clearing)
            self._finish_completing(job, run, script_exit)
        else:
            run.exit = script_exit
            run.steps[0].exit = script_exit

    def take_exit(self, job: Job, script_exit: Exit) -> None:
        """Its script has ended."""
        if script_exit.signal:
            nodes = self._end(job, JobState.FAILED, Reason.RAISED_SIGNAL, script_exit)
        elif script_exit.code:
            nodes = self._end(job, JobState.FAILED, Reason.NON_ZERO_EXIT_CODE, script_exit)
        else:
            nodes = self._end(job, JobState.COMPLETED, Reason.NONE)
        self._reconcile(nodes)

    def cancel(self, job: Job, user: User | None) -> None:
        job.run.killed_by = user
        self._kill(job, JobState.CANCELLED, self._waiting.reason(job))

    def _kill(self, job: Job, state: JobState, reason: Reason) -> None:
        """Slurm sends SIGTERM, and SIGKILL to a script that is still there after KillWait."""
        outlives_it = _terminate_script(job, state)
        if not job.is_executing:
            nodes = self._end(job, state, reason)
        elif outlives_it:
            nodes = self._end(job, state, reason, Exit(signal=signals.KILL), self._site.config.kill_wait, is_late=True)
        else:
            nodes = self._end(job, state, reason, Exit(signal=signals.TERMINATE), MOMENT_SECONDS)
        self._reconcile(nodes)

    def lose_partition(self, job: Job) -> None:
        job.may_be_requeued = False
        self._reconcile(self._end(job, JobState.NODE_FAIL, Reason.PARTITION_DOWN, _NODE_FAILURE))

    def cut_off(self, node: Node) -> None:
        """Only their time limit, a user or the node's being given up can end its jobs now."""
        for job in self._site.placement.jobs_on(node):
            if job.run.forecast:
                _stop_script(job.run)
                job.run.forecast = _OPEN_ENDED
                self.plan_end(job)
            else:
                job.run.booting.add(node)

    def lose_node(self, node: Node, has_timed_out: bool) -> None:
        """The other nodes are looked at only when this one has no job left, or it would be launched again."""
        others: dict[Node, None] = {}
        for job in self._site.placement.jobs_on(node):
            others |= dict.fromkeys(self._take_off(job, node, has_timed_out))
        others.pop(node, None)
        self._reconcile(others, at_once=False)

    def _take_off(self, job: Job, node: Node, has_timed_out: bool) -> list[Node]:
        clearing_seconds = MOMENT_SECONDS if job.is_executing and not has_timed_out else 0
        if node.group.status == "DELETING":
            return self._end(job, JobState.CANCELLED, Reason.NONE, Exit(signal=signals.TERMINATE))
        job.run.failed_node = node.name
        if node.group.is_running and ((job.may_be_requeued and job.is_batch) or node in job.run.booting):
            return self._requeue(job, JobState.NODE_FAIL, clearing_seconds, has_timed_out)
        return self._end(job, JobState.NODE_FAIL, Reason.NODE_DOWN, _NODE_FAILURE, clearing_seconds)

    def _end(
        self,
        job: Job,
        state: JobState,
        reason: Reason,
        final_exit: Exit = _NO_EXIT,
        clearing_seconds: float = 0,
        is_late: bool = False,
    ) -> list[Node]:
        """Gives the nodes that it had. With `is_late`, its exit is known only when they have cleared it away."""
        was_pending = job.is_pending
        run = job.run
        _stop_script(run)
        self._waiting.withdraw(job)
        self._waiting.dependencies.detach(job)
        job.reason = reason
        run.state = state
        run.ended_at = self._site.now
        reports.report(self._site, job, state, final_exit)
        if not is_late:
            self._close_steps(run, final_exit)
        if was_pending:
            self._site.table.note_end_of_wait(job, self._site.now)
            if not job.completing:
                self._retire(job)
            return []
        self._leave_nodes(job, run, clearing_seconds, final_exit if is_late else None)
        return list(run.shares)

    def requeue(self, job: Job) -> None:
        """Because somebody asks. It may have ended already."""
        if job.is_finished:
            self._site.table.revive(job)
            self._begin_new_run(job)
            self._waiting.dependencies.add(job)
            self._waiting.review(job)
        else:
            clearing_seconds = MOMENT_SECONDS if job.is_executing else 0
            if _terminate_script(job, JobState.REQUEUED) and job.is_executing:
                clearing_seconds = self._site.config.kill_wait
            self._reconcile(self._requeue(job, JobState.REQUEUED, clearing_seconds, has_timed_out=False))

    def _requeue(self, job: Job, state: JobState, clearing_seconds: float, has_timed_out: bool) -> list[Node]:
        run = job.run
        _stop_script(run)
        self._waiting.withdraw(job)
        run.state = state
        run.ended_at = self._site.now
        self._close_steps(run, Exit(signal=signals.TERMINATE))
        run.exit = _NO_EXIT
        self._begin_new_run(job)
        self._leave_nodes(job, run, clearing_seconds, has_timed_out=has_timed_out)
        return list(run.shares)

    def _begin_new_run(self, job: Job) -> None:
        site = self._site
        run = job.run
        run.job_as_it_was = replace(job, earlier_runs=(), payload=None)
        job.earlier_runs = (*job.earlier_runs, run)[-KEPT_RUNS:]
        job.begins_at = site.now + site.state.duration(site.config.requeue_seconds)
        job.run = Run(site.now, restarts=run.restarts + 1, eligible_at=job.begins_at)
        site.table.note_requeue(job, site.now)
        reports.report(site, job, JobState.REQUEUED)

    def _close_steps(self, run: Run, final_exit: Exit) -> None:
        run.exit = final_exit
        is_own_end = run.state in (JobState.COMPLETED, JobState.FAILED) and not final_exit.signal
        for step in run.steps:
            if step.ended_at is None:
                step.ended_at = self._site.now
                step.state = run.state if is_own_end else JobState.CANCELLED
                step.exit = _NO_EXIT if run.state is JobState.NODE_FAIL else final_exit

    def _leave_nodes(
        self, job: Job, run: Run, clearing_seconds: float, late_exit: Exit | None = None, has_timed_out: bool = False
    ) -> None:
        site = self._site
        self._configuring.discard(job)
        for node in run.shares:
            site.placement.vacate(node, job)
            node.last_busy_at = site.now
        if not (seconds := site.state.passing(clearing_seconds)):
            self._note_nodes_freed(job, run, late_exit, has_timed_out)
            return
        job.completing = run
        for node in run.shares:
            node.completing_count += 1
        run.clearing = site.state.timeline.after(seconds, partial(self._finish_completing, job, run, late_exit))

    def _finish_completing(self, job: Job, run: Run, late_exit: Exit | None) -> None:
        job.completing = None
        run.clearing = None
        run.was_cleared_away = True
        for node in run.shares:
            node.completing_count -= 1
        self._note_nodes_freed(job, run, late_exit, has_timed_out=False)
        self._reconcile(run.shares)

    def _note_nodes_freed(self, job: Job, run: Run, late_exit: Exit | None, has_timed_out: bool) -> None:
        if late_exit:
            self._close_steps(run, late_exit)
        self._site.note_change()
        self._site.table.note_nodes_freed(job)
        if job.array:
            self._waiting.refill(job.array)
        if job.is_finished:
            self._retire(job)
        else:
            self._waiting.dependencies.note_nodes_freed(job)
            self._waiting.take_back(job, has_timed_out)

    def _retire(self, job: Job) -> None:
        self._site.table.retire(job)
        self._site.purge()
        self._waiting.dependencies.remove(job)
        self._waiting.dependencies.note_progress(job)
        is_over = not (job.array and job.array.unfinished_count)
        if is_over and (watcher := self._site.watchers.pop(job.submission_id, None)):
            watcher()

    def _reconcile(self, nodes: Iterable[Node], at_once: bool = True) -> None:
        if at_once:
            self._waiting.ask_for_pass(at_once=True)
        for node in nodes:
            fleet.reconcile_node(self._site.state, node)


def _terminate_script(job: Job, state: JobState) -> bool:
    """Whether it goes on after SIGTERM."""
    if not (execution := job.run.execution):
        return signals.TERMINATE in job.estimate.trapped
    job.run.execution = None
    return execution.terminate(state)


def _stop_script(run: Run) -> None:
    if run.execution:
        run.execution.stop()
        run.execution = None
