"""The finer labels of some public corpora, for policy tasks and the general model."""

from statistics import fmean

from modsift.data.catalog.parsers import Read, Rows, convabuse, edos, ethos, records, tupy, ucc


def edos_categories(read: Read) -> Rows:
    for row, (_, record) in zip(edos(read), records(read("edos_labelled_aggregated.csv")), strict=True):
        # As in "1. threats, plans to harm and incitement", or "none".
        yield row._replace(labels=record["label_category"].replace(",", "").split()[1:2])


def ethos_categories(read: Read) -> Rows:
    """Only the hateful comments were judged for these."""
    names = ("violence", "gender", "race", "national_origin", "disability", "religion", "sexual_orientation")
    found = {
        record["comment"]: ["hate", *(name for name in names if float(record[name]) >= 0.5)]
        for _, record in records(read("Ethos_Dataset_Multi_Label.csv"), ";")
    }
    return (
        row._replace(labels=found.get(row.text, []))
        for row in ethos(read)
        if row.text in found or row.labels == ["ok"]
    )


def ucc_attributes(read: Read) -> Rows:
    names = ("antagonize", "condescending", "dismissive", "generalisation_unfair", "hostile", "sarcastic")
    judged = (record for name in ("val.csv", "test.csv") for _, record in records(read(name)))
    for row, record in zip(ucc(read), judged, strict=True):
        yield row._replace(labels=[name for name in names if record[name] == "1"])


def tupy_categories(read: Read) -> Rows:
    for row, (_, record) in zip(tupy(read), records(read("tupy_dummy_vote.csv")), strict=True):
        yield row._replace(
            labels=[name for name in ("aggressive", "hate", "misogyny") if float(record[name])]
        )


def convabuse_kinds(read: Read) -> Rows:
    names = ("type.ableism", "type.homophobic", "type.racist", "type.sexist", "type.transphobic")
    votes: dict[str, list[bool]] = {}
    for _, record in records(read("ConvAbuseEMNLPfull.csv")):
        votes.setdefault(record["user"], []).append(any(record[name] == "1" for name in names))
    for row in convabuse(read):
        yield row._replace(labels=[*(row.labels or []), *["identity"] * (fmean(votes[row.text]) >= 0.5)])
