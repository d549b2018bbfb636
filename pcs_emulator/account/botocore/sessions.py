"""botocore sessions that owe nothing to the user's AWS configuration."""

import os
from typing import Any

import botocore.session


def isolated_session() -> Any:
    no_file = (None, None, os.devnull, None)
    return botocore.session.Session(
        session_vars={
            "profile": (None, None, None, None),
            "config_file": no_file,
            "credentials_file": no_file,
            "use_fips_endpoint": (None, None, False, None),
            "use_dualstack_endpoint": (None, None, False, None),
            "ignore_configured_endpoint_urls": (None, None, True, None),
            "defaults_mode": (None, None, "legacy", None),  # "auto" would ask the instance metadata service.
        }
    )
