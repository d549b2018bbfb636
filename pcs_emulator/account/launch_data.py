"""What a RunInstances request launches, once its launch template is taken into account."""

from pcs_emulator.account.exchange import Exchange, Members


def launch_data(exchange: Exchange) -> Members:
    given = exchange.readable_members
    named = given.get("LaunchTemplate", {})
    with exchange.space as space:
        ec2 = space.existing("ec2", exchange.scope)
        template_id = ec2 and ec2.launch_template_name_to_ids.get(named.get("LaunchTemplateName"))
        template = ec2 and ec2.launch_templates.get(named.get("LaunchTemplateId", template_id))
        if not template:
            return given
        numbers = {"$Default": template.default_version_number, "$Latest": template.latest_version_number}
        wanted = named.get("Version", "$Default")
        found = [
            version.data for version in template.versions if str(version.number) == str(numbers.get(wanted, wanted))
        ]
    return {**found[0], **given} if found else given
