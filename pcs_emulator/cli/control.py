"""`pcs-emulator control`: one control of a running emulator, from a shell."""

import json
import os
import sys
from argparse import Namespace
from typing import Any, get_args, get_origin

from pydantic_core import from_json

from pcs_emulator.cli.parser import Parser, error_line, pair
from pcs_emulator.controls import CONTROLS
from pcs_emulator.controls.control import Control
from pcs_emulator.controls.jobs import submit_job
from pcs_emulator.controls.naming import check_choice
from pcs_emulator.kernel.errors import ControlError
from pcs_emulator.slurm.rest.description import FIELDS
from pcs_emulator.slurm.rest.reader import Reader
from pcs_emulator.testing.remote import Remote

_DEFAULT_URL = "http://127.0.0.1:4727"


def add_url_flag(parser: Parser) -> None:
    url = os.environ.get("AWS_ENDPOINT_URL") or _DEFAULT_URL
    parser.add_flag("url", default=url, help=f"default: AWS_ENDPOINT_URL if that is set, or else {_DEFAULT_URL}")


def add_flags(parser: Parser) -> None:
    add_url_flag(parser)
    parser.add_argument("name", metavar="NAME", help=f"one of {', '.join(sorted(CONTROLS))}")
    values = "a value is text if the member takes text, and otherwise JSON"
    parser.add_argument("members", type=pair, nargs="*", metavar="KEY=VALUE", help=values)


def run(options: Namespace) -> int:
    name = options.name.replace("-", "_")
    try:
        check_choice("control", name, CONTROLS)
        control = CONTROLS[name]
        members = {key: _value(control, key, text) for key, text in options.members}
        reply = control.to_json(Remote(options.url).run(control, members))
    except (ControlError, OSError) as error:
        cause = error if isinstance(error, ControlError) else f"no emulator answers at {options.url}: {error}"
        sys.stderr.write(error_line(cause))
        return 1
    print(json.dumps(reply, indent=2), flush=True)
    return 1 if reply.get("first_failure") else 0


def _value(control: Control[Any], key: str, text: str) -> Any:
    if key in control.arguments.model_fields:
        is_text = _takes_text(control.arguments.model_fields[key].annotation)
    elif control is submit_job and key in FIELDS:
        is_text = _is_slurm_text(key, text)
    else:
        is_text = True  # The emulator will refuse the name.
    try:
        return text if is_text else from_json(os.fsencode(text))
    except ValueError:
        raise ControlError(f"{key} takes JSON, such as 3 or true, not {text!r:.100}.") from None


def _takes_text(kind: Any) -> bool:
    """Whether the type is `str`, a literal text, or a choice that has one of these."""
    if get_origin(kind) in (dict, list):
        return False
    return kind is str or isinstance(kind, str) or any(map(_takes_text, get_args(kind)))


def _is_slurm_text(member: str, text: str) -> bool:
    """Limits, sizes, flags and nodes' names are text, as in `4G`, or else an object or a list."""
    if FIELDS[member] is Reader.text:
        return True
    return FIELDS[member] not in (Reader.integer, Reader.switch) and not text.startswith(("{", "["))
