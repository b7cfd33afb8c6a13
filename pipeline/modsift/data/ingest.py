"""From a source to a table of rows, each with its labels and its split."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from modsift.data import mixing
from modsift.data.assemble import assemble
from modsift.data.catalog import corpora
from modsift.data.decided import ORIGIN, Decided, standing, with_rules
from modsift.data.erasure.marks import Marks
from modsift.data.labels import LabelReader
from modsift.data.records import read_rows
from modsift.data.rows import Row
from modsift.data.settings import IngestSettings
from modsift.data.space import OK
from modsift.data.table import Table


def build_table(
    name: str,
    settings: IngestSettings,
    rows: Iterable[Row] | None = None,
    borrowed: Sequence[Row] = (),
    decided: Sequence[Decided] = (),
    harmless: int | None = None,
) -> tuple[Table, list[str]]:
    """Return the table, and a sentence on each thing that was done to it.

    `rows` are those of the settings' source, if the caller has it open. `borrowed` are other datasets' rows.
    """
    about, mixed = {"dataset": name}, list[Row]()
    foreign = list[str]()
    if settings.catalog:
        corpus = corpora.training_corpus(settings.catalog)
        rows, space = corpus.rows() if rows is None else rows, corpus.space
        about |= {"source": corpus.summary, "credit": corpus.credit, "licence": corpus.licence}
        about["bias"] = corpus.bias
        foreign = space.labels if corpus.parts else []  # a blend of corpora is no community
    elif settings.source:
        rows, space = read_rows(settings) if rows is None else rows, LabelReader(settings).space
        about["source"] = Path(settings.source).name
    elif settings.queue:
        space = LabelReader(settings).space
    if settings.queue:
        about["source"] = "; ".join(filter(None, [about.get("source"), ORIGIN]))
    about |= settings.model_dump(include={"credit", "licence"}, exclude_none=True)
    if settings.mix:
        own, space, names = rows or (), mixing.joint_space(settings), mixing.own_names(settings)
        rows, mixed = (names.convert(row, space) for row in own), mixing.corpus_rows(settings, space)
        foreign = foreign + [label for label in space.labels if label not in [OK, *names.of.values()]]
        theirs = corpora.terms(settings.mix) | {"source": ", ".join(settings.mix)}
        about |= {term: "; ".join(filter(None, [about.get(term), each])) for term, each in theirs.items()}
    elif settings.queue_first:
        space = with_rules(space, Marks(settings.erased).left_of(decided), bool(rows or borrowed))
    placed, notes, warnings = assemble(rows or (), space, settings, [*mixed, *borrowed], decided, harmless)
    about |= {"warnings": "\n".join(warnings)} if warnings else {}
    about |= standing(decided, foreign, settings.queue_first)
    return Table.from_rows(placed, space, about, settings.columns), notes
