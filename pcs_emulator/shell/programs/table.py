"""Which program a name stands for, and which names the node lacks."""

import posixpath
import re
from collections.abc import Callable
from getopt import GetoptError

from pcs_emulator.shell.interpreter import NamedCommand, built_in_programs
from pcs_emulator.shell.machines import Machine
from pcs_emulator.shell.needs import SHELLS, NamedPrograms, ScriptSurvey, guessed_names
from pcs_emulator.shell.prelude import AWAIT_CHANGE, NOTE_FAILURE, NOTE_TRAP
from pcs_emulator.shell.program_call import Outfit, ProgramCall
from pcs_emulator.shell.programs import scripts, signals, slurm, standard, times, users
from pcs_emulator.shell.start import Start
from pcs_emulator.slurm.cli.names import SLURM_PROGRAMS

_Program = Callable[[ProgramCall], None]
_OF_EVERY_NODE: dict[str, _Program] = {
    "adduser": users.useradd,
    "date": times.date,
    "getent": users.getent,
    "id": users.show_id,
    "runuser": users.runuser,
    "sleep": times.sleep,
    "su": users.su,
    "sudo": users.sudo,
    "timeout": times.timeout,
    "useradd": users.useradd,
    "ulimit": standard.ulimit,
    NOTE_FAILURE: signals.note_failure,
    NOTE_TRAP: signals.note_trap,
    AWAIT_CHANGE: signals.await_change,
}
_WITH_SLURM = _OF_EVERY_NODE | dict.fromkeys(SLURM_PROGRAMS, slurm.run)
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin")
_BY_PATH = [f"{folder}/{name}" for folder in _SYSTEM_FOLDERS for name in ("date", "sleep")]
# bashkit has these, but they need a network or the wall clock, or are its own inventions, which no real node has.
_WITHHELD = frozenset(
    "assert csv curl dotenv glob http json log retry semver template tomlq verify watch wget".split()  # noqa: SIM905
)
_OF_NO_REAL_NODE = frozenset("df free nproc pgrep pkill ps uptime".split())  # noqa: SIM905
# They act on the shell itself, so no answer can stand in for them.
_OF_THE_SHELL = frozenset(
    """. : [ alias break builtin cd command continue declare disown echo eval exec exit export getopts jobs kill let
    local mapfile popd printf pushd read readarray readonly return set shift shopt source trap typeset umask unset
    wait""".split()  # noqa: SIM905
)
_BLIND_TO_FILES = frozenset(": date echo exit export false hostname printf set sleep true".split())  # noqa: SIM905
_JQ_MAY_LOOP = re.compile(r"\b(?:range|recurse|repeat|until|while)\(|\bdef \w+.*:|\bjq .*(?:-f|--from-file) ")
_LOGS_THROUGH_A_PROGRAM = re.compile(r"\bexec\b[^\n;]*> *>\(")
_NAMES_A_FILE = re.compile(r"[<*?[]|>(?!&)")  # By a redirection, a pattern or a test.


