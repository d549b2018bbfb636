"""Reading resources back, for Cloud Control, for attributes and for names that are taken."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import jmespath

from pcs_emulator.cloudformation.account_client import AccountClient
from pcs_emulator.cloudformation.errors import ResourceError
from pcs_emulator.cloudformation.language import schemas, validation
from pcs_emulator.cloudformation.language.schemas import Properties

_TOKENS = {"NextToken": "NextToken", "nextToken": "nextToken", "Marker": "Marker", "NextMarker": "Marker"}

Path = str | Callable[[dict[str, Any]], Any]  # A JMESPath, or a function where that cannot say it.


@dataclass(frozen=True)
class Detail:
    """A further call: its members by path in the model so far, and the properties by path in its reply."""

    call: str
    members: str
    properties: Path


@dataclass(frozen=True)
class Reader:
    """The members of a listed item become the properties of the same name. `renames` are paths to the others."""

    service: str
    call: str
    items: Path
    renames: dict[str, str] = field(default_factory=dict)
    details: tuple[Detail, ...] = ()
    members: dict[str, Any] = field(default_factory=dict)
    unique: tuple[str, ...] = ()  # The name that no two may share, if there is one.
    by_name: Callable[[str], dict[str, Any]] | None = None  # Members that narrow the listing to a name.

    def read_all(
        self, client: AccountClient, type_name: str, members: dict[str, Any] | None = None
    ) -> list[Properties]:
        renamed = (
            item | {name: jmespath.search(path, item) for name, path in self.renames.items()}
            for item in self._items(client, members or {})
        )
        return [_model(type_name, item) for item in renamed]

    def named(self, client: AccountClient, type_name: str, name: str) -> list[Properties]:
        return self.read_all(client, type_name, self.by_name(name) if self.by_name else None)

    def completed(self, client: AccountClient, type_name: str, model: Properties) -> Properties:
        for detail in self.details:
            try:
                reply = client.call(self.service, detail.call, jmespath.search(detail.members, model))
            except ResourceError as error:
                if error.code != "NotFound":  # Which is how many calls say that a setting is absent.
                    raise
            else:
                model = model | _model(type_name, _search(detail.properties, reply) or {})
        return model

    def _items(self, client: AccountClient, members: dict[str, Any]) -> Iterator[dict[str, Any]]:
        token: dict[str, str] = {}
        while True:
            reply = client.call(self.service, self.call, self.members | members | token)
            yield from _search(self.items, reply) or ()
            if not (token := {member: reply[name] for name, member in _TOKENS.items() if reply.get(name)}):
                return


def _search(path: Path, data: dict[str, Any]) -> Any:
    return jmespath.search(path, data) if isinstance(path, str) else path(data)


def _model(type_name: str, members: dict[str, Any]) -> Properties:
    model: Properties = validation.pruned(schemas.of(type_name), members)
    for name in {"Tags", "FileSystemTags", "AccessPointTags"} & model.keys():
        tags = model.pop(name)
        if isinstance(tags, dict):
            tags = {key: value for key, value in tags.items() if not key.startswith("aws:")}
        else:
            tags = [tag for tag in tags if not tag["Key"].startswith("aws:")]
        model |= {name: tags} if tags else {}
    return model
