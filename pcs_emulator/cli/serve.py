"""`pcs-emulator serve`."""

import logging
import signal
import time
from argparse import ArgumentTypeError, Namespace
from functools import partial

from pcs_emulator.cli import seeding, starting
from pcs_emulator.cli.parser import Parser
from pcs_emulator.core.lock import Core
from pcs_emulator.kernel.log import logger
from pcs_emulator.web.log_stream import BackgroundLog

_WARNING = "Warning: with --run-custom-resources, anyone who can reach %s can run code on this machine."


def add_flags(parser: Parser) -> None:
    parser.add_flag("host", default="127.0.0.1", help="default: %(default)s")
    parser.add_flag("port", type=_port, default=4727, help="0 picks a free one; default: %(default)s")
    parser.add_list("stack", metavar="FILE", help="deploy a template before reporting ready")
    starting.add_settings(parser)


def _port(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text) < 65536):
        raise ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def run(options: Namespace) -> int:
    settings = starting.settings_of(options)
    core = Core(settings)
    core.fill = partial(seeding.seed, core, starting.scope_of(options), options.bucket, options.stack)
    log = BackgroundLog()
    logging.root.addHandler(log)
    logger.setLevel(logging.INFO)
    # Each call is logged, and the format shows none of these.
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    try:
        with starting.listening(core, options.host, options.port) as server:
            if settings.run_custom_resources and not server.is_on_loopback:
                logger.warning(_WARNING, server.url)
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell starts background jobs with it ignored.
            core.reset()
            print(f"PCS emulator listening on {server.url}", flush=True)
            while True:
                time.sleep(1)  # A signal that another thread has caught is only handled when this one wakes.
    except KeyboardInterrupt:
        return 0
    finally:
        logging.root.removeHandler(log)
        log.close()
