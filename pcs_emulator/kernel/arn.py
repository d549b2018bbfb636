"""Amazon Resource Names."""

import re
from typing import NamedTuple


class Arn(NamedTuple):
    partition: str = ""
    service: str = ""
    region: str = ""
    account: str = ""
    resource: str = ""

    @classmethod
    def parse(cls, text: str) -> "Arn":
        """A part that the text lacks is empty, and so is every part of a text that is no ARN."""
        prefix, *parts = text.split(":", 5)
        return cls(*parts) if prefix == "arn" else cls()

    @property
    def name(self) -> str:
        """What the service's own calls take as the resource's name or id."""
        if self.service == "s3":
            return self.resource
        if self.service in ("iam", "pcs"):  # After its path, or its cluster.
            return self.resource.rpartition("/")[2]
        name = re.split("[:/]", self.resource.removesuffix(":*"), maxsplit=1)[-1]
        if self.service == "cloudformation":  # Before its unique suffix.
            return name.partition("/")[0]
        return f"/{name}" if self.service == "ssm" and "/" in name else name

    @property
    def names(self) -> set[str]:
        """With the other spellings that the service takes."""
        if self.service == "secretsmanager":  # Without its random suffix.
            return {self.name, re.sub("-[A-Za-z0-9]{6}$", "", self.name)}
        if self.service == "ssm":
            return {self.name, "/" + self.name.removeprefix("/")}
        return {self.name} - {""}
