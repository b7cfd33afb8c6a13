"""How each public corpus's files become rows, and the finer labels that some have."""

import csv
import gzip
import io
import json
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from statistics import fmean
from zipfile import ZipFile

from modsift.data.rows import Row
from modsift.data.space import FLAGGED, OK
from modsift.data.split import TEST, TRAIN, VALIDATION

Read = Callable[[str], bytes]
"""From the name of one of the corpus's files to its content."""
Rows = Iterator[Row]
DAVIDSON_CLASSES = ["hate", "offensive", "neither"]
TOLD_BR_CATEGORIES = ["homophobia", "obscene", "insult", "racism", "misogyny", "xenophobia"]
JIGSAW_RULES = {"No Advertising": "advertising", "No legal advice": "legal_advice"}


def records(content: bytes, separator: str = ",") -> Iterator[tuple[int, dict[str, str]]]:
    reader = csv.DictReader(io.StringIO(content.decode(), newline=""), delimiter=separator)
    return ((reader.line_num, record) for record in reader)


def _lines(content: bytes) -> Iterator[tuple[int, str]]:
    """Texts hold Unicode's other line breaks, so only a line feed ends a line."""
    lines = enumerate(content.decode().split("\n"), start=1)
    return ((number, line.removesuffix("\r")) for number, line in lines if line.strip())


def _flag(flagged: bool) -> list[str]:
    return [FLAGGED if flagged else OK]


def davidson_classes(read: Read) -> Rows:
    for line, record in records(read("labeled_data.csv")):
        yield Row(line, record["tweet"], [DAVIDSON_CLASSES[int(record["class"])]], id=record[""])


def davidson(read: Read) -> Rows:
    return (row._replace(labels=_flag(row.labels != ["neither"])) for row in davidson_classes(read))


def told_br(read: Read) -> Rows:
    archive = ZipFile(io.BytesIO(read("1annotator.zip")))
    for split in (TRAIN, VALIDATION, TEST):
        for line, record in records(archive.read(f"1annotator/ptbr_{split}_1annotator.csv")):
            yield Row(line, record["text"], _flag(record["toxic"] == "1"), id=f"{split}:{line}", split=split)


def told_br_categories(read: Read) -> Rows:
    """The votes come with no split, so each text takes its place in the binary corpus."""
    splits = defaultdict(list)
    for row in told_br(read):
        splits[row.text].append(row.split)
    for line, record in records(read("ToLD-BR.csv")):
        labels = [name for name in TOLD_BR_CATEGORIES if float(record[name]) >= 1]
        yield Row(line, record["text"], labels, id=str(line), split=splits[record["text"]].pop(0))


def olid(read: Read) -> Rows:
    for name, split in (("train", TRAIN), ("val", VALIDATION), ("test", TEST)):
        texts, labels = (_lines(read(f"{name}_{part}.txt")) for part in ("text", "labels"))
        for (line, text), (_, label) in zip(texts, labels, strict=True):
            yield Row(line, text, _flag(label == "1"), id=f"{split}:{line}", split=split)


def hatecheck(read: Read) -> Rows:
    for line, record in records(read("test_suite_cases.csv")):
        yield Row(
            line,
            record["test_case"],
            _flag(record["label_gold"] == "hateful"),
            id=record["case_id"],
            split=TEST,
        )


def hatecheck_parts(read: Read, rows: list[Row]) -> dict[str, list[str]]:
    cases = {record["case_id"]: record for _, record in records(read("test_suite_cases.csv"))}
    columns = {"functionality": "functionality", "target group": "target_ident"}
    return {name: [cases[str(row.id)][column] for row in rows] for name, column in columns.items()}


def edos(read: Read) -> Rows:
    for line, record in records(read("edos_labelled_aggregated.csv")):
        yield Row(
            line,
            record["text"],
            _flag(record["label_sexist"] == "sexist"),
            id=record["rewire_id"],
            split=_split(record["split"]),
        )


def ethos(read: Read) -> Rows:
    for line, record in records(read("Ethos_Dataset_Binary.csv"), ";"):
        yield Row(line, record["comment"], _flag(float(record["isHate"]) >= 0.5), id=str(line))


