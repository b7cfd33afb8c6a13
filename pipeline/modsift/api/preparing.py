"""From a validated table to what a model family trains on."""

from collections.abc import Callable
from dataclasses import replace

from tqdm import tqdm

from modsift.data.split import TRAIN, VALIDATION
from modsift.data.table import Table
from modsift.features.graph import TextGraph
from modsift.features.vectors import Vectors
from modsift.models.protocol import Labelled, TrainingData
from modsift.models.settings import Compute
from modsift.text.scan import batches
from modsift.text.settings import TextSettings
from modsift.text.tokeniser import Tokeniser


def tokenise(table: Table, settings: TextSettings, language: str) -> tuple[Table, Tokeniser]:
    """Return the rows that training may read, with their tokens, and the tokeniser that made them.

    The gate and test rows stop here, so nothing later can be fitted on them.
    """
    rows = table.tuning_rows()
    fitting = rows.where((rows.frame["split"] == TRAIN) | rows.frame["labels"].isna())
    tokeniser, texts = Tokeniser.fit(settings, language, fitting.texts()), rows.texts()
    parts = tqdm(list(batches(texts)), desc="preprocess", unit=" batches", leave=False, disable=None)
    tokens = [doc for part in parts for doc in tokeniser.docs(texts[part])]
    return replace(rows, frame=rows.frame.assign(tokens=tokens)), tokeniser


def _labelled(rows: Table) -> Labelled:
    reviewed, texts = rows.frame["reviewed"].to_numpy(), rows.frame["text"].array
    return Labelled(rows.docs(), rows.targets(), ~rows.known(), reviewed, texts)


def training_data(
    table: Table,
    tokeniser: Tokeniser,
    vectors: Callable[[], Vectors],
    graph: Callable[[], TextGraph],
    compute: Compute,
) -> TrainingData:
    """Return a tokenised table as a family takes it. Vectors and a graph are made only if it asks."""
    return TrainingData(
        space=table.space,
        tokeniser=tokeniser,
        train=_labelled(table.labelled(TRAIN)),
        validation=_labelled(table.labelled(VALIDATION)),
        unlabelled=table.unlabelled().docs(),
        vectors=vectors,
        graph=graph,
        compute=compute,
        about=table.about,
        unlabelled_texts=table.unlabelled().frame["text"].array,
    )
