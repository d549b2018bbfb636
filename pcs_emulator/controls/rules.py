"""The rules of every kind that a test has set, and taking one back."""

from collections.abc import Collection

from pcs_emulator.calls.faults import Failure, InjectedError
from pcs_emulator.calls.rules import StandingRule
from pcs_emulator.controls.control import Text, control
from pcs_emulator.core.world import World
from pcs_emulator.kernel.errors import ControlError
from pcs_emulator.pcs.fleet import shortages
from pcs_emulator.pcs.store.capacity import CapacityLimit, FailingBoots
from pcs_emulator.slurm.answers import CommandAnswer, JobOutcome


def rules_by_kind(world: World) -> dict[str, Collection[StandingRule]]:
    return {
        "errors": world.chain.errors,
        "failures": world.state.failures,
        "capacity_limits": world.state.capacity.limits.values(),
        "failing_boots": world.state.failing_boots.values(),
        "job_outcomes": world.answers.job_outcomes,
        "command_answers": world.answers.commands,
    }


@control("DELETE", "rules")
def remove_rule(world: World, id: Text) -> None:
    found = next((rule for rules in rules_by_kind(world).values() for rule in rules if rule.id == id), None)
    match found:
        case InjectedError():
            world.chain.errors.remove(found)
        case Failure():
            world.state.failures.remove(found)
        case CapacityLimit():
            del world.state.capacity.limits[found.instance_type, found.subnet]
            shortages.retry_now(world.state)
        case FailingBoots():
            del world.state.failing_boots[found.node_group]
        case JobOutcome():
            world.answers.job_outcomes.remove(found)
        case CommandAnswer():
            world.answers.commands.remove(found)
        case _:
            raise ControlError(f"There is no rule {id:.100}. It may have been used up, replaced or removed.")
