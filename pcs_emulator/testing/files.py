"""A user's template file."""

import os

from pcs_emulator.kernel.errors import ControlError, Refusal


def read_template(path: str | os.PathLike[str]) -> str:
    from pcs_emulator.cloudformation.language.decode import MAX_TEMPLATE_BYTES, file_text

    try:
        with open(path, "rb") as file:
            content = file.read(MAX_TEMPLATE_BYTES + 1)
        if len(content) > MAX_TEMPLATE_BYTES:
            raise ControlError(f"{path} is larger than a template may be ({MAX_TEMPLATE_BYTES} bytes).")
        return file_text(content, str(path))
    except OSError as error:
        raise ControlError(f"Cannot read {path}: {error.strerror}.") from None
    except Refusal as refusal:
        raise ControlError(str(refusal)) from None
