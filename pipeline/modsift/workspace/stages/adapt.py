from pathlib import Path

from modsift.bundle.policies import policy_model
from modsift.core.errors import needs_extra
from modsift.encoders.embeddings import NotExportableError
from modsift.models.policy.adapted import evidence
from modsift.models.policy.examples import read_table
from modsift.models.policy.sentences import read_policy
from modsift.workspace.layout import POLICIES, Layout
from modsift.workspace.params import Params, look_up


def run(params: Params, name: str) -> None:
    settings, layout = look_up(params.policies, name, "policy"), Layout(POLICIES)
    text, table = read_policy(Path(settings.policy)), read_table(settings)
    with needs_extra("policy", "A policy"):
        from modsift.models.policy.adapting import adapt
        from modsift.models.policy.start import LoadedStart

    start = (
        LoadedStart.load(layout.start(settings.start))
        if settings.start
        else LoadedStart.untrained(settings.encoder)
    )
    adapted = adapt(name, text, table.breaks, start, settings, table.broken)
    model = policy_model(adapted)
    try:
        model = model.exported()
    except NotExportableError as error:
        print(f"Warning: {name} stays in torch's form, so scoring it needs modsift[policy]. {error}")
    model.save(layout.models / name)
    if listed := [each.title for each in adapted.settings.rules[0].listed]:
        print(f"{settings.policy} is a list of {len(listed)} rules:", *listed, sep="\n  ")
    print(f"Wrote {layout.models / name}.", *evidence(adapted.records[name]), sep="\n")
