"""`pcs-emulator control`: one control of a running emulator, from a shell."""

import json
import sys
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter

from pcs_emulator.controls import CONTROLS
from pcs_emulator.kernel.errors import ControlError, unknown_choice
from pcs_emulator.kernel.log import one_line
from pcs_emulator.testing.emulator import Emulator


def _value(name: str, key: str, text: str) -> Any:
    """Text where the control takes text, and otherwise JSON."""
    if (field := CONTROLS[name].arguments.model_fields.get(key)) and field.annotation:
        with suppress(ValueError):
            return TypeAdapter(field.annotation).validate_python(text, strict=True)
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text


def run(url: str, name: str, pairs: list[tuple[str, str]]) -> int:
    name = name.replace("-", "_")
    try:
        if name not in CONTROLS:
            raise unknown_choice("control", name, CONTROLS)
        members = {key: _value(name, key, text) for key, text in pairs}
        if members and not CONTROLS[name].arguments.model_fields:
            raise ControlError(f"{name} takes no arguments.")
        reply = Emulator.connect(url)._control(name, **members)
    except (ValueError, OSError) as error:
        cause = error if isinstance(error, ControlError) else f"no emulator answers at {url}: {error}"
        print(one_line(f"pcs-emulator: error: {cause}", 4000), file=sys.stderr)
        return 1
    print(json.dumps(reply, indent=2))
    return 1 if reply.get("first_failure") else 0
