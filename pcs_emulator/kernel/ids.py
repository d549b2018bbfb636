"""Identifiers and keys, repeatable under a seed."""

import base64
import random
import secrets
import string
import uuid
from collections import Counter


class Ids:
    """One random stream."""

    def __init__(self, seed: int | str | None) -> None:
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


class Streams:
    """A stream depends on the seed, its purpose and how often that purpose came up, and on nothing else."""

    def __init__(self, seed: int | str | None) -> None:
        self._root = secrets.token_hex() if seed is None else str(seed)
        self._uses: Counter[str] = Counter()

    def next(self, *purpose: object) -> Ids:
        name = "/".join(map(str, purpose))
        self._uses[name] += 1
        return Ids(f"{self._root}/{name}/{self._uses[name]}")

    def skip(self, count: int, *purpose: object) -> None:
        self._uses["/".join(map(str, purpose))] += count

    def within(self, owner_id: str) -> "Streams":
        """Streams that a resource keeps, so that their counts go when it does."""
        return Streams(f"{self._root}/{owner_id}")
