"""From a validated table to what a model family trains on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress

from tqdm import tqdm

from modsift.core.arrays import batches
from modsift.data.sampling import Unsampled
from modsift.data.space import LabelSpace
from modsift.data.split import GATE, TEST, TRAIN, VALIDATION
from modsift.data.table import Table
from modsift.features.graph import TextGraph
from modsift.features.vectors import Vectors
from modsift.models.context.model import Context, Inputs
from modsift.models.protocol import Labelled, Stream, TrainingData
from modsift.models.settings import Compute
from modsift.text.markup.reading import read_markup
from modsift.text.settings import TextSettings
from modsift.text.tokeniser import Tokeniser


def _own_words(rows: Table, settings: TextSettings) -> Sequence[str]:
    """Return what a model learns from: each author's own words, or all of a comment that is only a quote."""
    if not settings.markup:
        return rows.frame["text"].array
    return read_markup(rows.texts()).authored()


def _tokenised(
    rows: Table, training: Iterable[bool], settings: TextSettings, language: str
) -> tuple[Table, Tokeniser]:
    texts, fitting = list(_own_words(rows, settings)), training | rows.frame["labels"].isna()
    tokeniser = Tokeniser.fit(settings, language, list(compress(texts, fitting)))
    parts = tqdm(list(batches(texts)), desc="preprocess", unit=" batches", leave=False, disable=None)
    tokens = [doc for part in parts for doc in tokeniser.docs(texts[part])]
    return replace(rows, frame=rows.frame.assign(tokens=tokens)), tokeniser


def tokenise(table: Table, settings: TextSettings, language: str) -> tuple[Table, Tokeniser]:
    """Return the rows that training may read, with their tokens, and the tokeniser that made them.

    The gate and test rows stop here, so nothing later can be fitted on them.
    """
    rows = table.tuning_rows()
    if rows.frame["borrowed"].any():
        from modsift.api.borrowing import without_unhelpful  # scikit-learn takes a second to import

        rows = without_unhelpful(rows)
    return _tokenised(rows, rows.frame["split"] == TRAIN, settings, language)


def every_label(
    table: Table, settings: TextSettings, language: str, keeps_test: bool
) -> tuple[Table, Tokeniser]:
    """As `tokenise`, but the gate and test rows become training rows, for a model that cross-validates.

    Rows that the source itself holds out stay out, and so does a test split of the latest weeks.
    """
    frame = table.frame
    free = frame["split"].isin([GATE] if keeps_test else [GATE, TEST]) & ~frame["official"]
    rows = replace(table, frame=frame.assign(split=frame["split"].mask(free, TRAIN))).tuning_rows()
    return _tokenised(rows, (frame["split"] == TRAIN)[rows.frame.index], settings, language)


def _labelled(table: Table, split: str, settings: TextSettings) -> Labelled:
    rows = table.labelled(split)
    frame = rows.frame
    return Labelled(
        docs=rows.docs(),
        targets=rows.targets(),
        missing=~rows.known(),
        reviewed=frame["reviewed"].to_numpy(),
        texts=_own_words(rows, settings),
        written=frame["text"].array,
        positions=table.frame.index.get_indexer(frame.index),
        keys=frame["key"].array,
        groups=frame["group"].fillna(frame["key"]).array,
        borrowed=frame["borrowed"].to_numpy(),
        weights=frame["weight"].to_numpy(dtype=float),
        chances=rows.chances(),
    )


def _stream(unsampled: Unsampled, space: LabelSpace, settings: TextSettings) -> Stream:
    def read(seed: int) -> Iterator[Labelled]:
        for rows in (Table(frame, space) for frame in unsampled.read(seed)):
            yield Labelled((), rows.targets(), ~rows.known(), texts=list(_own_words(rows, settings)))

    return Stream(unsampled.rows, unsampled.parts, read, unsampled.digest)


def training_data(
    table: Table,
    tokeniser: Tokeniser,
    vectors: Callable[[], Vectors],
    graph: Callable[[], TextGraph],
    compute: Compute,
    unsampled: Unsampled | None = None,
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
        decimal_marks=named.decimal_marks if named else {},
        stream=_stream(unsampled, table.space, tokeniser.settings) if unsampled else None,
    )
