"""The command line."""

import argparse
import io
import json
import logging
import os
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import partial
from typing import Any, NoReturn

from pcs_emulator.cli import seeding
from pcs_emulator.controls import CONTROLS
from pcs_emulator.controls.table import Place
from pcs_emulator.core.lock import Core
from pcs_emulator.kernel.errors import ControlError
from pcs_emulator.kernel.log import logger, one_line
from pcs_emulator.kernel.scope import DEFAULT_REGION, Scope
from pcs_emulator.kernel.settings import AWS_QUOTAS, TIMINGS, Settings, read
from pcs_emulator.policy import least
from pcs_emulator.testing.files import read_template
from pcs_emulator.web.log_stream import BackgroundLog
from pcs_emulator.web.server import Server

_SWITCH_VALUES = {
    "1": True,
    "true": True,
    "yes": True,
    "on": True,
    "0": False,
    "false": False,
    "no": False,
    "off": False,
}


class _Parser(argparse.ArgumentParser):
    commands: dict[str, "_Parser"]

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)  # An abbreviation would break when a flag is added.

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"pcs-emulator: error: {one_line(message)}\n")

    def parse_with_environment(self, arguments: Sequence[str]) -> argparse.Namespace:
        """PCS_EMULATOR_TIMING stands for --timing, and so on. Flags come later, so they win."""
        from_environment = []
        for action in self._actions:
            flag = action.option_strings[-1] if action.option_strings else "--help"
            variable = "PCS_EMULATOR_" + flag.removeprefix("--").replace("-", "_").upper()
            if flag in ("--help", "--version") or not (value := os.environ.get(variable)):
                continue
            if action.nargs != 0:
                values = value.split(",") if isinstance(action.default, list) else [value]
                from_environment += [f"{flag}={each.strip()}" for each in values]
            elif value.lower() not in _SWITCH_VALUES:
                self.error(f"{variable} must be one of {', '.join(_SWITCH_VALUES)}, not {value!r}")
            elif _SWITCH_VALUES[value.lower()]:
                from_environment.append(flag)
        return self.parse_args([*from_environment, *arguments])


def _port(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text) < 65536):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


def _quota(text: str) -> tuple[str, int]:
    name, value = _pair(text)
    try:
        return name, int(value)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{value!r} is not a whole number") from None


def _add_settings(parser: _Parser) -> None:
    add = parser.add_argument
    add("--strict", action="store_true", help="refuse subnets, templates and the like that the account lacks")
    add("--enforce-eol", action="store_true", help="apply the Slurm end-of-life calendar")
    add("--quota", type=_quota, action="append", default=[], metavar="NAME=N", help=f"one of {', '.join(AWS_QUOTAS)}")
    add("--seed", type=int, metavar="N", help="make ids repeatable")
    add("--run-custom-resources", action="store_true", help="run the inline Python of templates")
    add("--wait-for-signals", action="store_true", help="make wait conditions and creation policies wait")
    add("--local-endpoints", action="store_true", help="report Slurm's REST endpoint as this server")
    add("--enforce-iam", action="store_true", help="authorize the calls of emulated IAM users and roles")
    add("--bucket", type=_pair, action="append", default=[], metavar="NAME[/PREFIX]=DIR", help="load a folder into S3")
    add("--region", default=DEFAULT_REGION, help="of the stacks and buckets that flags make; default: %(default)s")


def _settings(options: argparse.Namespace) -> dict[str, Any]:
    named = {name: value for name, value in vars(options).items() if name in Settings.model_fields}
    return named | {"quotas": dict(options.quota)}


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version  # Slow to import, and nothing else needs it.

        print(f"pcs-emulator {version('pcs-emulator')}")
        parser.exit()


def _serve_parser() -> _Parser:
    """The program's own, since it serves unless it is given a command."""
    parser = _Parser(
        prog="pcs-emulator",
        description="A local emulator of AWS Parallel Computing Service. Without a command, it serves.",
        epilog="Each flag has an environment variable, such as PCS_EMULATOR_TIMING.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version")
    _add_serve(parser)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="pcs-emulator")
    for name, add, summary in (
        ("serve", _add_serve, "serve the emulator"),
        ("check", _add_check, "deploy a template on a throw-away emulator, and delete it"),
        ("control", _add_control, "run one control of a running emulator, and print its JSON"),
    ):
        add(commands.add_parser(name, help=summary, description=f"{summary.capitalize()}."))
    parser.commands = commands.choices
    return parser


