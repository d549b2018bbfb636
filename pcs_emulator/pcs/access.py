"""How a cluster's controller is reached: its network interface, its endpoints and its secret."""

import dataclasses
import ipaddress
import json
import logging
import re
from urllib.parse import urlsplit

from pcs_emulator.api import models
from pcs_emulator.api.errors import invalid
from pcs_emulator.kernel.ids import Ids
from pcs_emulator.kernel.log import log_line
from pcs_emulator.kernel.scope import Origin
from pcs_emulator.pcs.store.facts import SecretRotated
from pcs_emulator.pcs.store.records import Cluster, Interface, Secret
from pcs_emulator.pcs.store.state import Context, State

ROTATION_SECONDS = 180
REST_PORT = 6820
CONTROLLER_IS_UP = ("ACTIVE", "UPDATING", "UPDATE_FAILED")
_PORTS: dict[models.EndpointType, str] = {"SLURMCTLD": "6817", "SLURMDBD": "6819", "SLURMRESTD": str(REST_PORT)}
# Not one of AWS's, as a client would name that uses the emulator as its proxy.
_HOST = re.compile(r"(?!.*\.(amazonaws\.com|aws)\b)([\w.-]+|\[[0-9a-f:]+\])(:[1-5]?[0-9]{1,4}|:6[0-5][0-9]{3})?")
_AS_JSON = re.compile(r'\{"Type": ?"SLURMRESTD"[^{}]*\}')
_IN_A_URL = re.compile(rf"(?<![0-9.])([0-9.]{{7,15}}|\[[0-9a-f:]+\]):{REST_PORT}\b")
_TRUSTED_IPV6_BLOCK = "2001:db8::/64"


def reserve_address(context: Context, networking: models.Networking) -> str | None:
    """The last check of a creation, since it takes something. None for a subnet that is taken on trust."""
    (subnet_id,) = networking.subnet_ids or []
    if not context.state.account.subnet(context.scope, subnet_id):
        return None
    if address := context.state.account.reserve_address(context.scope, subnet_id):
        return address
    raise invalid("networking.subnetIds", f"The subnet {subnet_id} has no free IP address.")


def new_interface(context: Context, ids: Ids, networking: models.Networking, address: str | None) -> Interface:
    (subnet_id,) = networking.subnet_ids or []
    address = address or f"10.0.{ids.below(256)}.{4 + ids.below(250)}"
    ipv6_address = None
    if networking.network_type == "IPV6":
        subnet = context.state.account.subnet(context.scope, subnet_id)
        block = ipaddress.ip_network((subnet and subnet.ipv6_cidr) or _TRUSTED_IPV6_BLOCK, strict=False)
        ipv6_address = str(block[ids.below(block.num_addresses)])
    context.state.controller_addresses.add(ipv6_address or address)
    return Interface(ids.ec2("eni"), subnet_id, networking.security_group_ids or [], address, ipv6_address)


def new_secret(context: Context, ids: Ids, cluster_id: str) -> Secret:
    name = f"pcs!slurm-secret-{cluster_id}"
    arn = context.scope.arn("secretsmanager", f"secret:{name}-{ids.letters(6)}")
    return Secret(name, arn, ids.uuid(), ids.key(), context.state.timeline.now)


def with_access(view: models.Cluster, cluster: Cluster) -> models.Cluster:
    """`view` with the endpoints and keys that its configuration calls for."""
    slurm = view.slurm_configuration or models.ClusterSlurmConfiguration()
    enabled = {
        "SLURMCTLD": True,
        "SLURMDBD": slurm.accounting and slurm.accounting.mode == "STANDARD",
        "SLURMRESTD": slurm.slurm_rest and slurm.slurm_rest.mode == "STANDARD",
    }
    interface = cluster.interface
    address = "" if interface.ipv6_address else interface.address
    endpoints = [
        models.Endpoint(type=kind, private_ip_address=address, ipv6_address=interface.ipv6_address, port=port)
        for kind, port in _PORTS.items()
        if enabled[kind]
    ]
    key = models.SlurmAuthKey(secret_arn=cluster.secret.arn, secret_version=cluster.secret.version)
    jwt = models.JwtAuth(jwt_key=models.JwtKey.merged(key)) if enabled["SLURMRESTD"] else None
    return view.but(endpoints=endpoints, slurm_configuration=slurm.but(auth_key=key, jwt_auth=jwt))


