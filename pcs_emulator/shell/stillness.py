"""Tells when all the branches of a script wait for our programs, so that the clock may move."""

from pcs_emulator.shell.interpreter import BashSession, Called

_FIRST_PAUSE = 0.003  # Real seconds.
_BUSY_SHARE = 0.25  # Of a pause.


class Stillness:
    """The script has a watcher in the background, which keeps calling us. If it comes round with no news from the
    other branches, they wait.

    Only a pipeline gives way to it while there is still work to do. Where one may run beside a background job,
    bashkit's thread must also be idle for a moment.
    """

    def __init__(self, bash: BashSession, minds_pipelines: bool) -> None:
        self._bash = bash
        self._minds_pipelines = minds_pipelines
        self._tick: Called | None = None
        self._has_news = True
        self._pause = 0.0
        self._worker_seconds = 0.0

    def note_tick(self, tick: Called) -> None:
        self._tick = tick

    def note_news(self) -> None:
        self._has_news = True
        self._pause = 0

    def is_reached(self) -> bool:
        """If it cannot tell yet, it sends the watcher round again."""
        if not self._tick:
            return False
        if not self._has_news:
            worked = self._bash.worker_seconds - self._worker_seconds
            if not self._minds_pipelines or worked < self._pause * _BUSY_SHARE:
                return True
            self._pause = min(2 * self._pause or _FIRST_PAUSE, 1)
        self._has_news = False
        self._worker_seconds = self._bash.worker_seconds
        self._bash.answer_last(self._tick, self._pause)
        self._tick = None
        return False
