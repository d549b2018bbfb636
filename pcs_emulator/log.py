"""The emulator's log."""

import logging

logger = logging.getLogger("pcs_emulator")
logger.addHandler(logging.NullHandler())


def one_line(text: str, limit: int = 1000) -> str:
    """Users' text, made unable to forge a log line or drive a terminal."""
    text = text[:limit]
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def log_line(level: int, *words: str | None) -> None:
    if logger.isEnabledFor(level):
        logger.log(level, "%s", one_line(" ".join(filter(None, words))))
