"""Requests and replies of botocore 1.45.8's PCS model. Written by `python -m contract.generate`."""

from typing import Annotated, Literal

from pydantic import Field

from pcs_emulator.api.shape import Limits, Shape

AccountingMode = Literal["STANDARD", "NONE"]
ClusterStatus = Literal["CREATING", "ACTIVE", "UPDATING", "DELETING", "CREATE_FAILED", "DELETE_FAILED", "UPDATE_FAILED", "SUSPENDING", "SUSPENDED", "RESUMING"]
ComputeNodeGroupStatus = Literal["CREATING", "ACTIVE", "UPDATING", "DELETING", "CREATE_FAILED", "DELETE_FAILED", "UPDATE_FAILED", "DELETED", "SUSPENDING", "SUSPENDED", "RESUMING"]
DeepHealthCheckOnStartProfile = Literal["NONE", "QUICK", "MEDIUM", "LONG"]
DeepHealthCheckOnStartRepairAction = Literal["AUTO", "REPLACE", "ISOLATE", "NONE"]
EndpointType = Literal["SLURMCTLD", "SLURMDBD", "SLURMRESTD"]
ExecutionPolicy = Literal["FIRST_BOOT_ONLY", "EVERY_BOOT"]
HealthMonitoringMode = Literal["NONE", "STANDARD"]
HealthMonitoringRepairAction = Literal["AUTO", "REPLACE", "ISOLATE", "NONE"]
JobSubmitPluginType = Literal["STARLARK"]
LaunchTemplateMode = Literal["CUSTOM", "MANAGED"]
NetworkType = Literal["IPV4", "IPV6"]
OnError = Literal["TERMINATE", "STOP_SEQUENCE", "CONTINUE"]
PurchaseOption = Literal["ONDEMAND", "SPOT", "CAPACITY_BLOCK", "INTERRUPTIBLE_CAPACITY_RESERVATION"]
QueueStatus = Literal["CREATING", "ACTIVE", "UPDATING", "DELETING", "CREATE_FAILED", "DELETE_FAILED", "UPDATE_FAILED", "SUSPENDING", "SUSPENDED", "RESUMING"]
SchedulerType = Literal["SLURM"]
ScriptCachingPolicy = Literal["CACHE_ONCE", "REFRESH_ON_REBOOT"]
Size = Literal["SMALL", "MEDIUM", "LARGE"]
SlurmRestMode = Literal["STANDARD", "NONE"]
SpotAllocationStrategy = Literal["lowest-price", "capacity-optimized", "price-capacity-optimized"]
ValidationExceptionReason = Literal["unknownOperation", "cannotParse", "fieldValidationFailed", "other"]


class DeleteClusterResponse(Shape):
    pass


class DeleteComputeNodeGroupResponse(Shape):
    pass


class DeleteQueueResponse(Shape):
    pass


class TagResourceResponse(Shape):
    pass


class UntagResourceResponse(Shape):
    pass


class CgroupCustomSetting(Shape):
    parameter_name: str
    parameter_value: str


class ComputeNodeGroupConfiguration(Shape):
    compute_node_group_id: str | None = None


class CustomLaunchTemplate(Shape):
    id: str
    version: str


class ErrorInfo(Shape):
    code: str | None = None
    message: str | None = None


class InstanceConfig(Shape):
    instance_type: str | None = None


class JwtKey(Shape):
    secret_arn: str
    secret_version: str


class SlurmAuthKey(Shape):
    secret_arn: str
    secret_version: str


class SlurmCustomSetting(Shape):
    parameter_name: str
    parameter_value: str


class SlurmdbdCustomSetting(Shape):
    parameter_name: str
    parameter_value: str


class UpdateSchedulerRequest(Shape):
    version: str


class Accounting(Shape):
    default_purge_time_in_days: Annotated[int, Limits(min=-1, max=10000)] | None = None
    mode: AccountingMode


class AccountingRequest(Shape):
    default_purge_time_in_days: Annotated[int, Limits(min=-1, max=10000)] | None = None
    mode: AccountingMode


