"""A resource's properties as Cloud Control takes them: held to the type's schema, and changed by JSON patches."""

import copy
from collections.abc import Collection
from typing import Any

import jsonpatch
import jsonpointer

from pcs_emulator.cloudformation.language import schemas, validation
from pcs_emulator.cloudformation.language.schemas import Properties
from pcs_emulator.cloudformation.providers.base import Provider
from pcs_emulator.cloudformation.providers.pcs import PcsProvider
from pcs_emulator.kernel.errors import Refusal

MAX_PATCH_OPERATIONS = 1000


def invalid(message: str, hint: str = "") -> Refusal:
    return Refusal("ValidationException", message, hint=hint)


def settable(provider: Provider, model: Properties) -> Properties:
    return {name: value for name, value in model.items() if name not in schemas.of(provider.type).read_only}


def conformed(provider: Provider, properties: Any, tolerated: Collection[validation.Problem] = ()) -> Properties:
    model, problems = validation.conform(schemas.of(provider.type), properties)
    if new := [problem for problem in problems if problem not in tolerated]:
        listed = "\n".join(map(str, new))
        raise invalid(f"Model validation failed ({listed})", new[0].hint)
    return model


def patched(provider: Provider, current: Properties, patch: list[Any]) -> Properties:
    schema = schemas.of(provider.type)
    base = copy.deepcopy(current)
    if isinstance(provider, PcsProvider):  # PCS shows no empty list, but a client that sent one will patch it by index.
        base = {"Tags": {}, "SlurmConfiguration": {}} | base
        for *outer, name in (path.split(".") for path, value in provider.clearing_values.items() if value == []):
            schemas.at(base, outer).setdefault(name, [])
    if len(patch) > MAX_PATCH_OPERATIONS or sum(schemas.at(step, ["op"]) == "copy" for step in patch) > 5:
        raise invalid(f"A PatchDocument may have at most {MAX_PATCH_OPERATIONS} operations, 5 of them copies.")
    _, old_problems = validation.conform(schema, current)
    try:
        model = conformed(provider, jsonpatch.apply_patch(base, patch), old_problems)
    except (jsonpatch.JsonPatchException, jsonpointer.JsonPointerException, TypeError, RecursionError) as error:
        raise invalid(f"Invalid patch update: {error!s:.300}") from None
    for path in schema.create_only:
        if schemas.at(model, path) != schemas.at(current, path):
            message = f"Invalid patch update: createOnlyProperties [/properties/{'/'.join(path)}] cannot be updated"
            raise Refusal("NotUpdatableException", message)
    # Terraform's awscc provider diffs outputs too, and so removes those that its plan does not know yet.
    for name in sorted(schema.read_only & model.keys()):
        if model[name] != current.get(name):
            raise invalid(f"Invalid patch update: readOnlyProperties [/properties/{name}] cannot be updated")
    return model
