"""The hashes that queues store."""

import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modsift.text.fingerprints import BANDS, Fingerprint, similarity
from modsift.text.languages import common_words

SPAM = "Earn money from your kitchen with our simple trading robot"


def sketch(text):
    return Fingerprint.of("", text).sketch


def test_stored_hashes_stay_the_same():
    """If this fails, stored precedents no longer match: add a migration that makes them anew."""
    marks = Fingerprint.of("forum", f"{SPAM}, café 厨房赚钱 http://robot.example")
    assert (marks.exact, marks.bands[0], marks.substance) == (-337870976908882240, 6601038082184765350, 10)
    assert hashlib.sha256(marks.sketch).hexdigest()[:16] == "71b864ed9452928f"


@pytest.mark.parametrize(
    "respelt",
    [
        "EARN M0N3Y from your kitchen, with our s1mple trad!ng robot!!!",
        "Earn mo\u200bney from your kítchen with our simple trаding roooobot",
        f"@member **{SPAM}** www.robot.example/win",
    ],
)
def test_a_respelling_has_the_same_sketch(respelt):
    assert sketch(respelt) == sketch(SPAM)


@pytest.mark.parametrize("kept", [2, 4, 6, 8])
def test_the_similarity_is_near_jaccards_index(kept):
    words = ["harbor", "windy", "pocket", "gravy", "zebra", "moth", "quartz", "fudge", "ivory", "ketchup"]
    texts = " ".join(words), " ".join([*words[:kept], "squash", "cube"])
    first, second = ({f" {text} "[at : at + 4] for at in range(len(text) - 1)} for text in texts)
    assert similarity(*map(sketch, texts)) == pytest.approx(
        len(first & second) / len(first | second), abs=0.1
    )


def test_the_commonest_words_of_each_language_have_no_substance():
    assert {Fingerprint.of("", " ".join(words)).substance for words in common_words().values()} == {0}


@settings(derandomize=True, deadline=None)
@given(st.text(), st.none() | st.text())
def test_any_text_has_hashes_that_fit_a_database_and_belong_to_its_community(text, parent):
    ours, theirs = (Fingerprint.of(community, text, parent) for community in ("forum", "games"))
    assert ours.exact == Fingerprint.of("forum", f" {text}\n".replace("\0", "\ufffd")).exact
    assert len(ours.bands) == (BANDS if ours.sketch else 0)
    assert all(-(2**63) <= key < 2**63 for key in (ours.exact, *ours.bands))
    assert {ours.exact, *ours.bands}.isdisjoint([theirs.exact, *theirs.bands])
