"""The lines of ours that go before a script, for what bashkit cannot be asked from outside."""

import re
import shlex
from collections.abc import Collection

from pcs_emulator.shell.start import Start

# Programs of ours that only these lines call.
TICK = "__pcs_tick"
INPUT = "__pcs_input"
PAUSE = "__pcs_pause"
NOTE_TRAP = "__pcs_note_trap"
AWAIT_SIGNAL = "__pcs_await_signal"
TAKE_SIGNALS = "__pcs_take_signals"
# A call has this variable if its shell acts on a signal afterwards. It holds that shell's process id.
SIGNALLED_PID = "__PCS_PID"
SCRIPTS_PID = "1"

BACKGROUND_JOB = re.compile(r"(?<![&>|<])&(?![&>])")

# bashkit runs a script's background jobs in turns, on one task. See stillness.py for what this one tells.
_WATCHER = f"{{ while {TICK}; do {TICK}; done; }} & disown"

# At its end bashkit waits for the background jobs, unless they are disowned. An EXIT trap must not lose us that.
_NOTING_TRAPS = rf"""
trap 'disown -a' EXIT;
trap() {{
    builtin trap "$@" || return;
    [ "$BASHPID" = $$ ] || return 0;
    local __pcs_exit_trap;
    if __pcs_exit_trap=$({NOTE_TRAP} "$@"); then builtin trap "$__pcs_exit_trap"$'\ndisown -a' EXIT; fi;
}};
exit() {{ local __pcs_code=${{1:-$?}}; [ "$BASHPID" != $$ ] || disown -a; builtin exit "$__pcs_code"; }}"""

# bashkit takes no signal from outside. So the commands that wait ask for them, and the script sends them to itself.
_TAKING_SIGNALS = f"""
__pcs_deliver() {{ local __pcs_signal; for __pcs_signal in $({TAKE_SIGNALS}); do kill -"$__pcs_signal" $$; done; }};
__pcs_interruptible() {{
    local __pcs_code=0;
    {SIGNALLED_PID}=$BASHPID command "$@" || __pcs_code=$?;
    if [ "$BASHPID" = $$ ]; then __pcs_deliver; elif [ $__pcs_code -gt 128 ]; then exit $__pcs_code; fi;
    return $__pcs_code;
}};
scancel() {{ __pcs_interruptible scancel "$@"; }};
scontrol() {{ __pcs_interruptible scontrol "$@"; }};
sleep() {{ __pcs_interruptible sleep "$@"; }};
srun() {{ __pcs_interruptible srun "$@"; }};
timeout() {{ __pcs_interruptible timeout "$@"; }};
wait() {{
    if [ "$BASHPID" != $$ ] || [[ "${{1:-}}" == [-%]* ]]; then builtin wait "$@"; return; fi;
    local __pcs_awaited="$*" __pcs_code=0 __pcs_earlier=${{__pcs_listener:-}} __pcs_ended __pcs_pid;
    [ $# != 0 ] || __pcs_awaited=$(jobs -p);
    [ "$!" = "$__pcs_earlier" ] || __pcs_latest=$!;
    {SIGNALLED_PID}=$$ {AWAIT_SIGNAL} & __pcs_listener=$!;
    for __pcs_pid in $__pcs_awaited; do
        [ "$__pcs_pid" != "$__pcs_earlier" ] || __pcs_pid=$__pcs_latest;
        __pcs_code=0;
        builtin wait -n -p __pcs_ended "$__pcs_pid" "$__pcs_listener" || __pcs_code=$?;
        if [ "$__pcs_ended" = "$__pcs_listener" ]; then __pcs_deliver; return $__pcs_code; fi;
    done;
    kill "$__pcs_listener";
    builtin wait "$__pcs_listener" || :;
    __pcs_deliver;
    [ $# = 0 ] || return $__pcs_code;
}}"""

# We serve the programs that the node lacks, to tell when one is reached. That must not make them seem to be there.
_HIDING = """
__pcs_has() {{ local __pcs_word; for __pcs_word in "$@"; do case $__pcs_word in {}) return 1;; esac; done; }};
command() {{ [[ "${{1:-}}" != -[vV] ]] || __pcs_has "$@" || return 1; builtin command "$@"; }};
hash() {{ __pcs_has "$@" || return 1; builtin hash "$@"; }};
type() {{ __pcs_has "$@" || return 1; builtin type "$@"; }};
which() {{ __pcs_has "$@" || return 1; builtin command which "$@" || builtin command -v "$@"; }}"""


def wrapped(start: Start, script: str, is_watched: bool, hidden: Collection[str] | None) -> str:
    """It all goes on the script's first line, so that errors keep their line numbers."""
    first = [_WATCHER] if is_watched else []
    if start.stdin:
        first.append(f"exec < <({INPUT})")
    if start.arguments:
        first.append(shlex.join(["set", "--", *start.arguments]))
    if hidden is not None:
        first.append(_on_one_line(_HIDING).format("|".join(map(shlex.quote, ["", *sorted(hidden)]))))
    if start.takes_signals or (start.is_of_job and BACKGROUND_JOB.search(script)):
        first.append(_on_one_line(_NOTING_TRAPS))
    if start.takes_signals:
        first.append(_on_one_line(_TAKING_SIGNALS))
    if start.setting:
        first.append(start.setting)
    return "; ".join([*first, script])


def _on_one_line(lines: str) -> str:
    return " ".join(lines.split())
