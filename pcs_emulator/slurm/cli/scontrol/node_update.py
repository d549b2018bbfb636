"""`scontrol update NodeName=…`."""

from pcs_emulator.slurm.cli.keywords import Keywords
from pcs_emulator.slurm.cli.scontrol.assignments import Assignment
from pcs_emulator.slurm.cli.scontrol.request import ControlRequest
from pcs_emulator.slurm.model import hostlist
from pcs_emulator.slurm.model.nodes import NodeOrder

_PARAMETERS = Keywords(
    {"NodeName/1": "names", "Reason/1": "reason", "State/1": "state"},
    lacking="""ActiveFeatures/3 AvailableFeatures/3 CertToken/2 Comment/2 CpuBind/7 Extra/1 Features/1 Gres/1
        InstanceId/9 InstanceType/9 NodeAddr/5 NodeHostName/5 ResumeAfter/3 Topology/1 Weight/1""",
    kind="node parameter",
)
_STATES = Keywords(
    {
        "DOWN/3": NodeOrder.DOWN,
        "DRAIN/3": NodeOrder.DRAIN,
        "FAIL/3": NodeOrder.FAIL,
        "IDLE/3": NodeOrder.IDLE,
        "POWER_DOWN/7": NodeOrder.POWER_DOWN,
        "POWER_DOWN_ASAP/12": NodeOrder.POWER_DOWN_ASAP,
        "POWER_DOWN_FORCE/12": NodeOrder.POWER_DOWN_FORCE,
        "POWER_UP/7": NodeOrder.POWER_UP,
        "RESUME/3": NodeOrder.RESUME,
        "UNDRAIN/3": NodeOrder.UNDRAIN,
        "ERROR/3 MIXED/3 UNKNOWN/3": NodeOrder.INVALID,
    },
    lacking="ALLOCATED/3 CANCEL_REBOOT/3 FUTURE/3 NoResp/3",
    kind="node state",
)
_NEEDING_A_REASON = (NodeOrder.DOWN, NodeOrder.DRAIN, NodeOrder.FAIL)


def run(request: ControlRequest, assignments: list[Assignment]) -> None:
    given = {_parameter(assignment): assignment for assignment in assignments}
    order = _order(given["state"]) if "state" in given else None
    reason = given["reason"].text.removeprefix('"').removesuffix('"') if "reason" in given else ""
    if order in _NEEDING_A_REASON and not reason:
        request.abort("You must specify a reason when DOWNING or DRAINING a node. Request denied")
    if not (order or reason):
        request.abort("No changes specified")
    with request.failing_as("slurm_update error"):
        controller = request.reach()
        names = given["names"].text
        if names.upper() == "ALL":
            names = hostlist.compress(controller.config.nodes.values())
        controller.update_nodes(request.invocation.user, names, order, reason)


def _parameter(assignment: Assignment) -> str:
    parameter = _PARAMETERS.find(assignment.request.invocation, assignment.name)
    if not parameter or assignment.operator:
        assignment.refuse_name()
    return parameter


def _order(state: Assignment) -> NodeOrder:
    if not (order := _STATES.find(state.request.invocation, state.text)):
        state.refuse_input(
            "Valid states are: NoResp DRAIN FAIL FUTURE RESUME POWER_DOWN POWER_UP UNDRAIN",
            "Not all states are valid given a node's prior state",
        )
    return order