def _add_control(parser: _Parser) -> None:
    add = parser.add_argument
    add("--url", default="http://127.0.0.1:4727", help="default: %(default)s")
    add("name", metavar="NAME", help=f"one of {', '.join(sorted(CONTROLS))}")
    add("members", type=_pair, nargs="*", metavar="KEY=VALUE", help="a value is text where that fits, or else JSON")


def _add_serve(parser: _Parser) -> None:
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="default: %(default)s")
    add("--port", type=_port, default=4727, help="0 picks a free one; default: %(default)s")
    add("--timing", choices=TIMINGS, default="fast", help="default: %(default)s")
    add("--stack", action="append", default=[], metavar="FILE", help="deploy a template before reporting ready")
    _add_settings(parser)
    parser.set_defaults(run=_serve)


def _add_check(parser: _Parser) -> None:
    add = parser.add_argument
    add("template", metavar="TEMPLATE")
    add("--parameter", type=_pair, action="append", default=[], metavar="KEY=VALUE")
    add("--least-policy", action="store_true", help="print the policy that this needs, and all else on stderr")
    add("--update-to", metavar="TEMPLATE", help="then update to this one, and say what that replaces")
    _add_settings(parser)
    parser.set_defaults(run=_check, timing="instant")


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    parser = _serve_parser()
    if arguments and arguments[0] in parser.commands:
        parser = parser.commands[arguments.pop(0)]
    options = parser.parse_with_environment(arguments)
    if "members" in options:
        from pcs_emulator.cli import control

        return control.run(options.url, options.name, options.members)
    try:
        core = Core(Settings().changed(_settings(options)))
        return int(options.run(core, read(Place, {"region": options.region}).scope, options))
    except ControlError as error:
        parser.error(str(error))
    except KeyboardInterrupt:
        return 130


def _listen(core: Core, host: str, port: int) -> Server:
    try:
        server = Server(core, host, port)
    except (OSError, TypeError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        sys.exit(one_line(f"pcs-emulator: error: cannot listen on {host} port {port}: {cause}"))
    core.endpoint_url = lambda: server.local_url
    return server


def _seed(core: Core, scope: Scope, buckets: list[tuple[str, str]], stacks: list[str]) -> None:
    for place, folder in buckets:
        seeding.load_bucket(core, scope, place, folder)
    names: list[str] = []
    for path in stacks:
        name = seeding.stack_name_for(path)
        names.append(f"{name}-{len(names) + 1}" if name in names else name)
        members = {"template": read_template(path), "name": names[-1], **scope._asdict()}
        try:
            failure = CONTROLS["deploy"].run(core, members)["first_failure"]
        except ControlError as error:
            failure = error
        if failure:
            raise ControlError(f"--stack {path}: {failure}")


def _serve(core: Core, scope: Scope, options: argparse.Namespace) -> int:
    log = BackgroundLog()
    logging.root.addHandler(log)
    logger.setLevel(logging.INFO)
    server = _listen(core, options.host, options.port)
    if options.run_custom_resources and not server.is_on_loopback:
        logger.warning(
            "Warning: with --run-custom-resources, anyone who can reach %s can run code on this machine.", server.url
        )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell starts background jobs with it ignored.
    try:
        core.fill = partial(_seed, core, scope, options.bucket, options.stack)
        core.reset()
        print(f"PCS emulator listening on {server.url}", flush=True)
        while True:
            time.sleep(1)  # A signal that another thread has caught is only handled when this one wakes.
    except KeyboardInterrupt:
        return 0
    finally:
        core.end()
        server.stop()
        logging.root.removeHandler(log)
        log.close()


def _check(core: Core, scope: Scope, options: argparse.Namespace) -> int:
    from pcs_emulator.cli.check import Check

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    server = _listen(core, "127.0.0.1", 0)
    try:
        _seed(core, scope, options.bucket, [])
        paths = list(filter(None, [options.template, options.update_to]))
        with redirect_stdout(sys.stderr if options.least_policy else sys.stdout):
            status = Check(core, scope, dict(options.parameter)).run(paths)
        if options.least_policy and not status:
            own = {(f"cloudformation:{verb}Stack", "*") for verb in ("Create", "Delete", *["Update"][: len(paths) - 1])}
            print(json.dumps(least.document(own | least.grants_in(CONTROLS["least_policy"].run(core, {}))), indent=2))
        return status
    finally:
        core.end()
        server.stop()
