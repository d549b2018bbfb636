"""Hands a request for Slurm's REST API to the chain, under the lock."""

from pcs_emulator.calls.chain import as_refusal
from pcs_emulator.core.lock import Core
from pcs_emulator.kernel.wire import Reply, Request, WrittenRefusal
from pcs_emulator.slurm.rest.server import SlurmCall, plain_refusal


def serve(core: Core, request: Request) -> Reply:
    try:
        with core as world:
            return world.chain.serve(SlurmCall(world.state, world.shells, request))
    except WrittenRefusal as refusal:
        if refusal.delay:
            world.ended.wait(refusal.delay)
        return refusal.reply
    except Exception as error:
        return plain_refusal(500, as_refusal(error).message).reply
    finally:
        core.send_deliveries()
