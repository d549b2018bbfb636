"""The command line. Each command is a module with `add_flags` and `run`."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from pcs_emulator.cli.parser import Parser, error_line
from pcs_emulator.kernel.errors import ControlError

COMMANDS = {
    "serve": "Serve the emulator. This is the default.",
    "check": "Deploy a template on a throw-away emulator, and delete it.",
    "control": "Run one control of a running emulator, and print its JSON.",
    "slurm-commands": "Write sbatch, squeue and the rest into a folder, for a local PATH.",
}
# At Python's own thresholds, collecting garbage takes a third of the time until the first cluster, and finds none.
_GC_THRESHOLDS = (10_000, 10, 5)


def main(arguments: Sequence[str] | None = None) -> int:
    gc.set_threshold(*_GC_THRESHOLDS)
    try:
        return _run(list(sys.argv[1:] if arguments is None else arguments))
    except ControlError as error:
        sys.stderr.write(error_line(error))
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python would complain as it exits.
        return 1


def _run(arguments: list[str]) -> int:
    if arguments and arguments[0] in COMMANDS:
        name = arguments.pop(0)
        parser = Parser(f"pcs-emulator {name}", COMMANDS[name])
    else:
        name = "serve"
        listed = "".join(f"\n    {command:<16}{summary}" for command, summary in COMMANDS.items())
        parser = Parser("pcs-emulator", f"A local emulator of AWS Parallel Computing Service.\n\ncommands:{listed}")
    # Only now, so that Ctrl-C during the import is caught too.
    command = import_module(f"pcs_emulator.cli.{name.replace('-', '_')}")
    command.add_flags(parser)
    return int(command.run(parser.parse_with_environment(arguments)))
