"""Reading resources back, for Cloud Control, for attributes and for names that are taken."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import jmespath
from botocore.exceptions import DataNotFoundError
from botocore.paginate import Paginator

from pcs_emulator.account.botocore.sessions import isolated_session
from pcs_emulator.cloudformation.account_client import AccountClient
from pcs_emulator.cloudformation.language import schemas, validation
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.common import Members, service_of, unless_gone, without_system_tags

Selector = str | Callable[[Members], Any]  # A JMESPath, or a function where that cannot say it.

_session = functools.cache(isolated_session)


class Detail(NamedTuple):
    """A further call: its members by path in the model so far, and the properties by path in its reply."""

    call: str
    members: str
    properties: Selector = "@"


class ResourceReader(NamedTuple):
    """The members of a listed item become the properties of the same name. `renames` are paths to the others."""

    call: str
    items: Selector
    renames: dict[str, str] = {}
    details: list[Detail] = []
    members: Members = {}
    has_unique_names: bool = False
    by_name: Callable[[str], Members] = lambda name: {}  # Members that narrow the listing to a name.
    service: str = ""  # Where it is not the one in the type's name.

    def read_all(self, client: AccountClient, type_name: str, name: str | None = None) -> list[Properties]:
        narrowing = self.by_name(name) if name else {}
        reply = all_pages(client, self.service or service_of(type_name), self.call, self.members | narrowing)
        models = []
        for item in _search(self.items, reply) or ():
            renamed = {member: jmespath.search(path, item) for member, path in self.renames.items()}
            models.append(_model(type_name, item | renamed))
        return models

    def completed(self, client: AccountClient, type_name: str, model: Properties) -> Properties:
        service = self.service or service_of(type_name)
        for detail in self.details:
            with unless_gone():  # Which is how many calls say that a setting is absent.
                reply = all_pages(client, service, detail.call, jmespath.search(detail.members, model))
                model = model | _model(type_name, _search(detail.properties, reply) or {})
        return model


def all_pages(client: AccountClient, service: str, operation: str, members: Members) -> Members:
    """One reply that has the items of every page."""
    from pcs_emulator.account.botocore import clients

    try:
        paging = _session().get_paginator_model(service).get_paginator(operation)
    except (DataNotFoundError, ValueError):  # The service has no paginators, or none for this operation.
        return client.call(service, operation, members)
    model = clients.model(service, client.scope.region).operation_model(operation)
    paginator = Paginator(lambda **page: client.call(service, operation, page), paging, model)
    return dict(paginator.paginate(**members).build_full_result())


def _search(selector: Selector, data: Members) -> Any:
    return jmespath.search(selector, data) if isinstance(selector, str) else selector(data)


def _model(type_name: str, members: Members) -> Properties:
    model: Properties = validation.pruned(schemas.of(type_name), members)
    for name in {"Tags", "FileSystemTags", "AccessPointTags"} & model.keys():
        tags = model.pop(name)
        if isinstance(tags, dict):
            tags = without_system_tags(tags)
        else:
            tags = [tag for tag in tags if not tag["Key"].startswith("aws:")]
        if tags:
            model[name] = tags
    return model