class ListTagsForResourceRequest(Shape):
    resource_arn: Annotated[str, Limits(min=1, max=1011, pattern="arn:aws.*:pcs:.*:[0-9]{12}:.*/[a-z0-9_\\-]+")]


class ClusterSummary(Shape):
    name: str
    id: str
    arn: str
    created_at: str
    modified_at: str
    status: ClusterStatus


class GetClusterRequest(Shape):
    cluster_identifier: Annotated[str, Limits(pattern="(pcs_[a-zA-Z0-9]+|[A-Za-z][A-Za-z0-9-]{2,40})")]


class RegisterComputeNodeGroupInstanceRequest(Shape):
    cluster_identifier: Annotated[str, Limits(pattern="(pcs_[a-zA-Z0-9]+|[A-Za-z][A-Za-z0-9-]{2,40})")]
    bootstrap_id: Annotated[str, Limits(min=1, max=1000, pattern="[\\S]+")]


class ComputeNodeGroupSummary(Shape):
    name: Annotated[str, Limits(min=3, max=25, pattern="(?!pcs_)^[A-Za-z][A-Za-z0-9-]+")]
    id: str
    arn: str
    cluster_id: str
    created_at: str
    modified_at: str
    status: ComputeNodeGroupStatus


class GetComputeNodeGroupRequest(Shape):
    cluster_identifier: Annotated[str, Limits(pattern="(pcs_[a-zA-Z0-9]+|[A-Za-z][A-Za-z0-9-]{2,40})")]
    compute_node_group_identifier: Annotated[str, Limits(pattern="(pcs_[a-zA-Z0-9]+|[A-Za-z][A-Za-z0-9-]{2,25})")]


class DeleteClusterRequest(Shape):
    cluster_identifier: Annotated[str, Limits(pattern="(pcs_[a-zA-Z0-9]+|[A-Za-z][A-Za-z0-9-]{2,40})")]
    client_token: Annotated[str, Limits(min=8, max=100)] | None = None


class DeleteComputeNodeGroupRequest(Shape):
    cluster_identifier: Annotated[str, Limits(pattern="(pcs_[a-zA-Z0-9]+|[A-Za-z][A-Za-z0-9-]{2,40})")]
    compute_node_group_identifier: Annotated[str, Limits(pattern="(pcs_[a-zA-Z0-9]+|[A-Za-z][A-Za-z0-9-]{2,25})")]
    client_token: Annotated[str, Limits(min=8, max=100)] | None = None


class DeepHealthCheckOnStart(Shape):
    profile: DeepHealthCheckOnStartProfile | None = None
    repair_action: DeepHealthCheckOnStartRepairAction | None = None


class DeleteQueueRequest(Shape):
    cluster_identifier: Annotated[str, Limits(pattern="(pcs_[a-zA-Z0-9]+|[A-Za-z][A-Za-z0-9-]{2,40})")]
    queue_identifier: Annotated[str, Limits(pattern="(pcs_[a-zA-Z0-9]+|[A-Za-z][A-Za-z0-9-]{2,25})")]
    client_token: Annotated[str, Limits(min=8, max=100)] | None = None


class GetQueueRequest(Shape):
    cluster_identifier: Annotated[str, Limits(pattern="(pcs_[a-zA-Z0-9]+|[A-Za-z][A-Za-z0-9-]{2,40})")]
    queue_identifier: Annotated[str, Limits(pattern="(pcs_[a-zA-Z0-9]+|[A-Za-z][A-Za-z0-9-]{2,25})")]


class Endpoint(Shape):
    type: EndpointType
    private_ip_address: str
    public_ip_address: str | None = None
    ipv6_address: str | None = None
    port: str


class HealthMonitoring(Shape):
    mode: HealthMonitoringMode | None = None
    repair_action: HealthMonitoringRepairAction | None = None