class NodePrograms:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._ours = _WITH_SLURM if machine.cluster else _OF_EVERY_NODE

    def lacking_in(self, start: Start) -> list[str]:
        named = self._survey(start, with_here_documents=False)
        commands = [command for command in named.commands if not self._may_be_answered(command)]
        paths = {command.name for command in named.commands if self._may_be_answered(command)}
        lacking = [name for name, _ in commands if name and "/" not in name and not self._has(name, named, start)]
        lacking += [path for path in named.missing_files if path not in paths and not self._is_installed(path)]
        return list(dict.fromkeys(lacking))

    def takes_signals(self, start: Start) -> bool:
        return any(command.name == "trap" for command in self._survey(start, with_here_documents=False).commands)

    def outfit_for(self, start: Start) -> Outfit:
        """With those that the node lacks, so that reaching one ends the script even where it hides the error."""
        named = self._survey(start, with_here_documents=True)
        self._list_unreal(named, start)
        if named.computes_names:
            guesses = guessed_names(start.script, start.environment)
            named.commands += [NamedCommand(guess, (None,)) for guess in guesses]
        served = self._served_for(named, start)
        hidden = {name for name in served if not self._may_have(name, named, start)} if named.probes else None
        branches = named.has_pipes or named.has_background_jobs
        is_sequential = not (branches or named.runs_unseen_text or named.missing_files)
        names_files = any(command.name not in _BLIND_TO_FILES for command in named.commands)
        return Outfit(
            programs=served,
            is_sequential=is_sequential,
            has_background_jobs=named.has_background_jobs,
            may_see_files=names_files or not is_sequential or bool(_NAMES_A_FILE.search(start.script)),
            computes_names=named.computes_names,
            hidden=hidden,
        )

    def _served_for(self, named: NamedPrograms, start: Start) -> set[str]:
        lacking = {str(name) for name, _ in named.commands if self._is_unknown_to_bashkit(str(name))} | _WITHHELD
        answered = {str(command.name) for command in named.commands if self._may_be_answered(command)}
        answered.update(answer.pattern.partition(" ")[0] for answer in self._machine.answers.commands)
        names = {
            *self._ours,
            *_BY_PATH,
            start.own_path,
            *answered,
            *(lacking - named.probed_elsewhere - named.functions),
        }
        if _JQ_MAY_LOOP.search(start.script):
            names.update(("jq", "yq"))
        return names - _OF_THE_SHELL - {start.passed_over, ""}

    def _list_unreal(self, named: NamedPrograms, start: Start) -> None:
        unchecked = self._machine.state.unchecked
        for command in named.commands:
            if command.name in _OF_NO_REAL_NODE and not self._may_be_answered(command):
                detail = "It describes the virtual shell, and no real node. See answer_command."
                unchecked.add("script", f"the program {command.name}", detail)
        if _LOGS_THROUGH_A_PROGRAM.search(start.script):
            unchecked.add("script", "exec > >(...)", "The shell loses the output that is sent there.")

    def _survey(self, start: Start, with_here_documents: bool) -> NamedPrograms:
        survey = ScriptSurvey(self._machine.files, start.directory, with_here_documents)
        survey.add_script(start.script)
        if start.stdin and any(name in SHELLS for name, _ in survey.named.commands):
            survey.add_script(start.stdin)
        return survey.named

    def _is_unknown_to_bashkit(self, name: str) -> bool:
        if "/" in name:
            return not self._is_installed(name) or posixpath.basename(name) in self._ours
        return not _is_bashkits(name)

    def _may_have(self, name: str, named: NamedPrograms, start: Start) -> bool:
        if "/" in name:
            return self._is_installed(name) or self._machine.answers.may_answer(name) or name not in named.missing_files
        return self._machine.answers.may_answer(name) or self._has(name, named, start)

    def _has(self, name: str, named: NamedPrograms, start: Start) -> bool:
        if name in self._ours or name in named.functions or _is_bashkits(name):
            return True
        return scripts.find_on_path(self._machine, name, start.environment) is not None

    def _is_installed(self, path: str) -> bool:
        folder, name = posixpath.split(path)
        if name in SLURM_PROGRAMS and name in self._ours:
            return folder == self._machine.slurm_folder
        return folder in _SYSTEM_FOLDERS and (name in self._ours or _is_bashkits(name))

    def _may_be_answered(self, command: NamedCommand) -> bool:
        answers = self._machine.answers
        if not (command.name and answers.commands) or command.name in _OF_THE_SHELL:
            return False
        if None in command.arguments:
            return answers.may_answer(command.name)
        return answers.for_program([command.name, *map(str, command.arguments)]) is not None

    def serve(self, call: ProgramCall) -> None:
        words = call.called.words
        name = posixpath.basename(call.name) if self._is_installed(call.name) else call.name
        if not name.startswith("__pcs_") and (answer := self._machine.answers.for_program(words)):
            call.finish(answer.exit_code, answer.stdout, answer.stderr)
        elif name in self._ours:
            call.name = name
            self._run(call)
        elif _is_bashkits(name):
            standard.run(call, name)
        else:
            scripts.run(call)

    def _run(self, call: ProgramCall) -> None:
        try:
            self._ours[call.name](call)
        except GetoptError as error:
            call.fail(str(error))


def _is_bashkits(name: str) -> bool:
    return name in built_in_programs() and name not in _WITHHELD
