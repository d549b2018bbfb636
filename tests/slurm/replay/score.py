"""The score, as the manual has it."""

from tests.slurm.replay.recordings import FAILURE_SCENARIOS

GROUPS = {
    "Each scenario once, in its newest run": lambda recording: recording.is_newest,
    "Of those, the four failure scenarios": lambda one: one.is_newest and one.scenario in FAILURE_SCENARIOS,
    "Every run, of v0.0.43 to v0.0.45": lambda recording: True,
}


def counts(played, is_in_group):
    """The steps that agree, those that are compared, and those that are left out."""
    results = [result for recording, result in played if is_in_group(recording)]
    agreeing = sum(len(result.agreeing) for result in results)
    differing = sum(len(result.differing) for result in results)
    left_out = sum(len(result.beyond_pcs) + len(result.without_a_body) for result in results)
    return agreeing, agreeing + differing, left_out


def table(played):
    lines = ["| Recordings | Steps that agree | Left out |", "|---|---|---|"]
    for title, is_in_group in GROUPS.items():
        agreeing, compared, left_out = counts(played, is_in_group)
        if compared:
            lines.append(f"| {title} | {agreeing:,} of {compared:,} ({agreeing / compared:.1%}) | {left_out} |")
    return "\n".join(lines)