class JobSubmitScriptSource(Shape):
    script_location: Annotated[str, Limits(min=1, max=1024, pattern="s3://[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]/.+")]
    s3_version_id: Annotated[str, Limits(min=0, max=1024)] | None = None
    checksum: Annotated[str, Limits(min=64, max=64, pattern="[a-fA-F0-9]{64}")] | None = None


class ListClustersRequest(Shape):
    next_token: str | None = None
    max_results: Annotated[int, Limits(min=0, max=100)] | None = None


class ListComputeNodeGroupsRequest(Shape):
    cluster_identifier: Annotated[str, Limits(pattern="(pcs_[a-zA-Z0-9]+|[A-Za-z][A-Za-z0-9-]{2,40})")]
    next_token: str | None = None
    max_results: Annotated[int, Limits(min=0, max=100)] | None = None


class ListQueuesRequest(Shape):
    cluster_identifier: Annotated[str, Limits(pattern="(pcs_[a-zA-Z0-9]+|[A-Za-z][A-Za-z0-9-]{2,40})")]
    next_token: str | None = None
    max_results: Annotated[int, Limits(min=0, max=100)] | None = None


class QueueSummary(Shape):
    name: Annotated[str, Limits(min=3, max=25, pattern="(?!pcs_)^[A-Za-z][A-Za-z0-9-]+")]
    id: str
    arn: str
    cluster_id: str
    created_at: str
    modified_at: str
    status: QueueStatus


class ScalingConfiguration(Shape):
    min_instance_count: Annotated[int, Limits(min=0, max=2147483647)]
    max_instance_count: Annotated[int, Limits(min=0, max=2147483647)]


class ScalingConfigurationRequest(Shape):
    min_instance_count: Annotated[int, Limits(min=0, max=2147483647)]
    max_instance_count: Annotated[int, Limits(min=0, max=2147483647)]


class Scheduler(Shape):
    type: SchedulerType
    version: str


class SchedulerRequest(Shape):
    type: SchedulerType
    version: str


class ScriptSource(Shape):
    script_location: Annotated[str, Limits(min=1, max=1024, pattern="(s3://[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]/.+|https://([a-zA-Z0-9](?:[a-zA-Z0-9_-]{0,61}[a-zA-Z0-9])?\\.)+[a-zA-Z]{2,63}(?::[0-9]{1,5})?(?:[/?#][^\\s]*)?)")]
    s3_version_id: Annotated[str, Limits(min=0, max=1024)] | None = None
    checksum: Annotated[str, Limits(min=64, max=64, pattern="[a-fA-F0-9]{64}")] | None = None


class SlurmRest(Shape):
    mode: SlurmRestMode


class SlurmRestRequest(Shape):
    mode: SlurmRestMode


class UpdateSlurmRestRequest(Shape):
    mode: SlurmRestMode | None = None


class SpotOptions(Shape):
    allocation_strategy: SpotAllocationStrategy | None = None


class UpdateAccountingRequest(Shape):
    default_purge_time_in_days: Annotated[int, Limits(min=-1, max=10000)] | None = None
    mode: AccountingMode | None = None


class JwtAuth(Shape):
    jwt_key: JwtKey | None = None


class DeepHealthChecks(Shape):
    on_start: DeepHealthCheckOnStart | None = None


class JobSubmitPlugin(Shape):
    name: Annotated[str, Limits(min=1, max=64, pattern="[A-Za-z0-9][A-Za-z0-9_-]*")]
    type: JobSubmitPluginType
    script_source: JobSubmitScriptSource


class UntagResourceRequest(Shape):
    resource_arn: Annotated[str, Limits(min=1, max=1011, pattern="arn:aws.*:pcs:.*:[0-9]{12}:.*/[a-z0-9_\\-]+")]
    tag_keys: Annotated[list[Annotated[str, Limits(min=1, max=128)]], Limits(min=1, max=200)]


class TagResourceRequest(Shape):
    resource_arn: Annotated[str, Limits(min=1, max=1011, pattern="arn:aws.*:pcs:.*:[0-9]{12}:.*/[a-z0-9_\\-]+")]
    tags: Annotated[dict[Annotated[str, Limits(min=1, max=128)], Annotated[str, Limits(min=0, max=256)]], Limits(min=1, max=200)]


