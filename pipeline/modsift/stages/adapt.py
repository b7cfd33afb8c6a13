from pathlib import Path

from modsift.config.base import NO_FILE
from modsift.config.errors import needs_extra
from modsift.config.layout import POLICIES, Layout
from modsift.config.params import Params
from modsift.datasets.examples import read_examples
from modsift.models.policy.card import evidence
from modsift.text.policy import read_policy


def run(params: Params, name: str) -> None:
    settings = params.policy(name)
    text, (examples, _) = read_policy(Path(settings.policy)), read_examples(settings)
    with needs_extra("policy", "A policy"):
        from modsift.models.policy.adapting import adapt
        from modsift.models.policy.start import Opened

    start = (
        Opened.untrained(settings.encoder) if settings.start == NO_FILE else Opened.load(Path(settings.start))
    )
    model = adapt(name, text, examples, start, settings)
    model.save(folder := Layout(POLICIES).models / name)
    print(f"Wrote {folder}.", *evidence(model.manifest.training["policies"][name]), sep="\n")
