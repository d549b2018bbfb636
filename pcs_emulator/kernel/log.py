"""The emulator's log."""

import logging

FAULT = "A fault in pcs-emulator, not in your request:"

logger = logging.getLogger("pcs_emulator")
logger.addHandler(logging.NullHandler())


def one_line(text: str, limit: int = 2000) -> str:
    """Users' text, made unable to forge a log line or drive a terminal."""
    text = text[:limit]
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def log_line(level: int, *words: str | None) -> None:
    if logger.isEnabledFor(level):
        logger.log(level, "%s", one_line(" ".join(filter(None, words))))


def report_fault(error: BaseException) -> str:
    """Log a bug of the emulator's own, and give the words for whoever was waiting on the work."""
    message = one_line(f"{FAULT} {type(error).__name__}: {error}", 500)
    logger.error("%s", message, exc_info=error)
    return message