class ListTagsForResourceResponse(Shape):
    tags: dict[Annotated[str, Limits(min=1, max=128)], Annotated[str, Limits(min=0, max=256)]] | None = None


class NodeLifecycleScript(Shape):
    name: Annotated[str, Limits(min=1, max=64, pattern="[A-Za-z0-9][A-Za-z0-9 _-]*")]
    script_source: ScriptSource
    arguments: Annotated[list[Annotated[str, Limits(min=0, max=256)]], Limits(min=0, max=20)] | None = None
    on_error: OnError | None = None
    execution_policy: ExecutionPolicy | None = None


class Networking(Shape):
    subnet_ids: Annotated[list[Annotated[str, Limits(pattern="subnet-\\w{8,17}")]], Limits(min=1)] | None = None
    security_group_ids: list[Annotated[str, Limits(pattern="sg-\\w{8,17}")]] | None = None
    network_type: NetworkType | None = None


class NetworkingRequest(Shape):
    subnet_ids: Annotated[list[Annotated[str, Limits(pattern="subnet-\\w{8,17}")]], Limits(min=1)] | None = None
    security_group_ids: list[Annotated[str, Limits(pattern="sg-\\w{8,17}")]] | None = None
    network_type: NetworkType | None = None


class ComputeNodeGroupSlurmConfiguration(Shape):
    scale_down_idle_time_in_seconds: Annotated[int, Limits(min=-1, max=10000000)] | None = None
    slurm_custom_settings: list[SlurmCustomSetting] | None = None
    gres_custom_settings: list[dict[str, str]] | None = None


class ComputeNodeGroupSlurmConfigurationRequest(Shape):
    scale_down_idle_time_in_seconds: Annotated[int, Limits(min=-1, max=10000000)] | None = None
    slurm_custom_settings: list[SlurmCustomSetting] | None = None
    gres_custom_settings: list[dict[str, str]] | None = None


class QueueSlurmConfiguration(Shape):
    slurm_custom_settings: list[SlurmCustomSetting] | None = None


class QueueSlurmConfigurationRequest(Shape):
    slurm_custom_settings: list[SlurmCustomSetting] | None = None


class UpdateComputeNodeGroupSlurmConfigurationRequest(Shape):
    scale_down_idle_time_in_seconds: Annotated[int, Limits(min=-1, max=10000000)] | None = None
    slurm_custom_settings: list[SlurmCustomSetting] | None = None
    gres_custom_settings: list[dict[str, str]] | None = None


class UpdateQueueSlurmConfigurationRequest(Shape):
    slurm_custom_settings: list[SlurmCustomSetting] | None = None


class ListClustersResponse(Shape):
    clusters: list[ClusterSummary]
    next_token: str | None = None


class ListComputeNodeGroupsResponse(Shape):
    compute_node_groups: list[ComputeNodeGroupSummary]
    next_token: str | None = None


class InstanceHealthChecks(Shape):
    health_monitoring: HealthMonitoring | None = None
    deep_health_checks: DeepHealthChecks | None = None


class InstanceHealthChecksRequest(Shape):
    health_monitoring: HealthMonitoring | None = None
    deep_health_checks: DeepHealthChecks | None = None


class UpdateInstanceHealthChecksRequest(Shape):
    health_monitoring: HealthMonitoring | None = None
    deep_health_checks: DeepHealthChecks | None = None


class ListQueuesResponse(Shape):
    queues: list[QueueSummary]
    next_token: str | None = None


class Queue(Shape):
    name: Annotated[str, Limits(min=3, max=25, pattern="(?!pcs_)^[A-Za-z][A-Za-z0-9-]+")]
    id: str
    arn: str
    cluster_id: str
    created_at: str
    modified_at: str
    status: QueueStatus
    compute_node_group_configurations: list[ComputeNodeGroupConfiguration]
    slurm_configuration: QueueSlurmConfiguration | None = None
    error_info: list[ErrorInfo] | None = None


