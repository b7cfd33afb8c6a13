from tqdm import tqdm

from modsift.config.errors import ModsiftError
from modsift.config.files import write_json
from modsift.config.layout import PARAMS, POLICIES, Layout
from modsift.config.params import Params
from modsift.datasets.split import TEST
from modsift.meta.figures import Record, show, summarise


def run(params: Params, name: str) -> None:
    from modsift.meta.encoded import load_encoded, without_family
    from modsift.meta.training import meta_train
    from modsift.meta.trial import compare

    start, layout, records = params.start(name), Layout(POLICIES), list[Record]()
    tasks, everyday = load_encoded(layout.data("encoded") / name)
    families = sorted({task.about.family for task in tasks})
    if unknown := set(start.trial.families) - set(families):
        raise ModsiftError(
            f"{PARAMS}: starts.{name}.trial.families: no task is of the family '{min(unknown)}'."
        )
    centred = [task.centred(everyday) for task in tasks]
    for family in tqdm(start.trial.families or families, desc="held out", leave=False, disable=None):
        if not (rest := without_family(centred, family)):
            print(f"The family {family} cannot be held out: no task from another source would be left.")
            continue
        learner, _ = meta_train(start, rest, everyday, params.compute)
        for task in (each for each in tasks if each.about.family == family):
            records += compare(learner, start, task, tasks)
    write_json(layout.reports / name / "tasks.json", records, indent=None)
    write_json(layout.reports / name / "metrics.json", figures := summarise(records, TEST))
    show(name, figures)
