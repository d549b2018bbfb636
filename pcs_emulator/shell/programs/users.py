"""The programs that make, show and switch users. Nobody needs a password, or lacks a permission."""

import getopt
import shlex

from pcs_emulator.shell.machines import home_of
from pcs_emulator.shell.program_call import ProgramCall
from pcs_emulator.slurm.model.users import User, is_user_name

_BAD_USAGE = 2
_BAD_ARGUMENT = 3
_UID_IN_USE = 4
_NAME_IN_USE = 9
_LARGEST_UID = 2**32 - 2

_Given = dict[str, str]


def _read(call: ProgramCall, letters: str, names: dict[str, str], anywhere: bool = False) -> tuple[_Given, list[str]]:
    """`names` gives the letter of each long option."""
    valued = {name for name, letter in names.items() if f"{letter}:" in letters}
    long_options = [f"{name}=" if name in valued else name for name in names]
    listed, operands = (getopt.gnu_getopt if anywhere else getopt.getopt)(call.arguments, letters, long_options)
    return {names.get(option[2:], option[1:]): value for option, value in listed}, operands


def _user(call: ProgramCall, name: str) -> User:
    """One exists from first use."""
    users = call.machine.users
    if found := users.find(name.removeprefix("#")):
        return found
    if not is_user_name(name):
        raise getopt.GetoptError(f"unknown user {name}")
    return users.use(name)


def _switch(call: ProgramCall, user: User, script: str, logs_in: bool, environment: dict[str, str]) -> None:
    call.machine.make_folder(home_of(user))
    directory = home_of(user) if logs_in else call.directory
    start = call.child(script)._replace(user=user, directory=directory, environment=environment)
    call.run_child(start if script else start._replace(script=call.stdin, stdin=""))


def sudo(call: ProgramCall) -> None:
    names = {"login": "i", "non-interactive": "n", "preserve-env": "E", "set-home": "H", "shell": "s", "user": "u"}
    given, operands = _read(call, "EHinsu:", names)
    user = _user(call, given.get("u", "root"))
    environment = call.machine.login_environment(user) | {"SUDO_USER": call.process.start.user.name}
    if "E" in given:
        environment = call.environment | environment | {"PATH": call.environment.get("PATH", "")}
    while operands and "=" in operands[0][1:]:
        name, _, value = operands.pop(0).partition("=")
        environment[name] = value
    if not operands and given.keys().isdisjoint("is"):
        raise getopt.GetoptError("a command is needed")
    _switch(call, user, shlex.join(operands), "i" in given, environment)


def su(call: ProgramCall) -> None:
    names = {"command": "c", "login": "l", "preserve-environment": "p", "shell": "s"}
    given, operands = _read(call, "c:lmps:", names, anywhere=True)
    logs_in = "l" in given or "-" in operands
    user = _user(call, next((word for word in operands if word != "-"), "root"))
    environment = call.machine.login_environment(user)
    if not logs_in:
        own = {} if given.keys() & {"m", "p"} else {"HOME": home_of(user), "LOGNAME": user.name}
        environment = call.environment | own
    _switch(call, user, given.get("c", ""), logs_in, environment)


def runuser(call: ProgramCall) -> None:
    if not any(word.startswith(("-u", "--user")) for word in call.arguments[:1]):
        su(call)
        return
    given, operands = _read(call, "u:", {"user": "u"})
    user = _user(call, given["u"])
    environment = call.environment | {"HOME": home_of(user), "LOGNAME": user.name}
    _switch(call, user, shlex.join(operands), False, environment)


def useradd(call: ProgramCall) -> None:
    names = {
        "comment": "c",
        "create-home": "m",
        "gid": "g",
        "groups": "G",
        "home-dir": "d",
        "no-create-home": "M",
        "shell": "s",
        "system": "r",
        "uid": "u",
        "user-group": "U",
    }
    given, operands = _read(call, "c:d:g:G:mMrs:u:U", names, anywhere=True)
    users = call.machine.users
    uid = given.get("u")
    if len(operands) != 1:
        call.fail("one user name is needed", _BAD_USAGE)
    elif not is_user_name(name := operands[0]):
        call.fail(f"invalid user name '{name}'", _BAD_ARGUMENT)
    elif uid is not None and not _is_id(uid):
        call.fail(f"invalid user ID '{uid}'", _BAD_ARGUMENT)
    elif users.find(name):
        call.fail(f"user '{name}' already exists", _NAME_IN_USE)
    elif uid and users.find(uid):
        call.fail(f"UID {uid} is not unique", _UID_IN_USE)
    else:
        _add_user(call, name, given)


def _add_user(call: ProgramCall, name: str, given: _Given) -> None:
    users = call.machine.users
    if "u" in given and _is_id(given.get("g", "")):
        user = users.add(User(name, int(given["u"]), int(given.pop("g"))))
    elif "u" in given:
        user = users.add(User(name, int(given["u"]), int(given["u"])))
    else:
        user = users.use(name)
    for letter in sorted(given.keys() & {"G", "d", "g"}):
        call.machine.state.unchecked.add("field", f"-{letter} of useradd", "It has no effect.")
    call.machine.make_folder(home_of(user))
    call.finish()


def _is_id(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) <= 10 and int(text) <= _LARGEST_UID


def show_id(call: ProgramCall) -> None:
    given, operands = _read(call, "Ggnru", {"group": "g", "groups": "G", "name": "n", "user": "u"}, anywhere=True)
    if not (user := call.machine.users.find(operands[0]) if operands else call.process.start.user):
        call.fail(f"'{operands[0]}': no such user")
    elif given.keys().isdisjoint("Ggu"):
        group = f"{user.gid}({user.name})"
        call.finish(stdout=f"uid={user.uid}({user.name}) gid={group} groups={group}\n")
    elif "n" in given:
        call.finish(stdout=f"{user.name}\n")
    else:
        call.finish(stdout=f"{user.uid if 'u' in given else user.gid}\n")


def getent(call: ProgramCall) -> None:
    if call.arguments[:1] not in (["group"], ["passwd"]):
        call.work.meet_lacking(" ".join(["getent", *call.arguments[:1]]))
        return
    database, *keys = call.arguments
    users = call.machine.users
    found = [users.find(key) for key in keys] if keys else list(users)
    lines = [_entry(database, user) for user in found if user]
    call.finish(0 if all(found) else 2, "".join(lines))


def _entry(database: str, user: User) -> str:
    if database == "group":
        return f"{user.name}:x:{user.gid}:\n"
    return f"{user.name}:x:{user.uid}:{user.gid}::{home_of(user)}:/bin/bash\n"