class CreateQueueRequest(Shape):
    cluster_identifier: Annotated[str, Limits(pattern="(pcs_[a-zA-Z0-9]+|[A-Za-z][A-Za-z0-9-]{2,40})")]
    queue_name: Annotated[str, Limits(min=3, max=25, pattern="(?!pcs_)^[A-Za-z][A-Za-z0-9-]+")]
    compute_node_group_configurations: list[ComputeNodeGroupConfiguration] | None = None
    slurm_configuration: QueueSlurmConfigurationRequest | None = None
    client_token: Annotated[str, Limits(min=8, max=100)] | None = None
    tags: Annotated[dict[Annotated[str, Limits(min=1, max=128)], Annotated[str, Limits(min=0, max=256)]], Limits(min=1, max=200)] | None = None


class UpdateQueueRequest(Shape):
    cluster_identifier: Annotated[str, Limits(pattern="(pcs_[a-zA-Z0-9]+|[A-Za-z][A-Za-z0-9-]{2,40})")]
    queue_identifier: Annotated[str, Limits(pattern="(pcs_[a-zA-Z0-9]+|[A-Za-z][A-Za-z0-9-]{2,25})")]
    compute_node_group_configurations: list[ComputeNodeGroupConfiguration] | None = None
    slurm_configuration: UpdateQueueSlurmConfigurationRequest | None = None
    client_token: Annotated[str, Limits(min=8, max=100)] | None = None


class ClusterSlurmConfiguration(Shape):
    scale_down_idle_time_in_seconds: Annotated[int, Limits(min=1, max=10000000)] | None = None
    slurm_custom_settings: list[SlurmCustomSetting] | None = None
    slurmdbd_custom_settings: list[SlurmdbdCustomSetting] | None = None
    cgroup_custom_settings: list[CgroupCustomSetting] | None = None
    job_submit_plugins: Annotated[list[JobSubmitPlugin], Limits(min=0, max=1)] | None = None
    auth_key: SlurmAuthKey | None = None
    jwt_auth: JwtAuth | None = None
    accounting: Accounting | None = None
    slurm_rest: SlurmRest | None = None


class ClusterSlurmConfigurationRequest(Shape):
    scale_down_idle_time_in_seconds: Annotated[int, Limits(min=1, max=10000000)] | None = None
    slurm_custom_settings: list[SlurmCustomSetting] | None = None
    slurmdbd_custom_settings: list[SlurmdbdCustomSetting] | None = None
    cgroup_custom_settings: list[CgroupCustomSetting] | None = None
    job_submit_plugins: Annotated[list[JobSubmitPlugin], Limits(min=0, max=1)] | None = None
    accounting: AccountingRequest | None = None
    slurm_rest: SlurmRestRequest | None = None


class UpdateClusterSlurmConfigurationRequest(Shape):
    scale_down_idle_time_in_seconds: Annotated[int, Limits(min=1, max=10000000)] | None = None
    slurm_custom_settings: list[SlurmCustomSetting] | None = None
    slurmdbd_custom_settings: list[SlurmdbdCustomSetting] | None = None
    cgroup_custom_settings: list[CgroupCustomSetting] | None = None
    job_submit_plugins: Annotated[list[JobSubmitPlugin], Limits(min=0, max=1)] | None = None
    accounting: UpdateAccountingRequest | None = None
    slurm_rest: UpdateSlurmRestRequest | None = None


class NodeLifecycleStages(Shape):
    node_bootstrapped: Annotated[list[NodeLifecycleScript], Limits(min=1, max=20)] | None = None
    node_ready: Annotated[list[NodeLifecycleScript], Limits(min=1, max=20)] | None = None


class CreateQueueResponse(Shape):
    queue: Queue | None = None


class GetQueueResponse(Shape):
    queue: Queue | None = None


class UpdateQueueResponse(Shape):
    queue: Queue | None = None


