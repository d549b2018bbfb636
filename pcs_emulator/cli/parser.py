"""argparse, with one-line errors and an environment variable for each flag."""

import argparse
import os
from typing import Any, NoReturn

from pcs_emulator.kernel.log import one_line

_ON = ("1", "true", "yes", "on")
_OFF = ("0", "false", "no", "off")


def error_line(cause: object) -> str:
    return f"pcs-emulator: error: {one_line(str(cause), 4000)}\n"


def pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version  # Slow to import, and nothing else needs it.

        print(f"pcs-emulator {version('pcs-emulator')}")
        parser.exit()


class Parser(argparse.ArgumentParser):
    """A variable such as PCS_EMULATOR_TIMING becomes a flag in front of the others, which therefore win."""

    def __init__(self, program: str, description: str) -> None:
        super().__init__(
            program,
            description=description,
            epilog="Each flag has an environment variable, such as PCS_EMULATOR_TIMING.",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,  # An abbreviation would break when a flag is added.
        )
        self._from_environment: list[str] = []
        self.add_argument("--version", action=_Version, nargs=0, help="print the version")

    def add_flag(self, name: str, **options: Any) -> None:
        self.add_argument(f"--{name}", **options)
        if value := os.environ.get(_variable(name)):
            self._from_environment.append(f"--{name}={value.strip()}")

    def add_list(self, name: str, **options: Any) -> None:
        """A flag that can be repeated. Its variable has commas."""
        self.add_argument(f"--{name}", action="append", default=[], **options)
        if values := os.environ.get(_variable(name)):
            self._from_environment += [f"--{name}={value.strip()}" for value in values.split(",")]

    def add_switch(self, name: str, **options: Any) -> None:
        """With its --no- form. It is None unless one of the two is given."""
        self.add_argument(f"--{name}", action=argparse.BooleanOptionalAction, **options)
        value = os.environ.get(_variable(name), "")
        if value.lower() in _ON:
            self._from_environment.append(f"--{name}")
        elif value.lower() in _OFF:
            self._from_environment.append(f"--no-{name}")
        elif value:
            self.error(f"{_variable(name)} must be one of {', '.join(_ON + _OFF)}, not {value!r}")

    def parse_with_environment(self, arguments: list[str]) -> argparse.Namespace:
        return self.parse_args([*self._from_environment, *arguments])

    def error(self, message: str) -> NoReturn:
        self.exit(2, error_line(message))


def _variable(flag: str) -> str:
    return "PCS_EMULATOR_" + flag.replace("-", "_").upper()
