"""The recipe of the general corpus, and the changes that it makes to texts."""

import os
import re
from dataclasses import replace
from itertools import islice
from pathlib import Path
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modsift.data.catalog import augmentation, general
from modsift.data.catalog.corpora import CORPORA
from modsift.data.catalog.phrases import Language
from modsift.data.rows import Row
from modsift.data.space import LabelSpace
from modsift.data.split import SplitShares, assign_splits, text_key
from modsift.data.table import Table
from modsift.models.protocol import Labelled
from modsift.workspace.params import load_params

needs_corpora = pytest.mark.skipif(
    not Path(os.environ.get("MODSIFT_MIRROR", "-")).is_dir(), reason="needs the corpora"
)
WHOLE = ("davidson", "dynahate", "gahd", "hatecheck")


@pytest.fixture(scope="module")
def made():
    """The rows of a shortened recipe, and the texts that its teacher was shown."""
    shown = []

    def teacher(texts):
        shown.extend(texts)
        return [dict.fromkeys(general.LABELS, 0.99 if "idiot" in text else 0.001) for text in texts]

    def shortened(part):
        return part._replace(parse=lambda read: islice(part.parse(read), 500))

    recipe = CORPORA["general"].taught
    parts = [part if part.corpus in WHOLE else shortened(part) for part in recipe.parts]
    return list(replace(recipe, parts=parts).rows(teacher)), shown


def test_the_recipe_is_open_and_leaves_out_what_measures_it(workspace, cli):
    printed = cli("dataset", "add", "general")
    licences = next(line for line in printed.splitlines() if line.startswith("Licence"))
    assert "gahd: CC BY 4.0" in licences
    assert "ldnoobw: CC BY 4.0" in licences
    assert not [term for term in ("-SA", "-NC", "GPL", "source's terms", "paradetox") if term in licences]
    assert [run.family for run in load_params().runs.values()] == ["compact", "static"]
    assert {part.corpus for part in general.OTHER_PARTS}.isdisjoint(CORPORA["general"].parts)
    assert "es" not in {*CORPORA["general"].language.split(","), *Language.read_all(lambda _: b"")}


@needs_corpora
def test_no_held_out_text_trains(made):
    held_out = {
        row.key
        for name in WHOLE
        for row in assign_splits(CORPORA[name].rows(), SplitShares())
        if row.split != "train"
    }
    assert held_out.isdisjoint(text_key(row.text) for row in made[0] if row.split == "train")
    assert {row.split for row in made[0] if row.file == general.WRITTEN} == {"train"}


@needs_corpora
def test_people_and_the_teacher_both_count(made):
    rows, shown = made
    assert not [text for text in shown if " muslims " in text.lower()]
    whole = [row for row in rows if row.file == "toxic-spans" and row.split != "train"]
    insult = next(row for row in whole if "you idiot" in row.text.lower() or "idiots" in row.text)
    assert "insult" in insult.labels
    missed = next(row for row in whole if "toxicity" in row.labels and "idiot" not in row.text)
    assert 0.5 < missed.chances["toxicity"] < 0.7 < insult.chances["toxicity"]
    german = next(row for row in rows if row.file == "gahd" and not row.labels)
    assert german.missing == ["insult", "threat", "severe_toxicity", "profanity"]
    assert "profanity" in next(row for row in rows if row.file == "tupy" and " porra " in row.text).labels


@needs_corpora
@pytest.mark.parametrize(
    ("name", "rows", "flagged"),
    [
        ("hatexplain", 18_705, 10_891),
        ("fox-news", 1528, 435),
        ("github-incivility", 5969, 1370),
        ("offenseval-tr", 35_284, 6847),
        ("ro-offense", 12_445, 7898),
        ("news-ro-offense", 4053, 1365),
        ("roman-urdu", 9212, 4291),
        ("korean-curse", 5825, 2044),
        ("mpold", 4000, 675),
        ("toxifrench", 1388, 694),
    ],
)
def test_a_corpus_has_its_published_counts(name, rows, flagged):
    labels = [row.labels for row in CORPORA[name].rows()]
    assert (len(labels), labels.count(["flagged"])) == (rows, flagged)


def test_chances_reach_training_unless_a_review_overrules_them(tmp_path):
    rows = [
        Row(1, "soft", ["a"], chances={"a": 0.75, "b": 0.25}),
        Row(2, "guessed", [], missing=["b"], chances={"b": 0.125}),
        Row(3, "reviewed", [], missing=["b"], chances={"a": 0.75}),
        Row(4, "plain", ["b"]),
    ]
    Table.from_rows(rows, LabelSpace(task="multilabel", labels=["a", "b"]), {}).save(tmp_path)
    table = Table.load(tmp_path)
    found = Labelled((), table.targets(), ~table.known(), chances=table.chances()).with_gaps()
    np.testing.assert_array_equal(found, [[0.75, 0.25], [0, 0.125], [0, np.nan], [0, 1]])


def test_a_counterfactual_changes_only_the_group_or_the_emphasis():
    changed = augmentation.about_another_group("Women cook well, and women know it.")
    assert re.fullmatch(r"(.+) cook well, and \1 know it\.", changed)
    assert augmentation.about_another_group("Women and men cook.") is None
    assert augmentation.without_groups("My deaf aunt teaches Refugees.") == "My local aunt teaches people."
    assert re.fullmatch(r"My \w+ neighbour sings\.", augmentation.about_a_group("My neighbour sings."))
    assert augmentation.with_swearing("The bus is late.") is None


def test_the_teacher_sees_only_the_insults_that_are_meant():
    assert (
        augmentation.as_meant("I'm so stupid, and you aren't dumb.") == "I'm so tired, and you aren't tired."
    )
    assert augmentation.as_meant("I think you are stupid.") == "I think you are stupid."


@given(st.integers(0, 1000))
def test_a_respelling_keeps_links_and_mentions(seed):
    changed = augmentation.respelled(
        "@someone what a clown https://a.example/clown", "clown".__eq__, Random(seed)
    )
    assert changed.startswith("@someone ")
    assert changed.endswith(" https://a.example/clown")


def test_a_remark_is_an_insult_only_if_it_calls_someone_a_rude_name():
    language = replace(Language.read_all(lambda _: b"")["en"], insults=["a clown", "dull"], others=["a star"])
    found = {(text, kind) for text, kind in language.sentences(["Nice hat!"]) if text.startswith("Nice hat,")}
    assert {(text.rstrip("."), kind) for text, kind in found} == {
        ("Nice hat, clown", "insult"),
        ("Nice hat, star", "plain"),
    }


def test_every_language_has_an_insult_both_meant_and_excused():
    for language in Language.read_all(lambda _: b"").values():
        kinds = {kind for _, kind in language.sentences()}
        assert kinds == {"plain", "excused", "insult", "rude", "threat"}
        assert all("{}" in each for each in language.calls + language.excused)
        assert set(language.insults).isdisjoint(language.others)
