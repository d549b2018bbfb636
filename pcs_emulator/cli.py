"""The command line."""

import argparse
import logging
import os
import signal
import sys
import threading
from collections.abc import Sequence
from typing import Any, NoReturn

from pcs_emulator.core import Core
from pcs_emulator.log import logger, one_line
from pcs_emulator.settings import AWS_QUOTAS, TIMINGS, ControlError, Settings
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
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"pcs-emulator: error: {one_line(message)}\n")

    def parse_with_environment(self, arguments: Sequence[str]) -> argparse.Namespace:
        """PCS_EMULATOR_TIMING stands for --timing, and so on. Flags come later, so they win."""
        from_environment = []
        for action in self._actions:
            flag = action.option_strings[-1] if action.option_strings else "--help"
            variable = "PCS_EMULATOR_" + flag.removeprefix("--").replace("-", "_").upper()
            if flag == "--help" or not (value := os.environ.get(variable)):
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


def _settings(options: argparse.Namespace, timing: str) -> dict[str, Any]:
    named = {name: getattr(options, name) for name in ("strict", "enforce_eol", "seed", "run_custom_resources")}
    return named | {"timing": timing, "quotas": dict(options.quota)}


def _serve_parser() -> _Parser:
    parser = _Parser(
        prog="pcs-emulator",
        description="Serve a local emulator of AWS Parallel Computing Service.",
        epilog="Each flag has an environment variable, such as PCS_EMULATOR_TIMING.",
    )
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument("--port", type=_port, default=4727, help="0 picks a free one; default: %(default)s")
    parser.add_argument("--timing", choices=TIMINGS, default="fast", help="default: %(default)s")
    _add_settings(parser)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = _serve_parser()
    options = parser.parse_with_environment(arguments)
    try:
        return _serve(options)
    except ControlError as error:
        parser.error(str(error))


def _serve(options: argparse.Namespace) -> int:
    core = Core(Settings().changed(_settings(options, options.timing)))
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logger.setLevel(logging.INFO)
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    try:
        server = Server(core, options.host, options.port)
    except (OSError, TypeError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        sys.exit(one_line(f"pcs-emulator: error: cannot listen on {options.host} port {options.port}: {cause}"))
    print(f"PCS emulator listening on {server.url}", flush=True)
    while not stopping.wait(1):  # Without a timeout Windows would never deliver Ctrl-C.
        pass
    core.clear()
    server.stop()
    return 0
