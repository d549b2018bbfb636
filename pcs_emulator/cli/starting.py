"""What `serve` and `check` share: the flags that come from the settings, and the server that they start."""

import sys
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, get_args, get_origin

from pcs_emulator.cli.parser import Parser, error_line, pair
from pcs_emulator.controls.control import RegionName
from pcs_emulator.core.lock import Core
from pcs_emulator.kernel.scope import DEFAULT_ACCOUNT, DEFAULT_REGION, Scope
from pcs_emulator.kernel.settings import Input, Settings, read
from pcs_emulator.web.server import Server


class _Place(Input):
    region: RegionName


def add_settings(parser: Parser, *left_out: str) -> None:
    for name, field in Settings.model_fields.items():
        if name in left_out:
            continue
        flag = name.replace("_", "-")
        with_default = f"{field.description}; default: {field.default}"
        if name == "quotas":
            parser.add_list("quota", type=_quota, metavar="NAME=N", help=field.description)
        elif field.annotation is bool:
            parser.add_switch(flag, help=with_default)
        elif field.annotation == bool | None:
            parser.add_switch(flag, help=field.description)
        elif get_origin(field.annotation) is Literal:
            parser.add_flag(flag, choices=get_args(field.annotation), help=with_default)
        else:
            kind, *_ = get_args(field.annotation) or [field.annotation]  # Of `int | None`, the first.
            parser.add_flag(flag, type=kind, metavar="N" if kind is int else None, help=field.description)
    parser.add_list("bucket", type=pair, metavar="NAME[/PREFIX]=DIR", help="load a folder into S3")
    parser.add_flag("region", default=DEFAULT_REGION, help="of the stacks and buckets; default: %(default)s")


def _quota(text: str) -> tuple[str, int]:
    name, value = pair(text)
    try:
        return name, int(value)
    except ValueError:
        raise ArgumentTypeError(f"{value!r} is not a whole number") from None


def settings_of(options: Namespace) -> Settings:
    given = {
        name: value for name, value in vars(options).items() if name in Settings.model_fields and value is not None
    }
    return Settings().changed({**given, "quotas": dict(options.quota)})


def scope_of(options: Namespace) -> Scope:
    return Scope(DEFAULT_ACCOUNT, read(_Place, {"region": options.region}).region)


@contextmanager
def listening(core: Core, host: str, port: int) -> Iterator[Server]:
    try:
        server = Server(core, host, port)
    except (OSError, TypeError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        sys.exit(error_line(f"cannot listen on {host} port {port}: {cause}").rstrip())
    core.endpoint_url = lambda: server.local_url
    try:
        yield server
    finally:
        core.end()
        server.stop()
