"""Identifiers and keys, repeatable under a seed."""

import base64
import random
import string
import uuid


class Ids:
    def __init__(self, seed: int | None) -> None:
        self._random = random.Random(seed)

    def letters(self, count: int, alphabet: str = string.ascii_letters + string.digits) -> str:
        return "".join(self._random.choices(alphabet, k=count))

    def pcs(self) -> str:
        return "pcs_" + self.letters(10, string.ascii_lowercase + string.digits)

    def ec2(self, prefix: str) -> str:
        return f"{prefix}-0{self._random.getrandbits(64):016x}"

    def uuid(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128), version=4))

    def key(self) -> str:
        return base64.b64encode(self._random.randbytes(96)).decode()

    def below(self, limit: int) -> int:
        return self._random.randrange(limit)
