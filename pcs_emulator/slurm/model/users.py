"""Who asks."""

from typing import NamedTuple


class User(NamedTuple):
    name: str
    uid: int
    gid: int = 0
    is_sound: bool = True  # False if a part of its identity has the wrong type.

    @property
    def is_root(self) -> bool:
        return self.uid == 0

    def may_act_for(self, owner: "User") -> bool:
        return self.is_root or self.uid == owner.uid
