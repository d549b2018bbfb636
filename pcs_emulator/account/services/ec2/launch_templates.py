"""Launch template versions that inherit from their source, and the limit on user data."""

import base64

from pcs_emulator.account.exchange import Actions, Exchange
from pcs_emulator.account.moto import objects
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply

MAX_USER_DATA_BYTES = 16_384


def _check_user_data(exchange: Exchange) -> None:
    try:
        user_data = base64.b64decode(exchange.form.get("LaunchTemplateData.UserData", ""))
    except ValueError:
        raise Refusal("InvalidUserData.Malformed", "Invalid BASE64 encoding of user data.") from None
    if len(user_data) > MAX_USER_DATA_BYTES:
        raise Refusal("InvalidUserData.Malformed", f"User data is limited to {MAX_USER_DATA_BYTES} bytes.")


def _create_version(exchange: Exchange) -> Reply:
    _check_user_data(exchange)
    ec2 = exchange.backend("ec2")
    given = exchange.form
    changes = exchange.members["LaunchTemplateData"]
    with exchange.calling_moto():
        name = given.get("LaunchTemplateName")
        template = ec2.get_launch_template_by_name(name) if name else ec2.get_launch_template(given["LaunchTemplateId"])
        source = template.get_version(given["SourceVersion"]).data if "SourceVersion" in given else {}
        data = {member: value for member, value in source.items() if value is not None}
        data |= changes
        user_data = objects.user_data(changes["UserData"]) if "UserData" in changes else source.get("UserData")
    reply = exchange.proceed(LaunchTemplateData=data)
    if reply.status == 200 and user_data:
        template.latest_version().data["UserData"] = user_data  # moto stores plain text here, and cannot launch it.
    return reply


ACTIONS: Actions = {"CreateLaunchTemplate": _check_user_data, "CreateLaunchTemplateVersion": _create_version}
