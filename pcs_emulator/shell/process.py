"""One script as it runs, and its calls to our programs."""

import re
import time
from collections import Counter
from collections.abc import Callable
from queue import Empty

from pcs_emulator.shell import complaints, limits, pieces
from pcs_emulator.shell.clock import Appointment
from pcs_emulator.shell.interpreter import Abandoned, BashSession, Called, Exited, Printed, ShellEvent
from pcs_emulator.shell.pieces import Piece
from pcs_emulator.shell.prelude import INPUT, PAUSE, TICK, wrapped
from pcs_emulator.shell.program_call import Outfit, Output, ProgramCall, Programs
from pcs_emulator.shell.start import Start
from pcs_emulator.shell.stillness import Stillness
from pcs_emulator.shell.work import ShellWork

_NO_OUTFIT = Outfit(set())
_LOOKS_A_SECOND = 10  # At the limits, while a script is silent.
_WORTH_WEIGHING = 0.015  # Seconds. A script that was quicker cannot have written much.


class Process:
    """It begins with the next turn."""

    def __init__(
        self,
        work: ShellWork,
        programs: Programs,
        start: Start,
        on_output: Output,
        on_end: Callable[[int], None],
        depth: int = 0,
    ) -> None:
        self.work = work
        self.programs = programs
        self.start = start.encodable()
        self.depth = depth
        self.on_output = on_output
        self.is_over = False
        self.open_calls: dict[object, ProgramCall] = {}
        self.traps: dict[int, str] = {}  # Each one's command, by its signal.
        self.looks_for_signals = start.takes_signals
        self.listener: ProgramCall | None = None  # The call with which it is in `wait`.
        self.has_news_for_listener = False
        self.failed_with = 0  # The exit code of a command that has ended its EXIT trap.
        self._signal_count = 0
        self._on_end = on_end
        self._bash: BashSession | None = None
        self._stillness: Stillness | None = None
        self._is_its_turn = False
        self._undelivered_count = 0  # Of answers that wait for a turn.
        self._outfit = _NO_OUTFIT
        self._repeats: Counter[tuple[str, ...]] = Counter()
        self._repeats_since = work.wait_count
        self._printed_size = 0
        self._pieces: tuple[Piece, ...] = ()
        self._saved: bytes | None = None
        self._has_paused = False
        self._sleep: Appointment | None = None
        self._queue_turn(self._begin)

    def child(self, work: ShellWork, start: Start, on_output: Output, on_end: Callable[[int], None]) -> "Process":
        return Process(work, self.programs, start, on_output, on_end, self.depth + 1)

    def stop(self) -> None:
        self.is_over = True
        self.work.clock.cancel(self._sleep)
        if self._bash:
            self._bash.cancel()
        self._drop_shell()

    def leave_signal(self, note: str) -> None:
        """The script finds it before its next command."""
        if self._bash:
            self._signal_count += 1
            self._bash.leave_note(str(self._signal_count), note)
            self._bash.leave_note("count", str(self._signal_count))

    def answer(self, call: ProgramCall, stdout: str, stderr: str, exit_code: int) -> None:
        is_news = call is not self.listener
        if not self._close(call.called.result) or not (bash := self._bash):
            return

        def deliver() -> None:
            self._undelivered_count -= 1
            self.has_news_for_listener |= is_news
            bash.answer(call.called, stdout, stderr, exit_code)

        self._undelivered_count += 1
        if self._is_its_turn:
            deliver()
        else:
            self._queue_turn(lambda: self._take_turn(deliver) if self._bash is bash else None)

    def _queue_turn(self, turn: Callable[[], None]) -> None:
        self.work.machine.turns.add(lambda: None if self.is_over else turn(), self.work.break_off)

    def _close(self, key: object) -> bool:
        if call := self.open_calls.pop(key, None):
            call.abandon()
        return call is not None

    def _drop_shell(self) -> None:
        self._bash = None
        self._stillness = None
        self._outfit = _NO_OUTFIT
        self._undelivered_count = 0
        for key in list(self.open_calls):
            self._close(key)

    def _end(self, exit_code: int) -> None:
        self.stop()
        self._on_end(exit_code)

    # Pieces

    def _begin(self) -> None:
        start = self.start
        if self.depth > limits.MAX_DEPTH:
            self.work.break_off(f"Scripts call each other deeper than the limit of {limits.MAX_DEPTH}.")
        elif max(len(start.script), len(start.stdin)) > limits.MAX_SCRIPT:
            self.work.break_off(f"A script or its input is over the limit of {limits.MAX_SCRIPT} characters.")
        else:
            is_plain = not (start.stdin or start.takes_signals or self.work.machine.answers.may_answer("sleep"))
            may_be_cut = start.is_of_job and is_plain and not set(start.setting) & {"x", "v"}
            self._pieces = pieces.cut(start.script) if may_be_cut else (Piece(start.script, None),)
            self._run_piece()

    def _run_piece(self) -> None:
        text, seconds = self._pieces[0]
        if not text:
            self._end_piece()
            return
        start = self.start
        machine = self.work.machine
        outfit = self.programs.outfit_for(start)
        uid = str(start.user.uid)
        bash = BashSession(
            machine.turns.interpreter,
            machine.files.disk_as_it_is,
            user=start.user.name,
            host=start.host,
            directory=start.directory,
            environment={**start.environment, "EUID": uid, "UID": uid, "USER": start.user.name, "PWD": start.directory},
            programs=[INPUT, PAUSE, TICK, *outfit.programs],
            real_seconds=start.real_seconds,
        )
        if start.takes_signals:
            bash.leave_note("count", "0")
        if self._saved:
            bash.restore(self._saved)
        if seconds is not None:
            text += f'{PAUSE} "$SHELLOPTS" "$@"'
        self._bash = bash
        self._has_paused = False
        self._outfit = outfit
        self._stillness = Stillness(bash, outfit.has_background_jobs)
        self._take_turn(lambda: bash.start(wrapped(start, text, not outfit.is_sequential, outfit.hidden)))

    def _end_piece(self) -> None:
        seconds = self._pieces[0].seconds
        self._pieces = self._pieces[1:]
        if seconds is None:
            self._end(0)
        else:
            self._sleep = self.work.clock.sleep(seconds, self._wake)

    def _wake(self) -> None:
        self.work.note_wait()
        self._queue_turn(self._run_piece)

    def _note_pause(self, bash: BashSession, called: Called) -> None:
        _, flags, *arguments = called.words
        setting = "set " + " ".join(f"-o {flag}" for flag in flags.split(":"))
        self.start = self.start._replace(setting=setting, arguments=tuple(arguments))
        self._has_paused = True
        bash.answer(called, "", "", 0)

    # Turns

    def _take_turn(self, resume: Callable[[], None]) -> None:
        """Until the script has ended, or all of it waits for our programs."""
        bash = self._bash
        stillness = self._stillness
        if not (bash and stillness):
            return
        self._show_output_of_jobs()
        self._is_its_turn = True
        resume()
        stillness.note_news()
        while self._bash is bash:
            waits_for_us = self.open_calls or self._undelivered_count
            if waits_for_us and (self._outfit.is_sequential or stillness.is_reached()):
                break
            event = self._next_event(bash)
            if isinstance(event, Called) and event.words[0] == TICK:
                stillness.note_tick(event)
            elif event:
                stillness.note_news()
                self._take(bash, event)
        self._is_its_turn = False
        if self.listener and self.has_news_for_listener:
            self.has_news_for_listener = False
            self.listener.finish()

    def _next_event(self, bash: BashSession) -> ShellEvent | None:
        """None if a limit has ended the work instead."""
        work = self.work
        for _ in range(limits.MAX_STUCK_SECONDS * _LOOKS_A_SECOND):
            if work.machine.turns.is_closed:
                self.stop()
                return None
            if work.busy_seconds > limits.MAX_BUSY_SECONDS:
                break
            before = time.process_time()
            try:
                return bash.events.get(timeout=1 / _LOOKS_A_SECOND)
            except Empty:
                continue
            finally:
                work.busy_seconds += time.process_time() - before
        is_busy = work.busy_seconds > limits.MAX_BUSY_SECONDS
        seconds = limits.MAX_BUSY_SECONDS if is_busy else limits.MAX_STUCK_SECONDS
        work.break_off(f"The script ran for longer than the limit of {seconds} real seconds without a sleep.")
        self.stop()
        return None

    def _take(self, bash: BashSession, event: ShellEvent) -> None:
        match event:
            case Printed(stdout, stderr):
                self._print(stdout, stderr)
            case Called(words=[name, *_]) if name == PAUSE:
                self._note_pause(bash, event)
            case Called(words=[name]) if name == INPUT:
                bash.answer(event, self.start.stdin, "", 0)
            case Called():
                self._serve(event)
            case Abandoned(result):
                self._close(result)
            case Exited(error=str(error)):
                self._give_up(error)
            case Exited() if self._has_paused:
                has_more = any(piece.text for piece in self._pieces[1:])
                self._saved = bash.saved() if has_more else None
                self._drop_shell()
                self._end_piece()
            case Exited() if self._has_filled_the_disk():
                self.work.break_off(f"The files are over the limit of {limits.MAX_DISK // 2**20} MiB.")
            case Exited(code):
                self._bash = None
                self._end(self.failed_with or code)

    def _has_filled_the_disk(self) -> bool:
        may_have = self._outfit.may_see_files and self.work.busy_seconds > _WORTH_WEIGHING
        return may_have and self.work.machine.files.is_too_large

    def _print(self, stdout: str, stderr: str) -> None:
        stderr = complaints.without_the_harmless(stderr, self.start)
        if complaint := complaints.first_in(stderr, self.start, self._outfit.computes_names):
            stderr = stderr[: complaint.place]
        self._printed_size += len(stdout) + len(stderr)
        if self.work.admits_output(self._printed_size):
            self.on_output(stdout, stderr)
        if complaint and complaint.lacking:
            self.work.meet_lacking(complaint.lacking)
        elif complaint:
            self._meet_limit(complaint.text)

    def _meet_limit(self, text: str) -> None:
        if complaints.is_about_background_jobs(text):  # Many a right script has more.
            self.work.give_up("It has more than the limit of 63 background jobs and parts of pipelines at once.")
        else:
            self.work.break_off(f"The script met a limit of the shell: {text}")

    def _give_up(self, error: str) -> None:
        if error.startswith("parse error") and not re.search("exhausted|too deep|limit", error):
            self.on_output("", f"bash: {re.sub(', column [0-9]+', '', error)}\n")
            self._end(2)
        else:
            self._meet_limit(error)

    def _serve(self, called: Called) -> None:
        if self._repeats_since != self.work.wait_count:
            self._repeats_since = self.work.wait_count
            self._repeats.clear()
        words = tuple(called.words)
        self._repeats[words] += not words[0].endswith(("sbatch", "sleep")) and not words[0].startswith("__pcs_")
        if self._repeats[words] > limits.MAX_REPEATS:
            repeats = f"more often than the limit of {limits.MAX_REPEATS} times while the clock stood still"
            self.work.break_off(f"The script called {words[0]:.200} {repeats}. Let it sleep.")
            return
        call = ProgramCall(self, called)
        self.open_calls[called.result] = call
        self._show_output_of_jobs()
        self.programs.serve(call)

    def _show_output_of_jobs(self) -> None:
        if self._outfit.may_see_files:
            self.work.machine.files.flush()
