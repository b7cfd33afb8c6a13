from modsift.core.files import atomic, write_json
from modsift.workspace.layout import POLICIES, Layout
from modsift.workspace.params import Params, look_up


def run(params: Params, name: str) -> None:
    from modsift.models.fewshot.meta.encoded import load_encoded
    from modsift.models.fewshot.meta.training import meta_train
    from modsift.models.fewshot.start import Origin, save_start

    start, layout = look_up(params.starts, name, "start"), Layout(POLICIES)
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
