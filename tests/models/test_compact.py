"""compact: fewer pieces, a quantised table in its own file, and labels that lie within another."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import modsift
from helpers import fit, small_encoder, toy, toy_data, trained, unigram_encoder
from modsift import ModsiftError
from modsift.encoders.embeddings import Embeddings
from modsift.encoders.networks import WithHead, open_encoder
from modsift.encoders.pruning import prune
from modsift.models.nn.batches import Loader, Rounds
from modsift.text.vocabulary import Sequences


@settings(max_examples=5, deadline=None)
@given(st.integers(0, 100), st.sampled_from([32, 48]))
def test_a_table_keeps_most_of_its_variance_in_a_byte_for_three_values(seed, width):
    random = np.random.default_rng(seed)
    table = random.normal(size=(400, width)) * random.uniform(0.2, 3, (400, 1)) + random.normal(size=width)
    embeddings = Embeddings.of(table.astype(np.float32))
    assert embeddings.codes.shape == (400, -(-width // 3))
    assert np.mean((embeddings.table() - table) ** 2) < 0.07 * table.var(axis=0).mean()


def test_pruning_keeps_each_piece_with_its_own_vector():
    encoder, pieces = open_encoder(unigram_encoder(), 64)
    before = encoder.get_input_embeddings()(torch.tensor(pieces.first_parts(["game Lisbon"]))).detach()
    pruned, embeddings = prune(encoder, pieces, 100, ["LATIN"])
    after = embeddings(np.array(pruned.first_parts(["GAME lisbon"])))
    assert torch.cosine_similarity(before, torch.from_numpy(after), dim=2)[0, 2].item() > 0.95
    assert np.abs(after - before.numpy()).mean() < 0.2 * before.std()
    assert [piece for piece in pruned.commonest(100) if piece != piece.lower() or "ভ" in piece] == []
    assert pruned.unread_share(["ভালো", "the game"]).tolist() == [1, 0]


def test_pruning_drops_the_rarest_words_and_no_letter():
    encoder, pieces = open_encoder(unigram_encoder(), 64)
    kept = prune(encoder, pieces, 40, ["LATIN"])[0].commonest(100)
    assert len(kept) == 40
    assert {"▁the", "z"} <= set(kept)
    assert "▁subscribe" not in kept


def test_an_encoder_with_another_tokeniser_is_refused():
    with pytest.raises(ModsiftError, match="tokeniser of XLM-R"):
        fit("compact", encoder=small_encoder())


def test_the_table_is_in_a_file_of_its_own(tmp_path):
    model, texts = trained("compact"), toy("binary", 20, 5)[0]
    model.save(tmp_path)
    np.testing.assert_array_equal(modsift.load(tmp_path).predict_proba(texts), model.predict_proba(texts))
    assert model.manifest.training["quantisation"]["mean_score_change"] < 0.02
    (tmp_path / "embeddings.npz").unlink()
    with pytest.raises(ModsiftError, match=r"embeddings\.npz is missing"):
        modsift.load(tmp_path)


def test_an_inner_label_has_the_product_of_two_chances():
    network = WithHead(open_encoder(small_encoder(), 64)[0], 3, {2: 0})
    mean, maximum = 10 * torch.randn(2, 50, 48, generator=torch.Generator().manual_seed(0))
    own = network.head(torch.cat([mean, maximum], dim=1)).sigmoid()
    expected = torch.stack([own[:, 0], own[:, 1], own[:, 0] * own[:, 2]], dim=1)
    torch.testing.assert_close(network.logits(mean, maximum).sigmoid(), expected)


@pytest.mark.parametrize(("task", "inner"), [("multilabel", "other"), ("multiclass", "spam")])
def test_within_names_labels_that_a_text_may_have_together(task, inner):
    with pytest.raises(ModsiftError, match="within takes labels"):
        fit("compact", toy_data(task), within={inner: "rude"})


def test_the_rounds_of_an_epoch_hold_each_row_once(monkeypatch):
    monkeypatch.setattr("modsift.models.nn.batches.ROUND_STEPS", 5)
    rows = replace(toy_data().train, targets=np.eye(600, dtype=bool))
    rounds = Rounds(Loader(Sequences(np.zeros((600, 1), np.int64), np.ones(600, np.int64)), rows, 30), seed=0)
    seen = []
    for number in range(2 * rounds.per_epoch):
        rounds.set_epoch(number)
        seen += [row for _, targets in rounds for row in targets.argmax(dim=1).tolist()]
    assert rounds.per_epoch == 4
    assert sorted(seen[:600]) == sorted(seen[600:]) == list(range(600))
    assert seen[:600] != seen[600:]
