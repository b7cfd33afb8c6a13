"""From the text of a rule to a bundle, with no meta-training."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import modsift
from helpers import ROOT, RULES, read_csv, rule_posts, tiny_encoder, write_rows
from modsift.core.files import read_json
from modsift.encoders import conversion
from modsift.encoders.networks import SentenceVectors
from modsift.features.settings import EncoderSettings
from modsift.models.policy.adapting import Adaptation, LoadedStart, adapt
from modsift.models.policy.examples import read_table
from modsift.models.policy.features import Embedder, stack, surface
from modsift.models.policy.learner import new_learner
from modsift.models.policy.sentences import policy_sentences
from modsift.models.policy.settings import LearnerSettings, Policy
from modsift.serve.live import Names
from modsift.serve.settings import ServeSettings
from modsift.workspace.params import load_params
from modsift.workspace.promotion import submit
from services import serving
from test_imports import TRAINING_STACK, without

pytestmark = pytest.mark.usefixtures("workspace")

HEADER = ["text", "label"]
TEXTS = ["idiot fool clown today", "a coupon discount", "a new photo today"]


@pytest.fixture
def policy(cli, encoder):
    def make(rule, examples=(), text=None, encoder=encoder):
        Path(f"{rule}.txt").write_text(text or RULES[rule][0])
        options = ["--examples", write_rows(f"{rule}.csv", [HEADER, *examples])] if examples else []
        cli("policy", "add", rule, "--policy", f"{rule}.txt", "--encoder", encoder, *options)
        return cli("stage", "adapt", rule), modsift.load(f"models/policies/{rule}")

    return make


def accuracy(model, rule):
    texts, labels = zip(*rule_posts(rule, 200, 9), strict=True)
    return np.mean(np.array(model.predict(texts)) == labels)


def test_the_text_alone_gives_a_model_that_says_what_it_does_not_know(policy):
    (printed, insults), (_, offers) = policy("insults"), policy("offers")
    assert (insults.labels, insults.actions(TEXTS)) == (["ok", "flagged"], ["review", "allow", "allow"])
    assert offers.predict(TEXTS) == ["ok", "flagged", "ok"]
    for said in (printed, insults.card):
        assert "no meta-training" in said
        assert "nothing is known of its accuracy" in said
    assert "TOXICITY" not in Names.of(offers, ServeSettings()).attributes


def test_examples_teach_what_the_text_leaves_out_and_are_not_stored(policy):
    examples = [[f"{text} zebra", label] for text, label in rule_posts("pets", 24, 0)]
    printed, model = policy("pets", examples, text="No animals.")
    assert accuracy(model, "pets") > 0.85
    judged = model.manifest.training["policies"]["pets"]["cross_validation"]["flagged"]
    assert f"Of 12 flagged examples, each held out in turn, it got {judged['right']} right." in printed
    assert judged["interval"][0] <= 0.758  # Wilson's bound for 12 of 12
    assert not [path for path in Path("models").rglob("*.*") if b"zebra" in path.read_bytes()]


def test_the_built_in_encoder_needs_no_download_and_scores_without_torch(policy, monkeypatch):
    monkeypatch.delattr(SentenceVectors, "__init__")
    _, model = policy("offers", rule_posts("offers", 16, 0), encoder="builtin")
    assert accuracy(model, "offers") > 0.8
    assert "vectors from builtin" in model.card
    assert sum(each.stat().st_size for each in Path("models/policies/offers").iterdir()) < 50e6
    halves = model.classifier.embedder(TEXTS).reshape(len(TEXTS), 2, -1)
    np.testing.assert_allclose(np.linalg.norm(halves, axis=2), 1, atol=1e-5)
    code = f"import modsift; print(modsift.load('models/policies/offers').predict({TEXTS}))"
    assert without(TRAINING_STACK, code).stdout == f"{model.predict(TEXTS)}\n"


@pytest.mark.parametrize(
    ("name", "level", "message"),
    [
        ("builtin", "word", "no vector for a word"),
        (str(ROOT / "tests/stored/format-4/linear"), "sentence", "family linear, which cannot be"),
    ],
)
def test_a_bundle_that_cannot_give_the_vectors_is_refused(name, level, message):
    with pytest.raises(modsift.ModsiftError, match=message):
        Embedder.named(EncoderSettings(name=name, level=level))


def test_examples_with_random_labels_are_not_reported_as_learned(policy):
    examples = [
        [text, ["ok", "flagged"][n // 2 % 2]] for n, (text, _) in enumerate(rule_posts("pets", 40, 0))
    ]
    judged = policy("pets", examples)[1].manifest.training["policies"]["pets"]["cross_validation"]
    assert sum(each["right"] for each in judged.values()) < 28


@pytest.mark.parametrize(
    ("rows", "message"),
    [(slice(1, 9, 2), "stood in"), (slice(0, 9, 2), "not measured"), (slice(1, 2), "stood in")],
)
def test_examples_of_one_class(policy, rows, message):
    printed, model = policy("insults", rule_posts("insults", 10, 0)[rows])
    assert message in printed
    assert model.predict([TEXTS[0], "Thanks for the recipe"]) == ["flagged", "ok"]


def test_a_verdict_names_its_sentence_of_a_long_document(policy, cli):
    filler = [f"Section {n}: we may change this service as set out in part {n}." for n in range(400)]
    text = "\n".join(
        [
            *filler[:200],
            "- Never say idiot,\n  fool or clown",
            *filler[200:],
            "7.2 No coupon or discount.",
        ]
    )
    _, model = policy("terms", text=text)
    long = "A new photo today. " * 1400 + TEXTS[0]
    cli(
        "predict",
        "models/policies/terms",
        write_rows("in.csv", [["text"], *zip([*TEXTS[:2], long])]),
        "-o",
        "out.csv",
    )
    insult, offer = (
        ("flagged", "Never say idiot, fool or clown"),
        ("flagged", "No coupon or discount."),
    )
    assert [(row["prediction"], row["policy_sentence"]) for row in read_csv("out.csv")] == [
        insult,
        offer,
        insult,
    ]
    assert model.match([]) == []


def test_the_bundle_needs_nothing_else_and_takes_hard_text(policy, encoder, tmp_path):
    own = shutil.copytree(encoder, tmp_path / "own")
    texts = [
        "the idiot today",
        "the 1d10t today",
        "the i.d.i.o.t today",
        "",
        " \n",
        "😀",
        "\ud83d",
        "a" * 3000,
    ]
    before = policy("insults", encoder=own)[1].predict_proba(texts)
    shutil.rmtree(own)
    model = modsift.load(Path("models/policies/insults").rename(tmp_path / "moved"))
    np.testing.assert_allclose(np.vstack([model.predict_proba([text]) for text in texts]), before, atol=1e-5)
    np.testing.assert_allclose(before[1:3], before[[0, 0]], atol=1e-5)
    assert len(model.match(texts)) == len(texts)


@pytest.mark.parametrize("release", ["format-3", "format-4"])
def test_a_stored_bundle_with_every_learner_scores_as_it_did(release, cli):
    folder = ROOT / "tests/stored" / release / "policies"
    stored = read_json(folder / "expected.json")
    cli("export", folder / "combined", "-o", "copy")
    assert not Path("copy/encoder.zip").exists()
    for model in (modsift.load(folder / "combined"), modsift.load("copy")):
        np.testing.assert_allclose(model.predict_proba(stored["texts"]), stored["scores"], atol=1e-4)
        assert model.match(stored["texts"]) == stored["sentences"]


def test_the_stored_params_name_the_stored_policies():
    folder = ROOT / "tests/stored/format-3/policies"
    labels = read_json(folder / "combined/bundle.json")["space"]["labels"]
    assert list(load_params(folder / "params.yaml").policies) == labels


def test_the_base_install_scores_and_combines_policies_and_says_how_to_convert_an_old_one(policy):
    model, _ = policy("insults")[1], policy("offers", rule_posts("offers", 16, 0))
    code = f"""
