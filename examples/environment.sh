# `source examples/environment.sh` points every AWS client in this shell at a local emulator.
unset AWS_PROFILE AWS_SESSION_TOKEN
export AWS_ENDPOINT_URL=${AWS_ENDPOINT_URL:-http://127.0.0.1:4727}
export AWS_ACCESS_KEY_ID=testing AWS_SECRET_ACCESS_KEY=testing
export AWS_REGION=us-east-1 AWS_DEFAULT_REGION=us-east-1 AWS_EC2_METADATA_DISABLED=true
export CDK_S3_FORCE_PATH_STYLE=1 CDK_DISABLE_CLI_TELEMETRY=true CDK_DISABLE_VERSION_CHECK=1 CHECKPOINT_DISABLE=1
