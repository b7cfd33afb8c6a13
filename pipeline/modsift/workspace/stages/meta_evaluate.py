import os

from tqdm import tqdm

from modsift.core.errors import ModsiftError
from modsift.core.files import write_json
from modsift.core.settings import PARAMS
from modsift.data.split import TEST
from modsift.models.policy.metrics import Record, show, summarise
from modsift.workspace.layout import POLICIES, Layout
from modsift.workspace.params import Params, look_up
from modsift.workspace.runner.events import EVENTS


def run(params: Params, name: str) -> None:
    from modsift.models.policy.encoded import load_encoded, without_group
    from modsift.models.policy.meta_training import meta_train
    from modsift.models.policy.trial import compare

    start, layout, records = look_up(params.starts, name, "start"), Layout(POLICIES), list[Record]()
    tasks, background = load_encoded(layout.data("encoded") / name)
    groups = sorted({task.about.group for task in tasks})
    if unknown := set(start.trial.groups) - set(groups):
        raise ModsiftError(f"{PARAMS}: starts.{name}.trial.groups: no task is of the group '{min(unknown)}'.")
    centred = [task.centred(background) for task in tasks]
    for group in tqdm(start.trial.groups or groups, desc="held out", leave=False, disable=None):
        if not (rest := without_group(centred, group)):
            print(f"The group {group} cannot be held out: no task from another source would be left.")
            continue
        learner, _ = meta_train(start, rest, background, params.compute)
        for task in (each for each in tasks if each.about.group == group):
            records += compare(learner, start, task, tasks)
    write_json(layout.reports / name / "tasks.json", records, indent=None)
    write_json(layout.reports / name / "metrics.json", metrics := summarise(records, TEST))
    print(f"{name}: compared on {len({each['task'] for each in records})} held-out tasks")
    if not os.environ.get(EVENTS):
        show(name, metrics)
