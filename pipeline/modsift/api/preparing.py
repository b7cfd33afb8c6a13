"""From a validated table to what a model family trains on."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress

from tqdm import tqdm

from modsift.data.split import TRAIN, VALIDATION
from modsift.data.table import Table
from modsift.features.graph import TextGraph
from modsift.features.vectors import Vectors
from modsift.models.context.inputs import Context, Inputs
from modsift.models.protocol import Labelled, TrainingData
from modsift.models.settings import Compute
from modsift.text.markup.reading import read_markup
from modsift.text.scan import batches
from modsift.text.settings import TextSettings
from modsift.text.tokeniser import Tokeniser


def _own_words(rows: Table, settings: TextSettings) -> Sequence[str]:
    """Return what a model learns from: each author's own words, or all of a comment that is only a quote."""
    if not settings.markup:
        return rows.frame["text"].array
    texts, own = read_markup(rows.texts())
    return (
        [own[row] if own.get(row, "").strip() else text for row, text in enumerate(texts)] if own else texts
    )


def tokenise(table: Table, settings: TextSettings, language: str) -> tuple[Table, Tokeniser]:
    """Return the rows that training may read, with their tokens, and the tokeniser that made them.

    The gate and test rows stop here, so nothing later can be fitted on them.
    """
    rows = table.tuning_rows()
    texts, fitting = (
        list(_own_words(rows, settings)),
        (rows.frame["split"] == TRAIN) | rows.frame["labels"].isna(),
    )
    tokeniser = Tokeniser.fit(settings, language, list(compress(texts, fitting)))
    parts = tqdm(list(batches(texts)), desc="preprocess", unit=" batches", leave=False, disable=None)
    tokens = [doc for part in parts for doc in tokeniser.docs(texts[part])]
    return replace(rows, frame=rows.frame.assign(tokens=tokens)), tokeniser


def _labelled(table: Table, split: str, settings: TextSettings) -> Labelled:
    rows = table.labelled(split)
    reviewed, positions = rows.frame["reviewed"].to_numpy(), table.frame.index.get_indexer(rows.frame.index)
    return Labelled(
        rows.docs(), rows.targets(), ~rows.known(), reviewed, _own_words(rows, settings), positions
    )


def training_data(
    table: Table,
    tokeniser: Tokeniser,
    vectors: Callable[[], Vectors],
    graph: Callable[[], TextGraph],
    compute: Compute,
) -> TrainingData:
    """Return a tokenised table as a family takes it. Vectors and a graph are made only if it asks."""
    inputs = (
        Inputs(text=named.text, context=named.context, features=named.features)
        if (named := table.columns)
        else Inputs()
    )
    return TrainingData(
        space=table.space,
        tokeniser=tokeniser,
        train=_labelled(table, TRAIN, tokeniser.settings),
        validation=_labelled(table, VALIDATION, tokeniser.settings),
        unlabelled=table.unlabelled().docs(),
        vectors=vectors,
        graph=graph,
        compute=compute,
        about=table.about,
        unlabelled_texts=_own_words(table.unlabelled(), tokeniser.settings),
        inputs=inputs,
        context=Context(table.contexts() if inputs.context else None, table.features()),
    )