import modsift, modsift.cli
modsift.cli.app(["policy", "combine", "-o", "both"], standalone_mode=False)
both = modsift.load("both")
print(both.predict({TEXTS}), both.match({TEXTS})[0], both.rule_scores({TEXTS})["insults"].round(4))
modsift.load("{ROOT}/tests/stored/format-3/policies/combined")
"""
    result = without(TRAINING_STACK, code)
    assert result.stdout.splitlines()[-1] == (
        f"['insults', 'offers', ''] {model.match(TEXTS)[0]} {model.predict_proba(TEXTS)[:, 1].round(4)}"
    )
    assert re.search(r"ModsiftError: .*modsift\[policy\].*modsift export", result.stderr)


@pytest.mark.parametrize(("level", "network"), [("sentence", "ridge"), ("word", "attention")])
def test_onnx_agrees_with_torch_whatever_else_is_in_the_batch(encoder, level, network, monkeypatch):
    start = LoadedStart.untrained(EncoderSettings(name=str(encoder), level=level))
    chosen = LearnerSettings(network=network)
    start = start._replace(
        manifest=start.manifest.model_copy(update={"learner": chosen}),
        learner=new_learner(chosen, start.learner.background),
    )
    in_torch, as_head = [], Adaptation.as_head
    monkeypatch.setattr(Adaptation, "as_head", lambda *given: in_torch.append(given[0]) or as_head(*given))
    examples = {text: label == "flagged" for text, label in rule_posts("pets", 16, 0)}
    rules = "1. No cat or dog\n2. No coupon"
    classifier = adapt("p", rules, examples, start, Policy(policy="")).classifier

    texts = [*TEXTS, "a new old dog", "a " * 90 + "dog", "a " * 200 + "cat", "A new photo today. " * 40, "😀"]
    source = SentenceVectors(str(encoder), level)
    posts = stack([source.of_text(text)[:64] for text in start.embedder.lexicon.restore(texts)])
    with torch.no_grad():
        outputs = in_torch[0].outputs(*map(torch.from_numpy, (posts, surface(texts, in_torch[0].idf))))
    (chances,) = classifier.rule_chances(texts)
    np.testing.assert_allclose(chances, outputs[:, :2].sigmoid(), atol=1e-5)
    start.embedder._remembered.clear()
    alone = np.vstack([classifier.rule_chances([text])[0] for text in texts])
    np.testing.assert_allclose(alone, chances, atol=1e-6)


def test_an_encoder_that_onnx_cannot_hold_is_refused_and_an_old_policy_on_it_still_scores(
    cli, monkeypatch, tmp_path
):
    monkeypatch.setattr(conversion, "MAX_BYTES", 1)
    Path("p.txt").write_text("No spam.")
    cli("policy", "add", "p", "--policy", "p.txt", "--encoder", tiny_encoder(tmp_path / "large", width=8))
    assert "large is over the 2 GB" in cli("stage", "adapt", "p", fails=True)
    assert not Path("models/policies/p").exists()

    old = ROOT / "tests/stored/format-4/more/policy-torch"
    assert modsift.load(old).predict_proba(TEXTS).shape == (3, 2)
    assert "encoder.zip is over the 2 GB" in cli("export", old, "-o", "copy", fails=True)
    assert not Path("copy").exists()


def test_near_copies_do_not_vouch_for_each_other(encoder):
    posts = [text for text, _ in rule_posts("pets", 40, 0)[::2]]
    examples = {f"{text}{end}": n % 2 == 1 for n, text in enumerate(posts) for end in ("", ".", "!")}
    start = LoadedStart.untrained(EncoderSettings(name=str(encoder)))
    judged = adapt("p", "No noise.", examples, start, Policy(policy="")).records["p"]["cross_validation"]
    assert sum(each["examples"] for each in judged.values()) == 60
    assert sum(each["right"] for each in judged.values()) < 45


def test_policies_share_one_encoder_and_its_passes(policy, cli, monkeypatch, tmp_path):
    models = [policy("insults")[1], policy("offers", rule_posts("offers", 16, 0))[1]]
    cli("policy", "combine", "-o", "both")
    passes, encode = [], Embedder.encode
    monkeypatch.setattr(Embedder, "encode", lambda self, texts: passes.extend(texts) or encode(self, texts))
    texts = [f"{text} again" for text in TEXTS]
    apart, both = np.column_stack([each.predict_proba(texts)[:, 1] for each in models]), modsift.load("both")
    np.testing.assert_allclose(both.predict_proba(texts), apart, atol=1e-6)
    assert both.predict(texts) == ["insults", "offers", ""]
    assert both.match(texts)[:2] == [
        "Never say idiot, fool or clown.",
        "No discount or coupon offers.",
    ]
    assert sorted(passes) == sorted(texts)
    assert len({each.classifier.embedder.encoder.network._session for each in (*models, both)}) == 1

    policy("pets", encoder=tiny_encoder(tmp_path / "other", seed=1))
    assert "different encoders" in cli("policy", "combine", "-o", "three", fails=True)
    assert "two or more" in cli("policy", "combine", "pets", "pets", "-o", "three", fails=True)


def test_the_registry_and_the_server_take_it(policy, cli, workspace):
    policy("insults")
    assert submit(load_params(), "insults", None).action == "promoted"
    Path("insults.txt").write_text(RULES["offers"][0])
    cli("stage", "adapt", "insults")
    assert [submit(load_params(), "insults", None).describe("p")[:9] for _ in range(2)] == ["p@2 held:"] * 2
    assert "insults@1 (live)  policy\n" in cli("registry", "list")
    with serving("insults@live", workspace) as server:
        rude, offer = server.post("/v1/score", {"texts": TEXTS[:2], "explain": True}).json()["results"]
    assert (rude["prediction"], offer["prediction"]) == ("flagged", "ok")
    assert rude["policy_sentence"] == "Never say idiot, fool or clown."


@pytest.mark.parametrize(
    "content",
    [
        "text,label\nbad,flagged\nfine,ok\n",
        "\ufeffMy examples\r\n\r\nText ;LABEL\r\nbad;Yes\r\n;\r\nfine;FALSE\r\nunsure;\r\n",
        "label\ttext\n1.0\tbad\n0\tfine\n1\tbad\n",
    ],
)
def test_examples_as_people_save_them(content):
    Path("e.csv").write_text(content, encoding="utf-8")
    assert read_table(Policy(policy="p", examples="e.csv")).breaks == {"bad": True, "fine": False}


def test_a_positive_value_is_read_in_any_spelling_with_a_full_stop(cli):
    Path("p.txt").write_text("No spam.")
    write_rows("e.csv", [HEADER, ["a", "yes"], ["b", "no"], ["c", "Yes."]])
    options = ["--policy", "p.txt", "--examples", "e.csv", "--positive", "yes"]
    assert "flagged 2, ok 1" in cli("policy", "add", "p", *options)


def test_values_that_are_not_named_positive_are_ok(cli):
    Path("p.txt").write_text("No spam.")
    write_rows("e.csv", [["post", "verdict"], ["a", "Spam"], ["b", "ham"], ["c", "spam."]])
    options = ["--examples", "e.csv", "--text", "post", "--label", "verdict", "--positive", "spam"]
    assert "flagged 2, ok 1\nRead as ok: ham" in cli("policy", "add", "p", "--policy", "p.txt", *options)


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        (
            "# Rules\n\n1. No spam\n2) Be kind. Or leave.\n---\n* no links",
            ["Rules", "No spam", "Be kind.", "Or leave.", "no links"],
        ),
        (
            "Hi.\nYou may not:\n- sell\n- beg\nIt is free.\n# Prohibited\n* ads\n# Perks\n* cake",
            ["You may not:", "sell", "beg", "Prohibited", "ads"],
        ),
        ("Eins. Zwei. Drei. Vier. Fünf. Acht. Neun.", "Eins. Zwei. Drei. Vier. Fünf. Acht. Neun.".split()),  # noqa: SIM905
        ("No spam\nNo links", ["No spam", "No links"]),
        ("Do not\npost links.", ["Do not post links."]),
        (f"{'You may not post ' * 4}the\nService's name.", [f"{'You may not post ' * 4}the Service's name."]),
    ],
)
def test_the_sentences_of_a_policy(text, sentences):
    assert policy_sentences(text) == sentences


@pytest.mark.parametrize(
    ("rule", "examples", "options", "message"),
    [
        (b" \n1.\n", "", [], "0 sentences"),
        ("No spam".encode("utf-16"), "", [], "UTF-8"),
        (b"%PDF-1.7", "", [], "not plain text"),
        (b"a " * 300_000, "", [], "over the limit"),
        (b"No.", "post,label\na,1\n", [], "'post', 'label'"),
        (b"No.", "text,label\na,1\nb,maybe\n", [], "line 3: the label 'maybe'"),
        (b"No.", "text,label\na,1\na,0\n", [], "the other label"),
        (b"No.", "text,label\na,\n", [], "no row with"),
        (b"No.", "text,label\n" + "a,1\n" * 2001, [], "dataset add"),
        (b"No.", "text,label\na,spam\n", ["--positive", "spma"], "has the label spma"),
        (b"No.", "", ["--start", "english"], "no start 'english'"),
        (b"No.", "", ["--encoder", "./gone"], "no folder"),
    ],
    ids=range(12),
)
def test_a_failed_add_says_why_and_changes_nothing(cli, rule, examples, options, message):
    before = Path("params.yaml").read_text()
    Path("p.txt").write_bytes(rule)
    Path("e.csv").write_text(examples)
    options = [*options, *["--examples", "e.csv"] * bool(examples)]
    assert message in cli("policy", "add", "p", "--policy", "p.txt", *options, fails=True)
    assert Path("params.yaml").read_text() == before


def test_other_slips(cli, policy):
    policy("pets")
    assert "exists already" in cli("policy", "add", "pets", "--policy", "pets.txt", fails=True)
    assert "a dataset and a policy" in cli(
        "dataset", "add", "pets", "comments.csv", "--text", "text", "--label", "label", fails=True
    )
    assert "modsift policy add" in cli("dataset", "add", "davidson", "--models", "policy", fails=True)
    cli("policy", "add", "bad", "--policy", "pets.txt", "--encoder", "flows")
    assert "Cannot load the encoder flows" in cli("stage", "adapt", "bad", fails=True)
    cli("policy", "remove", "bad")
    assert cli("policy", "list").startswith("policy pets  (pets.txt)")