def convabuse(read: Read) -> Rows:
    """Each annotation is a row. Its rating is 1 for not abusive, 0 for unclear, or down to -3."""
    turns = defaultdict(list)
    for line, record in records(read("ConvAbuseEMNLPfull.csv")):
        turn = tuple(record[name] for name in ("conv_id", "prev_agent", "prev_user", "agent", "user"))
        turns[turn].append((line, any(record[f"is_abuse.-{level}"] == "1" for level in (1, 2, 3))))
    for (conversation, *_, text), votes in turns.items():
        lines, abusive = zip(*votes, strict=True)
        yield Row(lines[0], text, _flag(fmean(abusive) >= 0.5), id=str(lines[0]), group=conversation)


def ucc(read: Read) -> Rows:
    """The corpus's training file is not pinned, so its validation file is the training split."""
    for name, split in (("val.csv", TRAIN), ("test.csv", TEST)):
        for line, record in records(read(name)):
            yield Row(
                line,
                record["comment"],
                _flag(record["healthy"] == "0"),
                id=record["_unit_id"],
                split=split,
                file=name,
            )


def tupy(read: Read) -> Rows:
    for line, record in records(read("tupy_dummy_vote.csv")):
        yield Row(
            line,
            record["text"],
            _flag(any(float(record[name]) for name in ("aggressive", "hate"))),
            id=str(line),
        )


def sms_spam(read: Read) -> Rows:
    for line, content in _lines(read("sms.tsv")):
        label, text = content.split("\t", 1)
        yield Row(line, text, _flag(label == "spam"), id=str(line))


def youtube_spam(read: Read) -> Rows:
    for number, video in enumerate(("Psy", "KatyPerry", "LMFAO", "Eminem", "Shakira"), start=1):
        name = f"Youtube0{number}-{video}.csv"
        for line, record in records(read(name)):
            yield Row(
                line, record["CONTENT"], _flag(record["CLASS"] == "1"), id=record["COMMENT_ID"], file=name
            )


def covid_constraint(read: Read) -> Rows:
    files = {
        TRAIN: "Constraint_Train.csv",
        VALIDATION: "Constraint_Val.csv",
        TEST: "english_test_with_labels.csv",
    }
    for split, name in files.items():
        for line, record in records(read(name)):
            yield Row(
                line,
                record["tweet"],
                _flag(record["label"] == "fake"),
                id=f"{split}:{line}",
                split=split,
                file=name,
            )


def clickbait(read: Read) -> Rows:
    for name, label in (("clickbait_data.gz", FLAGGED), ("non_clickbait_data.gz", OK)):
        for line, text in _lines(gzip.decompress(read(name))):
            yield Row(line, text, [label], id=f"{label}:{line}", file=name)


def jigsaw_rules(read: Read) -> Rows:
    """Each row was judged against one rule, so its other label is missing."""
    for line, record in records(read("train.csv")):
        rule = JIGSAW_RULES[record["rule"].partition(":")[0]]
        others = [each for each in JIGSAW_RULES.values() if each != rule]
        yield Row(
            line,
            record["body"],
            [rule] * (record["rule_violation"] == "1"),
            id=record["row_id"],
            missing=others,
        )


def _split(name: str) -> str:
    return VALIDATION if name == "dev" else name


def dynahate(read: Read) -> Rows:
    """The files are samples that overlap. The split is the authors' own, and cuts across them."""
    seen = set[str]()
    for name in ("test_2000.csv", "dev_500.csv", *(f"train_20000_rs{seed}.csv" for seed in (5, 8, 10))):
        for line, record in records(read(name).replace(b"\r\n", b"\n").replace(b"\r", b" ")):
            text = record["text"]
            if text not in seen:
                seen.add(text)
                yield Row(line, text, _flag(record["label"] == "1"), split=_split(record["split"]), file=name)


def hatemoji_build(read: Read) -> Rows:
    for split in (TRAIN, VALIDATION, TEST):
        name = f"{split}.csv"
        for line, record in records(read(name)):
            labels = _flag(record["label_gold"] == "1")
            yield Row(line, record["text"], labels, id=record["entry_id"], split=split, file=name)


