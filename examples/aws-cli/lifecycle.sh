#!/usr/bin/env bash
# A cluster, a node group and a queue, from creation to deletion. Source ../environment.sh first.
set -euo pipefail
: "${AWS_ENDPOINT_URL:?must name the emulator}"
settle() { curl --silent --fail --output /dev/null --request POST "$AWS_ENDPOINT_URL/_pcs/settle"; }

# On AWS the network, the launch template and the instance profile would be there already.
curl --silent --fail --output /dev/null "$AWS_ENDPOINT_URL/_pcs/prerequisites" --data '{
  "subnet_id": "subnet-0123456789abcdef0", "security_group_id": "sg-0123456789abcdef0",
  "launch_template_id": "lt-0123456789abcdef0",
  "instance_profile_arn": "arn:aws:iam::123456789012:instance-profile/AWSPCS-nodes"}'

aws pcs create-cluster --cluster-name demo --size SMALL --scheduler type=SLURM,version=25.11 \
  --networking subnetIds=subnet-0123456789abcdef0,securityGroupIds=sg-0123456789abcdef0 \
  --query cluster.status --output text
settle
group=$(aws pcs create-compute-node-group --cluster-identifier demo --compute-node-group-name compute \
  --subnet-ids subnet-0123456789abcdef0 --custom-launch-template id=lt-0123456789abcdef0,version=1 \
  --iam-instance-profile-arn arn:aws:iam::123456789012:instance-profile/AWSPCS-nodes \
  --scaling-configuration minInstanceCount=2,maxInstanceCount=4 --instance-configs instanceType=c6i.xlarge \
  --query computeNodeGroup.id --output text)
settle
aws pcs create-queue --cluster-identifier demo --queue-name jobs \
  --compute-node-group-configurations "computeNodeGroupId=$group" --query queue.status --output text
settle
aws ec2 describe-instances --filters "Name=tag:aws:pcs:compute-node-group-id,Values=$group" \
  --query 'length(Reservations[].Instances[])'

aws pcs delete-queue --cluster-identifier demo --queue-identifier jobs && settle
aws pcs delete-compute-node-group --cluster-identifier demo --compute-node-group-identifier compute && settle
aws pcs delete-cluster --cluster-identifier demo && settle
aws pcs list-clusters --query 'length(clusters)'
