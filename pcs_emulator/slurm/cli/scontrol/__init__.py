"""scontrol, which shows and changes jobs and nodes."""

from pcs_emulator.slurm.cli import clusters
from pcs_emulator.slurm.cli.invocation import Invocation
from pcs_emulator.slurm.cli.keywords import Keywords
from pcs_emulator.slurm.cli.options import OptionTable, flag, lacking, valued
from pcs_emulator.slurm.cli.scontrol import daemon, job_actions, show, update
from pcs_emulator.slurm.cli.scontrol.request import Action, ControlRequest
from pcs_emulator.slurm.model.errors import SlurmError

_OPTIONS = OptionTable(
    [
        flag("details", "d"),
        flag("oneliner", "o"),
        flag("quiet", "Q"),
        valued("cluster", same_as="clusters"),
        valued("clusters", "M"),
        # Nothing here is hidden, in the future or in a federation, so these change nothing.
        *(flag("all", "a"), flag("future", "F"), flag("hide"), flag("local")),
        *lacking("autocomplete federation help/h json sibling uid/u verbose/v yaml"),
    ]
)
_COMMANDS = Keywords[Action](
    {
        "hold/4": job_actions.hold,
        "holdu/5 uhold/5": job_actions.hold_for_owner,
        "ping/3": daemon.ping,
        "reconfigure/3": daemon.reconfigure,
        "release/3": job_actions.release,
        "requeue/3": job_actions.requeue,
        "requeuehold/8": job_actions.requeue_and_hold,
        "show/3": show.run,
        "token/3": daemon.refuse_token,
        "update/1": update.run,
        "version/4": daemon.version,
    },
    lacking="""abort/5 all/3 cancel_reboot/3 cluster/2 completing/2 create/2 delete/3 details/1 errnumstr/2 exit/2
        fsdampeningfactor/3 getaddrs/8 gethost/7 hash_file/6 hash_value/6 help/2 hide/2 listpids/1 listjobs/5
        liststeps/5 notify/1 oneliner/1 pidinfo/3 power/2 quiet/4 quit/4 reboot_nodes/3 resume/3 schedloglevel/3
        setdebug/2 setdebugflags/9 shutdown/8 suspend/2 takeover/8 top/3 verbose/4 wait_job/2 write/5""",
    kind="command",
)


def run(invocation: Invocation) -> None:
    _serve(invocation, None)


def report(invocation: Invocation, error: SlurmError) -> None:
    """Each command has its own words for a failure. So it runs again, and meets the error when it asks."""
    invocation.exit_code = 0
    _serve(invocation, error)


def _serve(invocation: Invocation, failure: SlurmError | None) -> None:
    line = _OPTIONS.read(invocation)
    clusters.require(invocation, line.last("clusters") or invocation.environment.get("SLURM_CLUSTERS") or None)
    if not line.operands:
        invocation.refuse_lacking("scontrol's interactive mode")
    request = ControlRequest(invocation, line, failure)
    if not (action := _COMMANDS.find(invocation, request.keyword)):
        request.abort(f"invalid keyword: {request.keyword}")
    action(request)