def toxic_spans_rated(read: Read) -> Rows:
    """All were sampled from toxic comments, but most of the later raters found some of them not toxic."""
    doubts = defaultdict(list)
    for _, record in records(read("annotations.csv")):
        doubts[record["comment_id"]].append(record["not toxic"] == "True")
    for line, record in records(read("comments.csv")):
        doubted = fmean(doubts[record["comment_id"]] or [1]) > 0.5
        yield Row(line, record["comment_text"], ["doubted" if doubted else FLAGGED], id=record["comment_id"])


def toxic_spans(read: Read) -> Rows:
    return (row for row in toxic_spans_rated(read) if row.labels == [FLAGGED])


def _plainly_written(text: str) -> str:
    return re.sub(
        r" (?=[.,!?:;)]|n't)|(?<=\() | (') ?(?=(?:s|t|d|m|re|ve|ll)\b)", r"\1", text.lower()
    ).strip()


def paradetox(read: Read) -> Rows:
    """Only the toxic side is in lower case and tokenised, which gives it away, so both are made alike."""
    for line, record in records(read("paradetox.tsv"), "\t"):
        for column, text in record.items():
            if text and text.strip():
                labels = _flag(column == "toxic")
                yield Row(line, _plainly_written(text), labels, id=f"{line}:{column}", group=str(line))


def wiki_identity(read: Read) -> Rows:
    for line, record in records(read("toxicity_nonfuzzed_testset.csv")):
        yield Row(line, record["comment"], _flag(record["toxic"] == "True"), id=str(line))


def identity_templates(read: Read) -> Rows:
    """One template has 72,000 of the phrases, so only every 90th of those is kept."""
    for line, record in records(read("en_sentence_templates.csv")):
        if record["template"] != "name_adj" or zlib.crc32(record["phrase"].encode()) % 90 == 0:
            yield Row(line, record["phrase"], _flag(record["toxicity"] == "toxic"), id=str(line))


def goemotions_moods(read: Read) -> Rows:
    """It has no label for toxicity. A comment of anger, annoyance, disapproval or disgust is cross."""
    for line, content in _lines(read("train.tsv")):
        text, emotions, id = content.split("\t")
        calm = {"2", "3", "10", "11"}.isdisjoint(emotions.split(","))
        yield Row(line, text, [OK if calm else "cross"], id=id)


def goemotions(read: Read) -> Rows:
    return (row for row in goemotions_moods(read) if row.labels == [OK])


def gahd(read: Read) -> Rows:
    for line, record in records(read("gahd.csv")):
        labels = _flag(record["label"] == "1")
        yield Row(line, record["text"], labels, id=record["gahd_id"], split=_split(record["split"]))


def cold(read: Read) -> Rows:
    for split in (TRAIN, TEST):
        name = f"{split}.csv"
        for line, record in records(read(name)):
            yield Row(line, record["TEXT"], _flag(record["label"] == "1"), split=split, file=name)


def mlma(language: str) -> Callable[[Read], Rows]:
    """A tweet that some raters found normal, and others not, is left out."""

    def parse(read: Read) -> Rows:
        archive = ZipFile(io.BytesIO(read("hate_speech_mlma.zip")))
        for line, record in records(archive.read(f"hate_speech_mlma/{language}_dataset.csv")):
            said = record["sentiment"].split("_")
            if said == ["normal"] or "normal" not in said:
                yield Row(line, record["tweet"], _flag(said != ["normal"]), id=record["HITId"])

    return parse


def spanish_gold(read: Read) -> Rows:
    """A tweet on which the two coders differ is left out."""
    for name in ("goldstd_protests.csv", "goldstd_Convention.csv"):
        for line, record in records(read(name)):
            if record["coder_1"] == record["coder_2"]:
                yield Row(line, record["text"], _flag(record["coder_1"] == "1"), file=name)


def korean_hate(read: Read) -> Rows:
    for name, split in (("train.tsv", TRAIN), ("dev.tsv", TEST)):
        for line, record in records(read(name), "\t"):
            yield Row(line, record["comments"], _flag(record["hate"] != "none"), split=split, file=name)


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


def binary(parse: Callable[[Read], Rows]) -> Callable[[Read], Rows]:
    """Return a parser that flags every row to which `parse` gives another label than ok."""
    return lambda read: (row._replace(labels=_flag(row.labels != [OK])) for row in parse(read))