class Cluster(Shape):
    name: str
    id: str
    arn: str
    status: ClusterStatus
    created_at: str
    modified_at: str
    scheduler: Scheduler
    size: Size
    slurm_configuration: ClusterSlurmConfiguration | None = None
    networking: Networking
    endpoints: list[Endpoint] | None = None
    error_info: list[ErrorInfo] | None = None


class CreateClusterRequest(Shape):
    cluster_name: Annotated[str, Limits(min=3, max=40, pattern="(?!pcs_)^[A-Za-z][A-Za-z0-9-]+")]
    scheduler: SchedulerRequest
    size: Size
    networking: NetworkingRequest
    slurm_configuration: ClusterSlurmConfigurationRequest | None = None
    client_token: Annotated[str, Limits(min=8, max=100)] | None = None
    tags: Annotated[dict[Annotated[str, Limits(min=1, max=128)], Annotated[str, Limits(min=0, max=256)]], Limits(min=1, max=200)] | None = None


class UpdateClusterRequest(Shape):
    cluster_identifier: Annotated[str, Limits(pattern="(pcs_[a-zA-Z0-9]+|[A-Za-z][A-Za-z0-9-]{2,40})")]
    client_token: Annotated[str, Limits(min=8, max=100)] | None = None
    slurm_configuration: UpdateClusterSlurmConfigurationRequest | None = None
    scheduler: UpdateSchedulerRequest | None = None


class NodeLifecycleActions(Shape):
    stages: NodeLifecycleStages
    script_caching_policy: ScriptCachingPolicy | None = None


class NodeLifecycleActionsRequest(Shape):
    stages: NodeLifecycleStages
    script_caching_policy: ScriptCachingPolicy | None = None


class UpdateNodeLifecycleActionsRequest(Shape):
    stages: NodeLifecycleStages
    script_caching_policy: ScriptCachingPolicy | None = None


class CreateClusterResponse(Shape):
    cluster: Cluster | None = None


class GetClusterResponse(Shape):
    cluster: Cluster | None = None


class UpdateClusterResponse(Shape):
    cluster: Cluster | None = None


class ComputeNodeGroup(Shape):
    ami_id: Annotated[str, Limits(pattern="ami-[a-z0-9]+")] | None = None
    security_group_ids: list[Annotated[str, Limits(pattern="sg-\\w{8,17}")]] | None = None
    ssh_key_name: Annotated[str, Limits(min=1, max=255)] | None = None
    name: Annotated[str, Limits(min=3, max=25, pattern="(?!pcs_)^[A-Za-z][A-Za-z0-9-]+")]
    id: str
    arn: str
    cluster_id: str
    created_at: str
    modified_at: str
    status: ComputeNodeGroupStatus
    subnet_ids: Annotated[list[Annotated[str, Limits(pattern="subnet-\\w{8,17}")]], Limits(min=1)]
    purchase_option: PurchaseOption | None = None
    launch_template_mode: LaunchTemplateMode | None = None
    custom_launch_template: CustomLaunchTemplate | None = None
    iam_instance_profile_arn: Annotated[str, Limits(pattern="arn:aws([a-zA-Z-]{0,10})?:iam::[0-9]{12}:instance-profile/([!-~]{1,510}/)?([\\w+=,.@-]{1,128})")]
    scaling_configuration: ScalingConfiguration
    instance_configs: list[InstanceConfig]
    spot_options: SpotOptions | None = None
    slurm_configuration: ComputeNodeGroupSlurmConfiguration | None = None
    node_lifecycle_actions: NodeLifecycleActions | None = None
    instance_health_checks: InstanceHealthChecks | None = None
    error_info: list[ErrorInfo] | None = None


class RegisterComputeNodeGroupInstanceResponse(Shape):
    node_id: str = Field(validation_alias="nodeID", serialization_alias="nodeID")
    shared_secret: str
    endpoints: list[Endpoint]
    cluster_name: str | None = None
    compute_node_group_id: str | None = None
    compute_node_group_name: str | None = None
    node_lifecycle_actions: NodeLifecycleActions | None = None
    scheduler_version: str | None = None
    instance_health_checks: InstanceHealthChecks | None = None


