"""Short ways to look at nodes."""

UP, BOOTING = "IDLE+CLOUD", "IDLE+CLOUD+NOT_RESPONDING+POWERING_UP"


def states(emulator):
    return [node.state for node in emulator.nodes("demo")]


def template(ec2, ids, **data):
    base = {"ImageId": ids.ami_id} | (
        {} if "NetworkInterfaces" in data else {"SecurityGroupIds": [ids.security_group_id]}
    )
    made = ec2.create_launch_template(LaunchTemplateName="own", LaunchTemplateData=base | data)["LaunchTemplate"]
    return {"id": made["LaunchTemplateId"], "version": "1"}
