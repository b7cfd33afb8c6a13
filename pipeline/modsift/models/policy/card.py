"""What a policy's model says of itself."""

from typing import Any

from modsift.config.labels import FLAGGED, OK
from modsift.config.markdown import plain
from modsift.models.base.manifest import Manifest


def evidence(record: dict[str, Any]) -> list[str]:
    """Return which start was used, and how little the examples show."""
    lines, judged = [f"It began from {record['start']}."], record["cross_validation"]
    if not judged:
        return [
            *lines,
            "It had no examples, so nothing is known of its accuracy. Eight of each kind help most.",
        ]
    for name, each in judged.items():
        lines.append(
            f"Of {each['examples']} {name} examples, each held out in turn, it got {each['right']} right. "
            "The true share may be anywhere from {:.0%} to {:.0%}.".format(*each["interval"])
        )
    if OK not in judged:
        lines.append("No example is ok, so everyday comments stood in. Its false alarms are not measured.")
    if FLAGGED not in judged:
        lines.append("No example is flagged, so what it misses is not measured.")
    return [*lines, "Real posts differ from chosen examples, so have people check its verdicts."]


def write_card(manifest: Manifest) -> str:
    lines = []
    for rule in manifest.settings["rules"]:
        record, sentences = manifest.training["policies"][rule["name"]], rule["sentences"]
        lines += [f"# The policy {plain(rule['name'])}\n", *(f"> - {plain(each)}" for each in sentences)]
        lines += ["", *(f"- {plain(line)}" for line in evidence(record)), ""]
        if record["terms"]:
            lines += ["The start learned from this data, under these terms:\n"]
            lines += [*(f"- {plain(each)}" for each in record["terms"]), ""]
    lines.append(
        "It judges by likeness of meaning and style. It does not reason: it misses exceptions, and takes "
        "a post about a forbidden thing for the thing. Its scores are for an even mix of posts, so they "
        "overstate the chance that a post in real traffic breaks the policy. It has the biases and the "
        "licence of its encoder."
    )
    return "\n".join(lines) + "\n"
