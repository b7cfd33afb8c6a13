"""The checks with which a run would stop, made before a dataset is added."""

from collections.abc import Collection, Sequence
from itertools import compress

from modsift.core.arrays import Mask, thinned
from modsift.core.errors import ModsiftError
from modsift.data.mixing import Names
from modsift.data.settings import IngestSettings, ValidateSettings
from modsift.data.space import FLAGGED, OK, LabelSpace
from modsift.data.split import TRAIN, VALIDATION
from modsift.data.store import RowStore
from modsift.data.validation.facts import NEEDED, Facts, explain, stops
from modsift.features.settings import EmbedSettings
from modsift.models.context.model import Terms
from modsift.text.settings import TextSettings
from modsift.text.tokeniser import Tokeniser
from modsift.text.vocabulary import Docs, Vocabulary

_ROWS, _FEATURE_ROWS = 2000, 50_000
"""The most texts, and the most cells of a feature, that are read as a model would read them."""


def _waived(ingest: IngestSettings, space: LabelSpace, lenders: Sequence[LabelSpace]) -> Collection[str]:
    """Return the stops that the rows of other sources will lift."""
    if not (ingest.mix or lenders):
        return []
    labels = {label for each in ingest.mix.items() for label in Names.for_corpus(*each).of.values()}
    adds_a_label = not labels <= set(space.labels)
    if FLAGGED in labels:
        labels.add(OK)
    for lender in lenders:
        labels.update(space.labels if space.task == "binary" else lender.labels)
    splits = NEEDED if adds_a_label else [TRAIN]
    return ["set_aside", *(f"label:{label}" for label in labels), *(f"split:{split}" for split in splits)]


def _with_too_few(ingest: IngestSettings) -> str:
    if not ingest.columns:
        return (
            "Decide more comments, some of each kind, or add an export. Or leave all this to: modsift start"
        )
    if ingest.test_weeks:
        return "Lower --test-weeks to leave more rows for training and validation."
    return "With too few labels, serve the built-in model, or make one from a rule: modsift policy add"


def _tokens(texts: list[str], language: str) -> Docs:
    return Tokeniser.fit(TextSettings(), language, texts).docs(texts)


def _without_words(rows: RowStore, training: Mask, language: str) -> list[str]:
    if training.sum() > _ROWS:
        return []
    texts, least = [row.text for row in rows.take(training.nonzero()[0])], EmbedSettings().min_count
    docs = _tokens(texts, language)
    try:
        Vocabulary.fit(docs, least)
    except ModsiftError:
        return [f"No word is in {least} of the {len(texts):,} training texts. Add labelled rows."]
    return []


def _unreadable_inputs(rows: RowStore, facts: Facts, language: str) -> list[str]:
    """Return why the context and the features cannot be learnt from, or read in every labelled row."""
    columns = facts.columns
    if not columns or not (columns.context or columns.features):
        return []
    tuning = facts.in_split(TRAIN) | facts.in_split(VALIDATION)
    some = rows.take(thinned(tuning, _ROWS).nonzero()[0], ["context"])
    parents = _tokens([row.context or "" for row in some], language) if columns.context else None
    more = rows.take(thinned(tuning, _FEATURE_ROWS).nonzero()[0], ["features"])
    features = {name: [(row.features or {}).get(name, "") for row in more] for name in columns.features}
    try:
        terms = Terms.fit(parents, features, columns.decimal_marks)
        for name, notation in terms.notations.items():
            every = compress(rows.values("features"), facts.found["kept"] & facts.found["labelled"])
            cells = {(each or {}).get(name, "") for each in every}
            terms.matrices(None, {name: sorted(cell for cell in cells if notation.read(cell) is None)})
    except ModsiftError as error:
        return [str(error)]
    if not terms.names:
        return ["No word of the context, and no value of a feature, is in two rows. Leave those columns out."]
    return [f"{each} Leave out that --feature." for each in terms.unused(columns.features)]


def obstacles(
    rows: RowStore,
    space: LabelSpace,
    ingest: IngestSettings,
    settings: ValidateSettings,
    language: str,
    lenders: Sequence[LabelSpace],
) -> list[str]:
    """Return each reason why a run could not train on a dataset's own rows, with its fix."""
    facts, waived = Facts(rows, space, ingest.columns), _waived(ingest, space, lenders)
    if found := [stop for stop in stops(facts, settings) if stop not in waived]:
        reasons = [explain(stop, facts, settings) for stop in found]
        return reasons if found == ["set_aside"] else [*reasons, _with_too_few(ingest)]
    words = [] if waived else _without_words(rows, facts.in_split(TRAIN), language)
    return words + _unreadable_inputs(rows, facts, language)
