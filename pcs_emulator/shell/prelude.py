"""The lines of ours that go before a script, for what bashkit cannot be asked from outside."""

import re
import shlex
from collections.abc import Collection

from pcs_emulator.shell.interpreter import NOTES
from pcs_emulator.shell.start import Start

# Programs of ours that only these lines call.
TICK = "__pcs_tick"
INPUT = "__pcs_input"
PAUSE = "__pcs_pause"
NOTE_TRAP = "__pcs_note_trap"
NOTE_FAILURE = "__pcs_note_failure"
AWAIT_CHANGE = "__pcs_await_change"

BACKGROUND_JOB = re.compile(r"(?<![&>|<])&(?![&>])")
_JOINED_FLAGS_OF_JOBS = re.compile(r"\bjobs +-(?:pr|rp)\b")  # bashkit takes them only apart.

# bashkit runs a script's background jobs in turns, on one task. See stillness.py for what this one tells.
_WATCHER = f"{{ while {TICK}; do {TICK}; done; }} & disown"

# bashkit takes no signal from outside, so the script looks for a note of one before each command. A `case` that runs
# nothing is the one look that leaves PIPESTATUS alone.
# A handler's `exit` would cut an EXIT trap short, so there it runs in a subshell. In an ERR trap it has no effect, so
# a handler that is found unfinished has exited.
_TAKING_SIGNALS = f"""
__pcs_seen=0 __pcs_unfinished= __pcs_leaving=;
__pcs_poll() {{
    if [[ -n $__pcs_unfinished && -z $__pcs_leaving ]] && __pcs_is_the_script; then builtin exit 1; fi;
    __pcs_unfinished=;
    while [[ $__pcs_seen != $(< {NOTES}/count) ]]; do
        __pcs_seen=$((__pcs_seen + 1));
        . {NOTES}/$__pcs_seen;
        if ! __pcs_is_the_script; then [[ -z $__pcs_fatal ]] || builtin exit "$__pcs_fatal";
        elif [[ -n $__pcs_leaving ]]; then (eval "$__pcs_handler") || :;
        else __pcs_unfinished=yes; eval "$__pcs_handler"; __pcs_unfinished=; fi;
    done;
}};
set -T;
builtin trap 'case $(< {NOTES}/count) in "$__pcs_seen$__pcs_unfinished") ;; *) __pcs_poll;; esac' DEBUG"""
_LEAVING = "{ __pcs_code=$?; } <<< ${__pcs_leaving:=yes}"  # A block's redirection comes even before the look.

# bashkit's own `wait` cannot be interrupted. A script gets this one when it first traps a signal.
INTERRUPTIBLE_WAIT = f"""
__pcs_is_any_running() {{
    if [[ $# == 0 ]]; then [[ -n $(jobs -r -p) ]]; return; fi;
    local __pcs_job; for __pcs_job in "$@"; do if kill -0 "$__pcs_job" 2> /dev/null; then return 0; fi; done;
    return 1;
}};
wait() {{
    local __pcs_round=0 __pcs_before;
    __pcs_before=$(jobs -r -p);
    while __pcs_is_the_script; do
        if [[ $* == -n ]]; then
            [[ -n $__pcs_before && $(jobs -r -p) == "$__pcs_before" && ! $(jobs) =~ Done|Exit ]] || break;
        elif [[ $* == -* ]] || ! __pcs_is_any_running "$@"; then break; fi;
        {AWAIT_CHANGE} $((__pcs_round++)) || return;
    done;
    builtin wait "$@";
}}"""

# Under `set -u`, bashkit takes BASHPID for unset.
_NOTING_TRAPS = f"""
__pcs_is_the_script() {{
    local __pcs_flags=$- __pcs_pid;
    set +u; __pcs_pid=$BASHPID; [[ $__pcs_flags != *u* ]] || set -u;
    [[ $__pcs_pid == $$ ]];
}};
trap() {{
    builtin trap "$@" || return;
    if __pcs_is_the_script; then eval "$({NOTE_TRAP} "$@")"; fi 2> /dev/null;
}};
__pcs_return() {{ return "$1"; }}"""

# At its end bashkit waits for the background jobs, unless they are disowned, however the script's own trap ends.
# Nor does a command that fails in that trap change the script's exit code, as it does under bash's `set -e`.
_BEFORE_AN_EXIT_TRAP = f"""
exit() {{ local __pcs_own=${{1:-$?}}; ! __pcs_is_the_script || disown -a; builtin exit "$__pcs_own"; }};
if [[ $- == *e* ]]; then set -E; builtin trap '{NOTE_FAILURE} $?; exit' ERR; fi;
__pcs_return $__pcs_code && :"""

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
        first.append(on_one_line(_HIDING).format("|".join(map(shlex.quote, ["", *sorted(hidden)]))))
    if "BASH_COMMAND" in script:
        first.append("BASH_COMMAND=")  # bashkit lacks it, which `set -u` would take for the script's fault.
    script = _JOINED_FLAGS_OF_JOBS.sub("jobs -r -p", script)
    if start.takes_signals:
        first += [on_one_line(_NOTING_TRAPS), on_one_line(_TAKING_SIGNALS), setting_exit_trap("")]
        script += "\nbuiltin exit"  # For a look after its last command.
    elif start.is_of_job and BACKGROUND_JOB.search(script):
        first.append("trap 'disown -a' EXIT")
    if start.setting:
        first.append(start.setting)
    return "; ".join([*first, script])


def setting_exit_trap(own: str) -> str:
    """For a script that takes signals. `own` is its own command, if it has one."""
    parts = [on_one_line(_BEFORE_AN_EXIT_TRAP), f"{own}\n:"] if own else []
    command = "; ".join([_LEAVING, *parts, "disown -a"])
    return shlex.join(["builtin", "trap", command, "EXIT"])


def on_one_line(lines: str) -> str:
    return " ".join(lines.split())
