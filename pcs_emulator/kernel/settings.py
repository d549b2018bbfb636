"""What a user can set."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypedDict, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pcs_emulator.kernel.errors import ControlError, unknown_choice

Count = Annotated[int, Field(ge=0)]
Timing = Literal["fast", "instant", "manual", "realistic"]
QuotaName = Literal["clusters", "creating_clusters", "node_groups", "queues", "tags"]

AWS_QUOTAS: dict[QuotaName, int] = {"clusters": 5, "creating_clusters": 1, "node_groups": 10, "queues": 10, "tags": 50}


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
    """Each is also a flag and an environment variable, and its description is the flag's help."""

    timing: Timing = Field(default="fast", description="how long transitions take")
    strict: bool = Field(default=True, description="refuse subnets, templates and the like that the account lacks")
    enforce_eol: bool = Field(default=False, description="apply the Slurm end-of-life calendar")
    quotas: dict[QuotaName, Count] = Field(default=AWS_QUOTAS, description=f"one of {', '.join(AWS_QUOTAS)}")
    seed: int | None = Field(default=None, description="make ids repeatable")
    run_custom_resources: bool = Field(default=False, description="run the inline Python of templates")
    wait_for_signals: bool = Field(default=False, description="assume no signal, even where something could send it")
    local_endpoints: bool | None = Field(
        default=None, description="report Slurm's REST endpoint as this server; default: to other processes"
    )
    enforce_iam: bool = Field(default=True, description="authorize the calls of emulated IAM users and roles")

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        """These settings with the given ones replaced."""
        read(Settings, changes)
        return Settings(**merged(self.model_dump(), changes))


def merged(earlier: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """Of two sets of valid settings. Quotas are replaced one by one."""
    quotas = {**earlier.get("quotas", {}), **later.get("quotas", {})}
    return {**earlier, **later, "quotas": quotas}


class SettingArguments(TypedDict, total=False):
    """`Settings` again, since a type checker takes keyword arguments from nothing but a TypedDict."""

    timing: Timing
    strict: bool
    enforce_eol: bool
    quotas: dict[str, int]
    seed: int | None
    run_custom_resources: bool
    wait_for_signals: bool
    local_endpoints: bool | None
    enforce_iam: bool
