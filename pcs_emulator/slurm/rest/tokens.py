"""JSON web tokens, as AWS documents them for the REST API."""

import base64
import functools
import re
import time
from typing import Any

import jwt

from pcs_emulator.pcs.store.records import Cluster
from pcs_emulator.pcs.store.state import State
from pcs_emulator.slurm.model.releases import RELEASES
from pcs_emulator.slurm.model.users import User

MAX_TOKEN_LENGTH = 16_384
NOBODYS_UID = 65_534
_LIFETIME_SECONDS = 10 * 365 * 86_400  # So that no jump of the clock ends a token that a control gave.
_ONLY_THE_SIGNATURE: Any = {f"verify_{claim}": False for claim in ("aud", "exp", "iat", "iss", "jti", "nbf", "sub")}


def sign(state: State, cluster: Cluster, user: User) -> str:
    now = int(state.timeline.now)
    identity = {
        "name": user.name,
        "gecos": user.name,
        "dir": f"/home/{user.name}",
        "shell": "/bin/bash",
        "gids": [user.gid],
    }
    claims = {
        "iat": now,
        "exp": now + _LIFETIME_SECONDS,
        "sun": user.name,
        "uid": user.uid,
        "gid": user.gid,
        "id": identity,
    }
    return jwt.encode(claims, base64.b64decode(cluster.secret.value), "HS256")


@functools.lru_cache(maxsize=256)
def _verified(token: str, secret: str) -> dict[str, Any] | None:
    try:
        return jwt.decode(token, base64.b64decode(secret), ["HS256"], _ONLY_THE_SIGNATURE)
    except (jwt.PyJWTError, ValueError, RecursionError):
        return None


def claims_for(cluster: Cluster, token: str) -> dict[str, Any] | None:
    """If the cluster's present secret signed it."""
    return _verified(token, cluster.secret.value) if len(token) <= MAX_TOKEN_LENGTH else None


def _number(value: Any) -> int | None:
    return int(value) if re.fullmatch("[0-9]{1,10}", str(value)) else None


def _has_expired(state: State, claims: dict[str, Any]) -> bool:
    """Code under test signs by the wall clock, which the emulator's may have left behind. So a token is held to the
    emulator's clock only if it was issued later than the wall clock says.
    """
    wall = time.time()
    issued = claims.get("iat")
    now = max(wall, state.timeline.now) if isinstance(issued, int | float) and issued > wall + 1 else wall
    return type(claims.get("exp")) is not int or claims["exp"] <= now


def user_of(state: State, cluster: Cluster, claims: dict[str, Any]) -> User | None:
    """None if the token is refused."""
    identity = claims["id"] if isinstance(claims.get("id"), dict) else {}
    names = [claims.get("sun"), claims.get("username"), identity.get("name")]
    if RELEASES[cluster.view.scheduler.version].prefers_identity_name:
        names.insert(0, identity.get("name"))
    name = next((name for name in names if name and isinstance(name, str)), None)
    is_complete = claims.keys() >= {"iat", "uid", "gid"} and identity.keys() >= {"gecos", "dir", "shell", "gids"}
    if not (name and is_complete) or _has_expired(state, claims):
        return None
    uid = _number(claims["uid"])
    gid = _number(claims["gid"])
    is_sound = uid is not None and gid is not None and isinstance(identity["gids"], list)
    return User(name, NOBODYS_UID if uid is None else uid, gid or 0, is_sound)
