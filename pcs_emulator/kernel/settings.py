"""What a user can set."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypedDict, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pcs_emulator.kernel.errors import ControlError, unknown_choice

Timing = Literal["fast", "instant", "manual", "realistic"]
QuotaName = Literal["clusters", "creating_clusters", "node_groups", "queues", "tags"]

AWS_QUOTAS: dict[QuotaName, int] = {"clusters": 5, "creating_clusters": 1, "node_groups": 10, "queues": 10, "tags": 50}
TIMINGS: tuple[str, ...] = get_args(Timing)


class Input(BaseModel):
    """Something that a user hands to the emulator itself, so a misspelt member is an error."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, defer_build=True, allow_inf_nan=False)


InputT = TypeVar("InputT", bound=Input)


def read(model: type[InputT], members: Mapping[str, Any]) -> InputT:
    try:
        return model.model_validate(members)
    except ValidationError as error:
        problems = error.errors(include_url=False)
    for problem in problems:
        if problem["type"] == "extra_forbidden":
            raise unknown_choice("setting" if model is Settings else "argument", problem["loc"][0], model.model_fields)
    first = problems[0]
    place = ".".join(str(step) for step in first["loc"] if step != "[key]")
    given = "" if first["type"] == "missing" else f", not {first['input']!r:.100}"
    raise ControlError(f"{place:.100}: {first['msg']}{given}.")


class Settings(Input):
    timing: Timing = "fast"
    strict: bool = False
    enforce_eol: bool = False
    quotas: dict[QuotaName, Annotated[int, Field(ge=0)]] = AWS_QUOTAS
    seed: int | None = None
    run_custom_resources: bool = False
    wait_for_signals: bool = False
    local_endpoints: bool = False
    enforce_iam: bool = False

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        """These settings with the given ones replaced. Quotas are replaced one by one."""
        given = read(Settings, changes)
        update = {name: getattr(given, name) for name in given.model_fields_set}
        return self.model_copy(update=update | {"quotas": self.quotas | update.get("quotas", {})})


class SettingArguments(TypedDict, total=False):
    timing: Timing
    strict: bool
    enforce_eol: bool
    quotas: dict[str, int]
    seed: int | None
    run_custom_resources: bool
    wait_for_signals: bool
    local_endpoints: bool
    enforce_iam: bool
