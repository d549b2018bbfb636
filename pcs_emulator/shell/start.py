"""What a process is started with, and the lines of ours that go round its script."""

import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

from pcs_emulator.slurm.model.users import User

TICK = "__pcs_tick"
INPUT = "__pcs_input"
PAUSE = "__pcs_pause"
AWAIT_SIGNAL = "__pcs_await_signal"
TAKE_SIGNALS = "__pcs_take_signals"

BACKGROUND_JOB = re.compile(r"(?<![&>|<])&(?![&>])")

# bashkit runs a script's background jobs and pipelines in turns, on one task. So once this one has gone round without
# any news from the others, they all wait.
_WATCHER = f"{{ while {TICK}; do {TICK}; done; }} & disown"

# bashkit takes no signal from outside. So the commands that wait ask for them, and the script sends them to itself.
_SIGNAL_FUNCTIONS = f"""
__pcs_deliver() {{
    [ "$BASH_SUBSHELL" = 0 ] || return 0;
    local number; for number in $({TAKE_SIGNALS}); do kill -"$number" $$; done;
}};
sleep() {{ local code=0; command sleep "$@" || code=$?; __pcs_deliver; return $code; }};
srun() {{ local code=0; command srun "$@" || code=$?; __pcs_deliver; return $code; }};
wait() {{
    if [ "$BASH_SUBSHELL" != 0 ] || [[ "${{1:-}}" == [-%]* ]]; then builtin wait "$@"; return; fi;
    local awaited="$*" code=0 ended pid;
    [ $# != 0 ] || awaited=$(jobs -p);
    [ "${{!:-}}" = "${{__pcs_listener:-}}" ] || __pcs_latest=${{!:-}};
    local earlier=${{__pcs_listener:-}};
    {AWAIT_SIGNAL} & __pcs_listener=$!;
    for pid in $awaited; do
        [ "$pid" != "$earlier" ] || pid=$__pcs_latest;
        code=0; builtin wait -n -p ended "$pid" "$__pcs_listener" || code=$?;
        if [ "$ended" = "$__pcs_listener" ]; then __pcs_deliver; return $code; fi;
    done;
    kill "$__pcs_listener"; builtin wait "$__pcs_listener" || :;
    [ $# != 0 ] || code=0; return $code;
}}"""


class Start(NamedTuple):
    script: str
    user: User
    host: str
    directory: str
    environment: Mapping[str, str]
    stdin: str = ""
    arguments: tuple[str, ...] = ()
    setting: str = ""  # A command that sets the shell's flags first.
    takes_signals: bool = False
    is_of_job: bool = False  # It ends without waiting for its background jobs, and may be one of thousands.
    own_path: str = ""  # Its $0, by which it may call itself.
    passed_over: str = ""  # A program that is to be bashkit's own here, though we have one of that name.


def wrapped(start: Start, script: str, is_watched: bool) -> str:
    """All that comes first is on the script's first line, so that its errors keep their line numbers."""
    first = [_WATCHER] if is_watched else []
    if start.stdin:
        first.append(f"exec < <({INPUT})")
    if start.arguments:
        first.append(shlex.join(["set", "--", *start.arguments]))
    if start.takes_signals:
        first.append(" ".join(_SIGNAL_FUNCTIONS.split()))
    if start.is_of_job and BACKGROUND_JOB.search(script):
        first.append("trap 'disown -a' EXIT")
        script += '\n__pcs_code=$?; disown -a; exit "$__pcs_code"'  # For a script that has an EXIT trap of its own.
    if start.setting:
        first.append(start.setting)
    return "; ".join([*first, script])
