"""Every stored bundle scores the hard texts as its record says."""

import re
from functools import cache

import numpy as np
import pytest
from recording import CONTEXT, KINDS, STORED, TESTS, TEXTS, bundles, results

import modsift

RELEASES = {name: folder.name for folder in sorted(STORED.glob("format-*")) for name in bundles(folder.name)}
each_bundle = pytest.mark.parametrize("name", RELEASES)

WITH_SURROGATES = [
    row for row, text in enumerate(TEXTS) if re.search("[\ud800-\udfff]", text + CONTEXT["context"][row])
]
PORTUGUESE = {
    "Você é um palhaço inútil.",
    "VOCÊ É UM PALHAÇO",
    "voce e um palhaco",
    "A foto de hoje está muito boa",
    "vc eh mto burro pq n sabe",
    "você é muito buro e sru comentário é lxo",
    "**você** É m u i t o Burro e, seu comentário é LIXO",
}
QUOTES = {
    "stored/format-4/fast": '<aside class="onebox" data-onebox-src="https://example.org">idiot</aside>',
    "stored/format-4/more/fast-large": "&gt; idiot clown\n\nreally?",
}


@cache
def recorded(name):
    with np.load(STORED / RELEASES[name] / "recorded.npz") as arrays:
        record = {key.partition(":")[2]: arrays[key] for key in arrays if key.startswith(f"{name}:")}
    # A lone surrogate is read as U+FFFD, so those rows score as that release scored them with that character.
    with np.load(STORED / RELEASES[name] / "replaced-surrogates.npz") as arrays:
        for key, values in record.items():
            record[key] = values.astype(np.promote_types(values.dtype, arrays[f"{name}:{key}"].dtype))
            record[key][WITH_SURROGATES] = arrays[f"{name}:{key}"]
    if name == "stored/format-4/cascade":
        # The one score that is not release 0.2.0's. A cascade hands what its first model cannot read to its
        # second, and since format 5 that includes a language that the first does not know.
        record["scores"][TEXTS.index("A foto de hoje está muito boa")] = [0.9894925, 0.0105075]
    return record


def differences(found, expected, texts=TEXTS):
    """Return each text whose row differs, with the recorded row and today's."""
    assert found.shape == expected.shape
    if expected.dtype.kind == "f":
        same = np.isclose(found, expected, rtol=0, atol=1e-5).all(axis=1)
    else:
        same = found == expected
    return [(texts[row], expected[row].tolist(), found[row].tolist()) for row in np.flatnonzero(~same)]


def is_newer_reason(name, text, before, now):
    """Format 5 changed three reasons for review, also for older bundles."""
    if RELEASES[name] == "format-5":
        return False
    if (before, now) == ("", "unreadable"):  # a language that the model does not know, in its own script
        return text in PORTUGUESE
    if (before, now) == ("", "parts"):  # a post whose sentences contradict its score
        return text in KINDS["long posts"]
    # The author's own words go to review. The quote had raised that to removal, which now needs a proof.
    return (text, before, now) == (QUOTES.get(name), "quote", "")


@pytest.mark.parametrize("release", sorted(set(RELEASES.values())))
def test_the_record_holds_exactly_the_stored_bundles(release):
    with np.load(STORED / release / "recorded.npz") as arrays:
        assert {key.partition(":")[0] for key in arrays} == set(bundles(release))


@cache
def loaded(name):
    return modsift.load(TESTS / name)


@each_bundle
def test_a_batch_scores_as_recorded(name):
    found = results(loaded(name), name)
    assert found.keys() == recorded(name).keys()
    changed = {key: differences(found[key], recorded(name)[key]) for key in found}
    changed["reasons"] = [each for each in changed["reasons"] if not is_newer_reason(name, *each)]
    assert changed == {key: [] for key in found}


@each_bundle
def test_one_text_at_a_time_scores_as_recorded(name):
    model, expected = loaded(name), recorded(name)
    # `fast` is quick enough for all the texts. Each other bundle takes its own share of them.
    rows = slice(None) if "fast" in name else slice(list(RELEASES).index(name) % 20, None, 20)
    texts = TEXTS[rows]
    scores = np.vstack([model.predict_proba([text]) for text in texts])
    labels = np.concatenate([model.predict([text]) for text in texts])
    assert differences(scores, expected["scores"][rows], texts) == []
    assert differences(labels, expected["labels"][rows], texts) == []


@pytest.mark.parametrize("name", [name for name in RELEASES if "/more/" in name])
def test_an_exported_copy_scores_as_recorded(name, tmp_path):
    loaded(name).exported().save(tmp_path / "copy")
    scores = modsift.load(tmp_path / "copy").predict_proba(TEXTS)
    assert differences(scores, recorded(name)["scores"]) == []
