"""The lines of ours that go before a script, for what bashkit cannot be asked from outside."""

import re
import shlex

from pcs_emulator.shell.start import Start

# Programs of ours that only these lines call.
TICK = "__pcs_tick"
INPUT = "__pcs_input"
PAUSE = "__pcs_pause"
AWAIT_SIGNAL = "__pcs_await_signal"
TAKE_SIGNALS = "__pcs_take_signals"
# A call has this variable if its shell asks for signals afterwards. It holds the depth of subshells.
ASKS_FOR_SIGNALS = "__PCS_SUBSHELL"

BACKGROUND_JOB = re.compile(r"(?<![&>|<])&(?![&>])")

# bashkit runs a script's background jobs in turns, on one task. See stillness.py for what this one tells.
_WATCHER = f"{{ while {TICK}; do {TICK}; done; }} & disown"

# bashkit takes no signal from outside. So the commands that wait ask for them, and the script sends them to itself.
_TAKING_SIGNALS = f"""
__pcs_deliver() {{ local number; for number in $({TAKE_SIGNALS}); do kill -"$number" $$; done; }};
__pcs_interruptible() {{
    local code=0;
    {ASKS_FOR_SIGNALS}=$BASH_SUBSHELL command "$@" || code=$?;
    if [ "$BASH_SUBSHELL" = 0 ]; then __pcs_deliver; elif [ $code -gt 128 ]; then exit $code; fi;
    return $code;
}};
scancel() {{ __pcs_interruptible scancel "$@"; }};
sleep() {{ __pcs_interruptible sleep "$@"; }};
srun() {{ __pcs_interruptible srun "$@"; }};
timeout() {{ __pcs_interruptible timeout "$@"; }};
wait() {{
    if [ "$BASH_SUBSHELL" != 0 ] || [[ "${{1:-}}" == [-%]* ]]; then builtin wait "$@"; return; fi;
    local awaited="$*" code=0 earlier=${{__pcs_listener:-}} ended pid;
    [ $# != 0 ] || awaited=$(jobs -p);
    [ "$!" = "$earlier" ] || __pcs_latest=$!;
    {ASKS_FOR_SIGNALS}=0 {AWAIT_SIGNAL} & __pcs_listener=$!;
    for pid in $awaited; do
        [ "$pid" != "$earlier" ] || pid=$__pcs_latest;
        code=0;
        builtin wait -n -p ended "$pid" "$__pcs_listener" || code=$?;
        if [ "$ended" = "$__pcs_listener" ]; then __pcs_deliver; return $code; fi;
    done;
    kill "$__pcs_listener";
    builtin wait "$__pcs_listener" || :;
    __pcs_deliver;
    [ $# = 0 ] || return $code;
}}"""

# At its end bashkit waits for the background jobs, unless they are disowned.
_LEAVING_BACKGROUND_JOBS = r"""
trap 'disown -a' EXIT;
trap() {
    builtin trap "$@" || return;
    case " ${*:2} " in *" EXIT "* | *" 0 "*) builtin trap "${1#-}"$'\ndisown -a' EXIT;; esac;
};
exit() { local code=${1:-$?}; disown -a; builtin exit "$code"; }"""


def wrapped(start: Start, script: str, is_watched: bool) -> str:
    """It all goes on the script's first line, so that errors keep their line numbers."""
    first = [_WATCHER] if is_watched else []
    if start.stdin:
        first.append(f"exec < <({INPUT})")
    if start.arguments:
        first.append(shlex.join(["set", "--", *start.arguments]))
    if start.takes_signals:
        first.append(" ".join(_TAKING_SIGNALS.split()))
    if start.is_of_job and BACKGROUND_JOB.search(script):
        first.append(" ".join(_LEAVING_BACKGROUND_JOBS.split()))
    if start.setting:
        first.append(start.setting)
    return "; ".join([*first, script])
