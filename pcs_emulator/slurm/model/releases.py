"""What differs between Slurm's releases. Each row names what changed since the one before."""

from dataclasses import dataclass, replace

from pcs_emulator.slurm.model.errors import Code


@dataclass(frozen=True)
class Release:
    name: str
    patch: int = 0  # Of the release that was recorded, if one was.
    rpc_version: int = 10240
    api_versions: range = range(0)  # Of REST: 44 is v0.0.44.
    requeue_seconds: int = 70
    has_audit_log: bool = False
    too_many_jobs: Code = Code.TRY_AGAIN
    no_environment: Code = Code.WRITING_ENVIRONMENT
    refusal_status: int = 500  # HTTP's, for a request that the controller or the database refuses.
    prefers_identity_name: bool = False  # A token's `id.name` counts before its `sun`.
    warns_of_unknown_partition: bool = False  # In place of an error.
    explains_database_refusal: bool = True
    names_booting_batch_host: bool = True
    caps_nodes_at_tasks: bool = False  # For a job that gives tasks, and no most nodes.
    first_reason_user: str = "root"  # Of a node that has never had a reason.
    resume_clears_reason: bool = False

    @property
    def full_name(self) -> str:
        return f"{self.name}.{self.patch}"


_23_11 = Release("23.11")
_24_05 = replace(_23_11, name="24.05", rpc_version=10496)
_24_11 = replace(_24_05, name="24.11", rpc_version=10752)
_25_05 = replace(_24_11, name="25.05", patch=7, rpc_version=11008, api_versions=range(41, 44))
_25_11 = replace(
    _25_05, name="25.11", rpc_version=11264, api_versions=range(41, 45), requeue_seconds=5, has_audit_log=True
)
_26_05 = replace(
    _25_11,
    name="26.05",
    patch=3,
    rpc_version=11520,
    api_versions=range(42, 46),
    too_many_jobs=Code.TOO_MANY_JOBS,
    no_environment=Code.NO_ENVIRONMENT,
    refusal_status=422,
    prefers_identity_name=True,
    warns_of_unknown_partition=True,
    explains_database_refusal=False,
    names_booting_batch_host=False,
    caps_nodes_at_tasks=True,
    first_reason_user="",
    resume_clears_reason=True,
)
RELEASES = {release.name: release for release in (_23_11, _24_05, _24_11, _25_05, _25_11, _26_05)}
