"""Which of a dataset's models a student learns from, or an ensemble joins.

DVC takes no list of dependencies from params.yaml. So each evaluated model leaves a note in the folder
of its role, and a student depends on the folder of the teachers.
"""

from pathlib import Path

from modsift.config.errors import ModsiftError
from modsift.config.files import read_json, write_json
from modsift.config.layout import TEACHER, Layout
from modsift.config.params import Params, Run


def note_of(run: Run) -> Path:
    return Layout(run.dataset).data(run.role) / f"{run.model}.json"


def leave_note(run: Run, digest: str, validation_macro_f1: float | None) -> None:
    """The bundle's digest makes the students stale whenever it changes."""
    write_json(note_of(run), {"bundle": digest, "validation_macro_f1": validation_macro_f1 or 0})


def evaluated(params: Params, dataset: str, named: list[str]) -> dict[str, float]:
    """Return the named teachers, or else all, with their macro-F1 on the validation split."""
    notes = {run.model: note_of(run) for run in params.runs_of(dataset).values() if run.role == TEACHER}
    if waiting := [model for model in named or notes if not notes[model].is_file()]:
        raise ModsiftError(f"The model {dataset}/{waiting[0]} has not been evaluated. Run: dvc repro")
    return {model: read_json(notes[model])["validation_macro_f1"] for model in named or notes}
