"""How sinfo names, orders and filters the states of nodes."""

from collections.abc import Callable
from typing import NamedTuple

from pcs_emulator.slurm.cli.invocation import Invocation

PLANNED = "PLANNED"
# Slurm sorts by its own number for a state: the base, with a bit for each flag.
_NUMBERS = {
    "DOWN": 1,
    "IDLE": 2,
    "ALLOCATED": 3,
    "MIXED": 5,
    "CLOUD": 0x80,
    "DRAIN": 0x200,
    "COMPLETING": 0x400,
    "NOT_RESPONDING": 0x800,
    "POWERED_DOWN": 0x1000,
    "FAIL": 0x2000,
    "POWERING_UP": 0x4000,
    "MAINTENANCE": 0x8000,
    "POWERING_DOWN": 0x40000,
    PLANNED: 0x200000,
    "POWER_DOWN": 0x800000,
}
# The first that applies is shown.
_SUFFIXES = {
    "MAINTENANCE": "$",
    "POWERING_UP": "#",
    "POWERING_DOWN": "%",
    "POWERED_DOWN": "~",
    "POWER_DOWN": "!",
    "NOT_RESPONDING": "*",
}
_SHORT_WORDS = {
    "allocated": "alloc",
    "completing": "comp",
    "drained": "drain",
    "draining": "drng",
    "failing": "failg",
    "mixed": "mix",
    "planned": "plnd",
}


class ShownState(NamedTuple):
    names: tuple[str, ...]  # The base state, then its flags.

    def has(self, *names: str) -> bool:
        """Any of them."""
        return any(name in self.names for name in names)

    @property
    def is_busy(self) -> bool:
        return self.has("ALLOCATED", "MIXED", "COMPLETING")

    @property
    def is_unavailable(self) -> bool:
        return self.has("DRAIN", "DOWN")

    @property
    def number(self) -> int:
        return sum(_NUMBERS[name] for name in self.names)

    @property
    def long(self) -> str:
        return self._word + self._suffix

    @property
    def compact(self) -> str:
        return _SHORT_WORDS.get(self._word, self._word) + self._suffix

    @property
    def complete(self) -> str:
        return "+".join(self.names).lower()

    @property
    def _word(self) -> str:
        if self.has("DRAIN"):
            return "draining" if self.is_busy else "drained"
        if self.has("MAINTENANCE") and self.has("IDLE"):
            return "maint"
        if self.has("FAIL"):
            return "failing" if self.is_busy else "fail"
        if self.has("COMPLETING") and not self.has("DOWN", "ALLOCATED"):
            return "completing"
        if self.has(PLANNED) and self.has("IDLE") and not self.has(*_SUFFIXES):
            return "planned"
        return self.names[0].lower()

    @property
    def _suffix(self) -> str:
        word = self._word
        if word in ("maint", "fail", "failing"):
            return "*" if self.has("NOT_RESPONDING") else ""
        for name, suffix in _SUFFIXES.items():
            if name in self.names:
                return suffix
        if word == "allocated" and self.has("COMPLETING"):
            return "+"
        return "-" if word == "mixed" and self.has(PLANNED) else ""


StateTest = Callable[[ShownState], bool]


def _having(*names: str) -> StateTest:
    return lambda state: state.has(*names)


_TESTS_BY_NAMES: dict[str, StateTest] = {
    "allocated alloc": _having("ALLOCATED", "MIXED"),
    "cloud": _having("CLOUD"),
    "completing comp": _having("COMPLETING"),
    "down": _having("DOWN"),
    "drain": _having("DRAIN"),
    "drained": lambda state: state.has("DRAIN") and not state.is_busy,
    "draining drng": lambda state: state.has("DRAIN") and state.is_busy,
    "fail": _having("FAIL"),
    "idle": _having("IDLE"),
    "maint": _having("MAINTENANCE"),
    "mixed mix": _having("MIXED"),
    "no_respond not_responding": _having("NOT_RESPONDING"),
    "planned plnd": _having(PLANNED),
    "power_down": _having("POWER_DOWN"),
    "powered_down": _having("POWERED_DOWN"),
    "powering_down": _having("POWERING_DOWN"),
    "powering_up": _having("POWERING_UP"),
    "all": lambda state: True,
    # No node here reaches these.
    "blocked future futr inval npc perfctrs power_up": lambda state: False,
    "reboot_issued reboot_requested reserved resv unknown unk": lambda state: False,
}
_TESTS = {name: test for names, test in _TESTS_BY_NAMES.items() for name in names.split()}


def read_states(invocation: Invocation, text: str) -> StateTest:
    """Of `idle,mixed` for either, or `idle&~cloud` for the one and not the other."""
    needs_all = "&" in text
    wanted = []
    for word in dict.fromkeys(filter(None, text.replace("&", ",").split(","))):
        if not (test := _TESTS.get(word.lower().removeprefix("~"))):
            invocation.fail(f'Bad state string: "{word}"', f"valid states: {','.join(_TESTS)}")
        wanted.append((test, not word.startswith("~")))
    combine = all if needs_all else any
    return lambda state: combine(test(state) is outcome for test, outcome in wanted)
