from modsift.config.files import atomic, write_json
from modsift.config.layout import POLICIES, Layout
from modsift.config.params import Params


def run(params: Params, name: str) -> None:
    from modsift.meta.encoded import load_encoded
    from modsift.meta.training import meta_train
    from modsift.models.policy.start import Origin, save_start

    start, layout = params.start(name), Layout(POLICIES)
    tasks, everyday = load_encoded(layout.data("encoded") / name)
    learner, curve = meta_train(start, [task.centred(everyday) for task in tasks], everyday, params.compute)
    origin = Origin(
        name=name,
        encoder=start.encoder,
        learner=start.learner,
        tasks=[task.about.name for task in tasks],
        terms=sorted({task.about.terms for task in tasks}),
    )
    with atomic(layout.start(name)) as draft:
        save_start(draft, origin, learner)
    for figure in ("support_loss", "query_accuracy"):
        points = [{"step": each["step"], figure: each[figure]} for each in curve if figure in each]
        write_json(layout.reports / name / f"{figure}.json", points, indent=None)
    print(f"Trained {origin.describe()}")
