from pathlib import Path

from modsift.core.errors import needs_extra
from modsift.models.fewshot.card import evidence
from modsift.models.fewshot.examples import read_examples
from modsift.models.fewshot.sentences import read_policy
from modsift.workspace.layout import POLICIES, Layout
from modsift.workspace.params import Params, look_up


def run(params: Params, name: str) -> None:
    settings, layout = look_up(params.policies, name, "policy"), Layout(POLICIES)
    text, (examples, _) = read_policy(Path(settings.policy)), read_examples(settings)
    with needs_extra("policy", "A policy"):
        from modsift.bundle.policies import policy_model
        from modsift.models.fewshot.adapting import adapt
        from modsift.models.fewshot.start import LoadedStart

    start = (
        LoadedStart.load(layout.start(settings.start))
        if settings.start
        else LoadedStart.untrained(settings.encoder)
    )
    policy_model(adapted := adapt(name, text, examples, start, settings)).save(layout.models / name)
    print(f"Wrote {layout.models / name}.", *evidence(adapted.records[name]), sep="\n")
