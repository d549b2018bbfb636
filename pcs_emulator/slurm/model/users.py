"""Who asks, and the users that a cluster knows."""

import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

DEFAULT_USER = "ec2-user"
SLURM_USER = "slurm"  # Slurm's daemons run as this one.
MAX_USERS = 100_000
USER_NAME = r"[A-Za-z0-9_][A-Za-z0-9_.@-]{0,63}"


class User(NamedTuple):
    name: str
    uid: int
    gid: int = 0
    is_sound: bool = True  # False if a part of its identity has the wrong type.

    @property
    def is_root(self) -> bool:
        return self.uid == 0

    @property
    def is_superuser(self) -> bool:
        """To Slurm. It needs no level in the database."""
        return self.is_root or self.name == SLURM_USER


def is_user_name(text: str) -> bool:
    return bool(re.fullmatch(USER_NAME, text)) and not text.isdigit()


class Users:
    """A user exists from first use, with one uid for the shell, tokens and jobs."""

    def __init__(self) -> None:
        self._by_name: dict[str, User] = {}
        self._by_uid: dict[int, User] = {}
        self.add(User("root", 0))
        self.add(User(DEFAULT_USER, 1000, 1000))

    def __iter__(self) -> Iterator[User]:
        return iter(self._by_name.values())

    def find(self, name_or_uid: str) -> User | None:
        if name_or_uid in self._by_name:
            return self._by_name[name_or_uid]
        is_uid = name_or_uid.isascii() and name_or_uid.isdigit() and len(name_or_uid) <= 10
        return self._by_uid.get(int(name_or_uid)) if is_uid else None

    def use(self, name: str) -> User:
        """A new one's uid follows from the name, so it is the same in every cluster and run."""
        if name in self._by_name:
            return self._by_name[name]
        number = 10_000 + zlib.crc32(name.encode(errors="replace")) % 10**9
        return self.add(User(name, number, number))

    def add(self, user: User) -> User:
        """The first to have a name or a uid keeps it."""
        if len(self._by_name) < MAX_USERS:
            self._by_name.setdefault(user.name, user)
            self._by_uid.setdefault(user.uid, user)
        return user
