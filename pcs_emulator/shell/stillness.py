"""Tells when all the branches of a script wait for our programs, so that the clock may move."""

from pcs_emulator.shell.interpreter import BashSession, Called

_FIRST_PAUSE = 0.002  # Real seconds.
_LONGEST_PAUSE = 1
_BUSY_SHARE = 0.3  # Of a pause.
_IDLE_ROUNDS = 2


class Stillness:
    """The script has a watcher in the background, which keeps calling us. If it comes round with no news from the
    other branches, they may all be waiting.

    But a branch that moves much data also gives way to it now and then. So in a script with background jobs,
    bashkit's thread must stay idle for some rounds too.
    """

    def __init__(self, bash: BashSession, has_background_jobs: bool) -> None:
        self._bash = bash
        self._rounds_needed = _IDLE_ROUNDS if has_background_jobs else 0
        self._tick: Called | None = None
        self._has_news = True
        self._pause = 0.0
        self._idle_rounds = 0
        self._worker_seconds = 0.0

    def note_tick(self, tick: Called) -> None:
        self._tick = tick

    def note_news(self) -> None:
        self._has_news = True
        self._pause = 0
        self._idle_rounds = 0

    def is_reached(self) -> bool:
        """If it cannot tell yet, it sends the watcher round again."""
        if not self._tick:
            return False
        if not self._has_news:
            self._judge_round()
            if self._idle_rounds >= self._rounds_needed:
                return True
        self._has_news = False
        self._worker_seconds = self._bash.worker_seconds
        self._bash.answer_last(self._tick, self._pause)
        self._tick = None
        return False

    def _judge_round(self) -> None:
        """The pause grows, so that on a slow machine the watcher's own work stops counting."""
        worked = self._bash.worker_seconds - self._worker_seconds
        if worked < self._pause * _BUSY_SHARE:
            self._idle_rounds += 1
        else:
            self._idle_rounds = 0
            self._pause = min(2 * self._pause or _FIRST_PAUSE, _LONGEST_PAUSE)
