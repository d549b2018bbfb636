"""Launch template versions that inherit from their source, and the limit on user data."""

import base64
import binascii
from typing import Any

from moto.ec2.responses.launch_templates import LaunchTemplates
from moto.ec2.utils import parse_user_data

from pcs_emulator.account.exchange import Exchange
from pcs_emulator.account.moto.patching import patches
from pcs_emulator.kernel.errors import Refusal
from pcs_emulator.kernel.wire import Reply

MAX_USER_DATA_BYTES = 16_384


def _create(exchange: Exchange, ec2: Any) -> Reply:
    try:
        user_data = base64.b64decode(exchange.form.get("LaunchTemplateData.UserData", ""))
    except (binascii.Error, ValueError):
        raise Refusal("InvalidUserData.Malformed", "Invalid BASE64 encoding of user data.") from None
    if len(user_data) > MAX_USER_DATA_BYTES:
        raise Refusal("InvalidUserData.Malformed", f"User data is limited to {MAX_USER_DATA_BYTES} bytes.")
    return exchange.proceed()


@patches(LaunchTemplates)
def create_launch_template_version(original: Any, response: Any) -> Any:
    ec2, given = response.ec2_backend, response.params
    data = given["LaunchTemplateData"] = dict(given.get("LaunchTemplateData") or {})
    if "UserData" in data:
        data["UserData"] = parse_user_data(data["UserData"])
    if source := given.get("SourceVersion"):
        name = given.get("LaunchTemplateName")
        template = (
            ec2.get_launch_template_by_name(name) if name else ec2.get_launch_template(given.get("LaunchTemplateId"))
        )
        given["LaunchTemplateData"] = template.get_version(source).data | data
    return original(response)


ACTIONS = {"CreateLaunchTemplate": _create, "CreateLaunchTemplateVersion": _create}