class CreateComputeNodeGroupRequest(Shape):
    ami_id: Annotated[str, Limits(pattern="ami-[a-z0-9]+")] | None = None
    security_group_ids: list[Annotated[str, Limits(pattern="sg-\\w{8,17}")]] | None = None
    ssh_key_name: Annotated[str, Limits(min=1, max=255)] | None = None
    cluster_identifier: Annotated[str, Limits(pattern="(pcs_[a-zA-Z0-9]+|[A-Za-z][A-Za-z0-9-]{2,40})")]
    compute_node_group_name: Annotated[str, Limits(min=3, max=25, pattern="(?!pcs_)^[A-Za-z][A-Za-z0-9-]+")]
    subnet_ids: list[str]
    purchase_option: PurchaseOption | None = None
    launch_template_mode: LaunchTemplateMode | None = None
    custom_launch_template: CustomLaunchTemplate | None = None
    iam_instance_profile_arn: Annotated[str, Limits(pattern="arn:aws([a-zA-Z-]{0,10})?:iam::[0-9]{12}:instance-profile/([!-~]{1,510}/)?([\\w+=,.@-]{1,128})")]
    scaling_configuration: ScalingConfigurationRequest
    instance_configs: list[InstanceConfig]
    spot_options: SpotOptions | None = None
    slurm_configuration: ComputeNodeGroupSlurmConfigurationRequest | None = None
    node_lifecycle_actions: NodeLifecycleActionsRequest | None = None
    instance_health_checks: InstanceHealthChecksRequest | None = None
    client_token: Annotated[str, Limits(min=8, max=100)] | None = None
    tags: Annotated[dict[Annotated[str, Limits(min=1, max=128)], Annotated[str, Limits(min=0, max=256)]], Limits(min=1, max=200)] | None = None


class UpdateComputeNodeGroupRequest(Shape):
    ami_id: Annotated[str, Limits(pattern="(ami-[a-z0-9]+)?")] | None = None
    security_group_ids: list[Annotated[str, Limits(pattern="sg-\\w{8,17}")]] | None = None
    ssh_key_name: Annotated[str, Limits(min=0, max=255)] | None = None
    cluster_identifier: Annotated[str, Limits(pattern="(pcs_[a-zA-Z0-9]+|[A-Za-z][A-Za-z0-9-]{2,40})")]
    compute_node_group_identifier: Annotated[str, Limits(pattern="(pcs_[a-zA-Z0-9]+|[A-Za-z][A-Za-z0-9-]{2,25})")]
    subnet_ids: list[str] | None = None
    launch_template_mode: LaunchTemplateMode | None = None
    custom_launch_template: CustomLaunchTemplate | None = None
    purchase_option: PurchaseOption | None = None
    spot_options: SpotOptions | None = None
    scaling_configuration: ScalingConfigurationRequest | None = None
    iam_instance_profile_arn: Annotated[str, Limits(pattern="arn:aws([a-zA-Z-]{0,10})?:iam::[0-9]{12}:instance-profile/([!-~]{1,510}/)?([\\w+=,.@-]{1,128})")] | None = None
    slurm_configuration: UpdateComputeNodeGroupSlurmConfigurationRequest | None = None
    node_lifecycle_actions: UpdateNodeLifecycleActionsRequest | None = None
    instance_health_checks: UpdateInstanceHealthChecksRequest | None = None
    client_token: Annotated[str, Limits(min=8, max=100)] | None = None


class CreateComputeNodeGroupResponse(Shape):
    compute_node_group: ComputeNodeGroup | None = None


class GetComputeNodeGroupResponse(Shape):
    compute_node_group: ComputeNodeGroup | None = None


class UpdateComputeNodeGroupResponse(Shape):
    compute_node_group: ComputeNodeGroup | None = None