def _local_end(state: State, origin: Origin) -> tuple[str, str] | None:
    """The emulator's host and port, unless this caller is to see AWS's form, at which a stranger might be."""
    forced = state.settings.local_endpoints
    is_local = not origin.is_redirected if forced is None else forced
    if not is_local:
        return None
    reached = urlsplit(f"//{origin.host}" if _HOST.fullmatch(origin.host) else state.endpoint_url())
    return reached.hostname or "", str(reached.port or 80)


def addressed_to(state: State, origin: Origin, reply: bytes) -> bytes:
    """One of PCS's replies, with the REST API's endpoint as this caller reaches it."""
    if b'"SLURMRESTD"' not in reply or not (end := _local_end(state, origin)):
        return reply
    members = json.loads(reply)
    for endpoint in members.get("cluster", members).get("endpoints", ()):
        if endpoint["type"] == "SLURMRESTD":
            endpoint.pop("ipv6Address", None)
            endpoint["privateIpAddress"], endpoint["port"] = end
    return json.dumps(members).encode()


def readdressed(state: State, origin: Origin, value: str) -> str:
    """A stack's output, which may hold the endpoint as the stack's creator saw it: as JSON, or in a URL."""
    if str(REST_PORT) not in value or not (end := _local_end(state, origin)):
        return value
    host, port = end

    def as_json(match: re.Match[str]) -> str:
        return json.dumps({"Type": "SLURMRESTD", "PrivateIpAddress": host, "Port": port}, separators=(",", ":"))

    def in_url(match: re.Match[str]) -> str:
        if match[1].strip("[]") not in state.controller_addresses:
            return match[0]
        return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"

    return _IN_A_URL.sub(in_url, _AS_JSON.sub(as_json, value))


def serves_rest(cluster: Cluster) -> bool:
    kinds = [endpoint.type for endpoint in cluster.view.endpoints or ()]
    return cluster.status in CONTROLLER_IS_UP and "SLURMRESTD" in kinds


def show_access(cluster: Cluster) -> None:
    cluster.view = with_access(cluster.view, cluster)


def rotate_secret(state: State, cluster: Cluster, version: str | None) -> Secret:
    """Start a rotation, and give the secret that it brings if the preconditions hold at its start and its end."""
    ids = cluster.streams.next("secret")
    version = version or ids.uuid()
    rotated = dataclasses.replace(cluster.secret, value=ids.key(), version=version, created=state.timeline.now)
    obstacle_at_start = _rotation_obstacle(cluster)

    def finish() -> None:
        if obstacle := obstacle_at_start or _rotation_obstacle(cluster):
            log_line(logging.WARNING, "RotationFailed", f"{rotated.name}:", obstacle)
            return
        cluster.secret = rotated
        show_access(cluster)
        state.journal.append(SecretRotated(state.timeline.now, cluster))

    state.timeline.after(state.duration(ROTATION_SECONDS), finish)
    return rotated


def _rotation_obstacle(cluster: Cluster) -> str | None:
    if cluster.status not in ("ACTIVE", "UPDATE_FAILED"):
        return f"The cluster is {cluster.status}, but must be ACTIVE or UPDATE_FAILED."
    if any(group.instances or group.view.scaling_configuration.max_instance_count for group in cluster.groups):
        return (
            "All instances must be terminated before you rotate a secret. "
            "Set the minimum instance count to 0 to terminate active instances."
        )
    return None
