# `source examples/environment.sh` points every AWS client in this shell at a local emulator: the one that
# AWS_ENDPOINT_URL names if that is plain HTTP, and otherwise the one on port 4727.
case ${AWS_ENDPOINT_URL:-} in http://*) pcs_emulator_url=$AWS_ENDPOINT_URL ;; *) pcs_emulator_url=http://127.0.0.1:4727 ;; esac
# Profiles, per-service endpoints, roles, FIPS and the rest could each send a client past the emulator.
for pcs_emulator_name in $(env | sed -nE 's/^((AWS|AMAZON)_[A-Za-z0-9_]*|BOTO_CONFIG)=.*/\1/p'); do unset "$pcs_emulator_name"; done
export AWS_ENDPOINT_URL=$pcs_emulator_url AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null
export AWS_ACCESS_KEY_ID=testing AWS_SECRET_ACCESS_KEY=testing
export AWS_REGION=us-east-1 AWS_DEFAULT_REGION=us-east-1 AWS_EC2_METADATA_DISABLED=true
export no_proxy=${no_proxy:+$no_proxy,}127.0.0.1,localhost NO_PROXY=${NO_PROXY:+$NO_PROXY,}127.0.0.1,localhost
export CDK_S3_FORCE_PATH_STYLE=1 CDK_DISABLE_CLI_TELEMETRY=true CDK_DISABLE_VERSION_CHECK=1 CHECKPOINT_DISABLE=1
unset pcs_emulator_url pcs_emulator_name
