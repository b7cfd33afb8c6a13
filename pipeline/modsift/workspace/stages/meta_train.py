from modsift.core.files import atomic, write_json
from modsift.workspace.layout import POLICIES, Layout
from modsift.workspace.params import Params, look_up


def run(params: Params, name: str) -> None:
    from modsift.models.policy.encoded import load_encoded
    from modsift.models.policy.meta_training import meta_train
    from modsift.models.policy.start import StartManifest, save_start

    start, layout = look_up(params.starts, name, "start"), Layout(POLICIES)
    tasks, background = load_encoded(layout.data("encoded") / name)
    learner, curve = meta_train(
        start, [task.centred(background) for task in tasks], background, params.compute
    )
    manifest = StartManifest(
        name=name,
        encoder=start.encoder,
        learner=start.learner,
        tasks=[task.about.name for task in tasks],
        terms=sorted({task.about.terms for task in tasks}),
    )
    with atomic(layout.start(name)) as draft:
        save_start(draft, manifest, learner)
    for metric in ("support_loss", "query_accuracy"):
        points = [{"step": each["step"], metric: each[metric]} for each in curve if metric in each]
        write_json(layout.reports / name / f"{metric}.json", points, indent=None)
    print(f"Trained {manifest.describe()}")
