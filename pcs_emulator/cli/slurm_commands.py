"""`pcs-emulator slurm-commands`: Slurm's commands for a cluster of a running emulator."""

import sys
from argparse import Namespace

from pcs_emulator.cli.control import add_url_flag
from pcs_emulator.cli.parser import Parser, error_line
from pcs_emulator.kernel.errors import ControlError
from pcs_emulator.testing.emulator import Emulator


def add_flags(parser: Parser) -> None:
    add_url_flag(parser)
    parser.add_argument("--user", help="whom they act as (default: whoever runs this)")
    parser.add_argument("cluster", metavar="CLUSTER")
    parser.add_argument("folder", metavar="FOLDER")


def run(options: Namespace) -> int:
    try:
        Emulator.connect(options.url).slurm_commands(options.cluster, options.folder, options.user)
    except (ControlError, OSError) as error:
        cause = error if isinstance(error, ControlError) else f"no emulator answers at {options.url}: {error}"
        sys.stderr.write(error_line(cause))
        return 1
    return 0
