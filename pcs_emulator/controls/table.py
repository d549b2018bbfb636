"""The table of controls, and the arguments that several of them take."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, NamedTuple, TypeVar, get_type_hints

from pydantic import Field

from pcs_emulator.core.lock import Core
from pcs_emulator.kernel.scope import DEFAULT_ACCOUNT, DEFAULT_REGION, Scope
from pcs_emulator.kernel.settings import Input, read

AccountId = Annotated[str, Field(pattern=r"^[0-9]{12}$")]
Text = Annotated[str, Field(min_length=1, max_length=4096)]
F = TypeVar("F", bound=Callable[[Core, Any], Any])


class Nothing(Input):
    pass


class OnCluster(Input):
    cluster: Text


class Place(Input):
    region: Annotated[str, Field(pattern=r"^[a-z0-9-]{1,40}$")] = DEFAULT_REGION
    account: AccountId = DEFAULT_ACCOUNT

    @property
    def scope(self) -> Scope:
        return Scope(self.account, self.region)


class Control(NamedTuple):
    method: str
    path: str
    run: Callable[[Core, Mapping[str, Any]], Any]
    arguments: type[Input]


CONTROLS: dict[str, Control] = {}


def control(method: str, path: str | None = None) -> Callable[[F], F]:
    """The function's name is the control's, and the type of its argument `given` says what it takes."""

    def add(function: F) -> F:
        arguments = get_type_hints(function)["given"]

        def run(core: Core, members: Mapping[str, Any]) -> Any:
            try:
                return function(core, read(arguments, members))
            finally:
                core.send_deliveries()

        route = path or function.__name__.replace("_", "-")
        CONTROLS[function.__name__] = Control(method, f"/_pcs/{route}", run, arguments)
        return function

    return add