def hatexplain(read: Read) -> Rows:
    """The files are not the official split."""
    kinds = {"hatespeech": "hate", "offensive": "offensive", "normal": OK}
    for name in ("train.csv", "valid.csv", "test.csv"):
        for line, content in list(_lines(read(name)))[1:]:
            label, text = content.split("\t", 1)
            text = text.replace("<user>", "@user").replace("<number>", "20")
            yield Row(line, text, [kinds[label]], file=name)


def gab_hate(read: Read) -> Rows:
    kinds = {"hd": "hate", "cv": "violence", "vo": "vulgar"}
    for name in ("dev.jsonl", "test.jsonl"):
        for line, content in _lines(read(name)):
            record = json.loads(content)
            labels = [kind for column, kind in kinds.items() if record[column]]
            yield Row(line, record["Text"], labels or [OK], id=str(record["text_id"]), file=name)


def fox_news(read: Read) -> Rows:
    for line, content in _lines(read("fox-news-comments.json")):
        record = json.loads(content)
        yield Row(line, record["text"], _flag(record["label"] == 1), id=str(line))


def github_incivility(read: Read) -> Rows:
    kinds = {"None": OK, "Insulting": "insult", "Mocking": "mocking", "Vulgarity": "vulgar"}
    for line, record in records(read("annotated_comment_level.csv")):
        said = record["tbdf"]
        kind = "insult" if said.startswith("Identity") else kinds.get(said, "cross")
        yield Row(line, record["comment_body"], [kind], id=record["id"], group=record["issue_id"])


def offenseval_tr(read: Read) -> Rows:
    for line, content in _lines(read("offenseval-tr-training-v1.tsv")):
        id, text, label = content.split("\t")
        yield Row(line, text, _flag(label == "OFF"), id=id, split=TRAIN)
    labels = dict(content.split(",") for _, content in _lines(read("offenseval-tr-labela-v1.tsv")))
    for line, content in _lines(read("offenseval-tr-testset-v1.tsv")):
        id, text = content.split("\t")
        yield Row(line, text, _flag(labels[id] == "OFF"), id=id, split=TEST)


def ro_offense(read: Read) -> Rows:
    for split in (TRAIN, TEST):
        name = f"{split}.csv"
        for line, record in records(read(name)):
            kind = OK if record["label"] == "OTHER" else record["label"].lower()
            yield Row(line, record["text"], [kind], id=record["id"], split=split, file=name)


def news_ro_offense(read: Read) -> Rows:
    for line, record in records(read("comments.csv")):
        kind = {"0": OK, "1": "insult"}.get(record["LABEL"], "hate")
        yield Row(line, record["comment_text"], [kind], id=str(line), group=record["content_id"])


def roman_urdu(read: Read) -> Rows:
    kinds = ["insult", OK, "hate", "hate", "vulgar"]
    for split in (TRAIN, TEST):
        name = f"task_2_{split}.tsv"
        for line, content in _lines(read(name)):
            text, _, label = content.rpartition("\t")
            yield Row(line, text, [kinds[int(label)]], split=split, file=name)


def korean_curse(read: Read) -> Rows:
    for line, content in _lines(read("dataset.txt")):
        text, _, label = content.rpartition("|")
        yield Row(line, text, _flag(label == "1"), id=str(line))


def mpold(read: Read) -> Rows:
    from openpyxl import load_workbook  # the catalog is listed without it

    content = read("Arabic_offensive_comment_detection_annotation_4000_selected.xlsx")
    sheet = load_workbook(io.BytesIO(content)).worksheets[0]
    for line, (_, _, text, label, *_, kind) in enumerate(sheet.iter_rows(2, values_only=True), start=2):
        offence = {"HS": "hate", "V": "vulgar"}.get(str(kind), FLAGGED)
        yield Row(line, str(text), [offence if label == "Offensive" else OK], id=str(line))


def toxifrench(read: Read) -> Rows:
    for line, record in records(read("ToxiFrenchBalanced.csv")):
        yield Row(line, record["content"], _flag(record["label"] == "1"), id=record["msg_id"])
