"""Tells whether a command needs the controller at all, by running it without one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn, cast

from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.controller import Controller


class ControllerNeeded(Exception):
    """The command was about to send its first request. It has changed nothing yet."""


class _LocalKnowledge:
    """What a node knows without asking: slurm.conf, its clock and its users."""

    def __init__(self, controller: Controller) -> None:
        self.config = controller.config
        self.now = controller.now
        self.users = controller.users
        self.note_unchecked = controller.note_unchecked

    def __getattr__(self, name: str) -> NoReturn:
        raise ControllerNeeded


@contextmanager
def cut_off(invocation: Invocation) -> Iterator[None]:
    controller = invocation.controller
    invocation.controller = cast(Controller, _LocalKnowledge(controller))
    try:
        yield
    finally:
        invocation.controller = controller
