"""A trained model, and the folder that holds all it needs to score."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, count, groupby, takewhile
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np

from modsift.bundle.comments import Comments, read_comments
from modsift.bundle.manifest import CARD, FORMAT_VERSION, MANIFEST, Manifest
from modsift.bundle.rule import ACTIONS, DecisionRule
from modsift.bundle.unread import MAX_UNREAD, Measure, Repertoire, unread_measure
from modsift.bundle.verdicts import OUT_OF_FOLD, OutOfFold, Verdicts
from modsift.bundle.windows import Parts, contradicted
from modsift.core.arrays import Floats, Mask, Scores, Targets, batches
from modsift.core.builtin import bundle_path
from modsift.core.errors import ModsiftError, needs_extra
from modsift.core.files import ONNX, StrPath, read_json, sha256, unzipped, write_folder, write_json, zipped
from modsift.migrations.classifiers import load_classifier
from modsift.models.calibration import Calibration, slopes
from modsift.models.context.model import FILE as CONTEXT
from modsift.models.context.model import Context, ContextModel, Inputs, shifted
from modsift.models.families import stored_settings
from modsift.models.protocol import BaseClassifier, Member, WordList
from modsift.models.settings import IMPORTED, POLICY
from modsift.text.characters import blank_rows
from modsift.text.lexicon import FILE as LEXICON
from modsift.text.lexicon import Lexicon
from modsift.text.markup.reading import Readings, read_markup
from modsift.text.tokeniser import Tokeniser
from modsift.text.vocabulary import Docs

_BATCH_CHARACTERS = 500_000
_MEMBER = "member-{}.zip"


def _bundle_files(folder: Path) -> list[str]:
    """Return the files of the bundle that is in `folder` already, if one is."""
    try:
        return [MANIFEST, *(name for name in Manifest.read(folder).files if name == Path(name).name)]
    except ModsiftError:
        return []


@dataclass(frozen=True, repr=False)
class Model:
    """A trained model, as `modsift.train` and `modsift.load` return it."""

    manifest: Manifest
    """What bundle.json holds: the family, settings, labels, calibration and thresholds."""
    tokeniser: Tokeniser | None
    """None for a family that reads raw text."""
    classifier: BaseClassifier
    card: str = ""
    """The model card, as Markdown. A bundle of format 1 has none."""
    context_model: ContextModel | None = None
    out_of_fold: OutOfFold | None = None

    def __repr__(self) -> str:
        return f"<modsift {self.manifest.family} model: {', '.join(self.labels)}>"

    def __reduce__(self) -> tuple[Callable[[bytes], Self], tuple[bytes]]:
        """Pickle the model as its bundle, since an ONNX session cannot be pickled."""
        return self._from_zip, (_as_zip(self),)

    @cached_property
    def rule(self) -> DecisionRule:
        """The rule that turns this model's scores into labels and actions."""
        manifest = self.manifest
        return DecisionRule(
            manifest.space,
            manifest.decisions,
            manifest.thresholds,
            manifest.band,
            manifest.proof,
            manifest.audited_share,
        )

    def with_rule(self, rule: DecisionRule) -> Self:
        """Return the model that has this rule in place of its own."""
        return replace(self, manifest=self.manifest.with_rule(rule))

    @property
    def aimed(self) -> Self:
        """The same model with the thresholds that its aims chose, in place of any that were set by hand."""
        thresholds, stored = self.manifest.training.get("aimed_thresholds"), self.out_of_fold
        if not thresholds:
            return self
        aimed = replace(self, manifest=self.manifest.model_copy(update={"thresholds": thresholds}))
        if stored:
            return replace(aimed, out_of_fold=stored._replace(decisions=stored.aimed_decisions))
        return aimed

    @property
    def labels(self) -> list[str]:
        """The names of the columns of `predict_proba`."""
        return list(self.manifest.space.labels)

    @property
    def labels_read(self) -> int:
        """How many labelled rows training read, those for early stopping and thresholds included."""
        return self.manifest.training["labels_read"]

    @property
    def started_from(self) -> list[str]:
        """The pretrained models that this one holds or has learned from. Their licences bind it."""
        manifest = self.manifest
        return (
            [manifest.settings["source"]]
            if manifest.family == IMPORTED
            else manifest.training.get("started_from", [])
        )

    @property
    def word_list(self) -> WordList | None:
        """The list of words that training was given, if any."""
        return self.manifest.training.get("word_list")

    @property
    def lexicon(self) -> Lexicon | None:
        """The known words with which the model undoes respellings, corrects typos and drops names."""
        return self.tokeniser.lexicon if self.tokeniser else self.classifier.lexicon()

    def tokens(self, texts: Sequence[str]) -> Docs:
        """Return each text's tokens, as the model's text path makes them."""
        tokeniser = self.tokeniser or Tokeniser(self.manifest.text, self.manifest.language, self.lexicon)
        return tokeniser.docs(self._read(texts).whole)

    def _read(self, texts: Sequence[str]) -> Readings:
        if not self.manifest.text.markup:
            return Readings(list(texts), {})
        return read_markup(texts, compiled=self.lexicon is not None)  # a lexicon has loaded Numba already

    @property
    def inputs(self) -> Inputs:
        """The names of the text, context and feature columns that the model was trained on."""
        return self.manifest.inputs

    @property
    def is_policy(self) -> bool:
        """Whether the model was made from the text of a rule."""
        return self.manifest.family == POLICY

    def judge(
        self,
        texts: Comments,
        context: Iterable[str | None] | None = None,
        features: Mapping[str, Iterable[object]] | None = None,
    ) -> Verdicts:
        """Return the scores, labels and actions of some comments. A long text is scored in windows.

        Args:
            texts: The comments' texts, or a DataFrame or dict with the columns in `inputs`.
            context: For a model that was trained with them, the texts that the comments answer.
            features: For a model that was trained with them, the values of each feature, by its name.
                A context or a feature that is not given counts as an average one.
        """
        texts, given = read_comments(texts, self.inputs, context, features)
        return self.weigh(texts, self._context_evidence(given) if texts else None)[0]

    def weigh(self, texts: Sequence[str], evidence: Floats | None) -> tuple[Verdicts, Scores]:
        """Return the verdicts, given the log-odds that each comment gains from outside its text.

        Also return the harm columns on which each may be removed.
        """
        rule, readings = self.rule, self._read(texts)
        scores, blamed, parts = self._scored(readings, evidence, bool(rule.band and rule.band.removes))
        in_quote = np.zeros(len(scores), dtype=bool)
        if blamed:
            in_quote[blamed] = True
        unreadable = self.unread(readings.authored())
        grounds, by_parts = rule.harm(scores), np.zeros(len(scores), dtype=bool)
        if parts and rule.band:
            # The texts after the first `size` are the own words of the comments that hold a quote.
            size, quoting = len(scores), list(readings.own)
            every = parts.grounds(rule, np.vstack([grounds, grounds[quoting]]))
            held = parts.held(rule, len(every))
            every[quoting], held[quoting] = every[size:], held[quoting] | held[size:]
            grounds = every[:size]
            by_parts = contradicted(rule, scores, grounds, held[:size])
        grounds[unreadable] = 0
        return Verdicts(rule, scores, in_quote, unreadable, by_parts), grounds

    def predict_proba(self, texts: Comments) -> Scores:
        """Return a texts-by-labels array of probabilities."""
        texts, given = read_comments(texts, self.inputs)
        return self._scored(self._read(texts), self._context_evidence(given) if texts else None)[0]

    def unread(self, texts: Sequence[str]) -> Mask:
        """Return which of these texts, without markup, are in a script or language that it cannot read."""
        return self._unread(texts) > MAX_UNREAD

    @cached_property
    def _unread(self) -> Measure:
        members = [each._unread for each in self.classifier.members() if isinstance(each, Model)]
        return unread_measure(self.classifier, self.lexicon, members, self.repertoire)

    @cached_property
    def repertoire(self) -> Repertoire | None:
        """The languages and scripts that it reads, if it is the built-in model or has that one's encoder."""
        return Repertoire.of(self.manifest, self.classifier, self.lexicon)

    def _context_evidence(self, given: Context) -> Floats | None:
        if not self.context_model or (given.parents is None and not given.features):
            return None
        parents = None if given.parents is None else self.tokens(given.parents)
        return self.context_model.evidence(parents, given.features or {}) * slopes(self.manifest.calibration)

    def _scored(
        self, readings: Readings, evidence: Floats | None, cuts_all: bool = False
    ) -> tuple[Scores, list[int], Parts | None]:
        """Return the scores, the comments whose harm lies in a quote, and any windows that were read."""
        whole, own = readings
        every = [*whole, *own.values()] if own else whole
        scores, parts = self._windowed(every, cuts_all)
        if evidence is not None:
            space, evidence = self.manifest.space, np.vstack([evidence, evidence[list(own)]])
            scores = shifted(scores, evidence, space)
            parts = parts and parts._replace(scores=shifted(parts.scores, evidence[parts.owners], space))
        # A model's score for no evidence may be high. It must not count against a blank comment, nor against
        # the author of one that is only a quote.
        blank = blank_rows(every)
        if blank:
            if self.manifest.allows_blank:
                scores[blank] = self.rule.cleared(scores[blank])
            scores[[row for row in blank if row >= len(whole)]] = self.rule.no_harm
            if parts:
                parts.scores[np.isin(parts.owners, blank)] = self.rule.no_harm
        if not own:
            return scores, [], parts
        rows = list(own)
        scores[rows], in_quote = self.rule.with_quote(scores[len(whole) :], scores[rows])
        return scores[: len(whole)], list(compress(rows, in_quote)), parts

    @cached_property
    def _window_rule(self) -> DecisionRule:
        return replace(self.rule, thresholds=self.manifest.windows.thresholds or self.rule.thresholds)

    def _windowed(self, texts: list[str], cuts_all: bool) -> tuple[Scores, Parts | None]:
        """Return the texts' scores, each read whole or in windows, and any windows that were read."""
        if not texts:
            return np.empty((0, len(self.labels))), None
        if len(texts) == 1:
            return self._windowed_batch(texts, cuts_all)
        scores, found = [], []
        for batch in batches(texts, _BATCH_CHARACTERS):
            some, parts = self._windowed_batch(texts[batch], cuts_all)
            scores.append(some)
            if parts:
                found.append(parts._replace(owners=parts.owners + batch.start))
        return np.concatenate(scores), Parts.joined(found) if found else None

    def _windowed_batch(self, texts: list[str], cuts_all: bool) -> tuple[Scores, Parts | None]:
        windows = self.manifest.windows
        cuts = windows.cuts(texts, cuts_all)
        if not cuts:
            return self.whole_scores(texts), None
        short, pieces = texts.copy(), [window for cut in cuts.values() for window in cut.windows]
        for row, cut in cuts.items():
            if cut.long:
                short[row] = ""
        if self.is_policy:
            wholes = [texts[row] for row, cut in cuts.items() for _ in cut.windows]
            scores = self.classifier.predict_windows([*short, *pieces], [*short, *wholes])
            of_pieces = scores[len(texts) :]
        else:
            places = {piece: place for place, piece in enumerate(dict.fromkeys(pieces), len(texts))}
            scores = self.whole_scores([*short, *places])
            of_pieces = scores[[places[piece] for piece in pieces]]
        return windows.combined(scores[: len(texts)], cuts, of_pieces, self._window_rule)

    @cached_property
    def _calibration(self) -> Calibration:
        return Calibration(self.manifest.calibration, self.manifest.space)

    def whole_scores(self, texts: Sequence[str]) -> Scores:
        """Return the probabilities of each text read as it is and in one piece, however long."""
        return self._calibration(self.raw_scores(texts))

    def token_scores(self, docs: Docs) -> Scores:
        """Return `whole_scores` of texts that the model's tokeniser has read already."""
        return self._calibration(self.classifier.predict_proba(docs))

    def raw_scores(self, texts: Sequence[str]) -> Scores:
        """Return the classifier's own scores, before calibration."""
        # One long text may have 50,000 windows, whose tokens and features must not all be held at once.
        if len(texts) < 2:
            return self._classified(texts)
        return np.concatenate([self._classified(texts[part]) for part in batches(texts)])

    def _classified(self, texts: Sequence[str]) -> Scores:
        return self.classifier.predict_proba(self.tokeniser.docs(texts) if self.tokeniser else texts)

    def predict(self, texts: Comments) -> list[str]:
        """Return each text's label. A multi-label model joins those over their thresholds with '|'."""
        return self.name(self.decide(self.predict_proba(texts)))

    def decide(self, scores: Scores) -> Targets:
        """Return which labels the scores choose, as a texts-by-labels array."""
        return self.rule.decide(scores)

    def highest_harm(self, scores: Scores) -> Floats | None:
        """Return each row's highest harm column, if the model knows which labels are harm."""
        return self.rule.harm(scores).max(axis=1) if self.rule.knows_harm else None

    def name(self, decisions: Targets) -> list[str]:
        """Return the result of `decide` in the words of `predict`."""
        return self.rule.name(decisions)

    def actions(self, texts: Comments) -> list[str]:
        """Return 'allow', 'review' or 'remove' for each text."""
        return self.judge(texts).actions()

    def act(self, scores: Scores) -> list[str]:
        """Return 'allow', 'review' or 'remove' for each row of scores."""
        return [ACTIONS[k] for k in self.rule.severity(scores)]

    def match(self, texts: Comments) -> list[str]:
        """Return each text's likeliest rule of a list, or closest sentence, whether or not it is flagged."""
        posts = self._read(read_comments(texts, self.inputs)[0]).whole
        pieces, rows = self.manifest.windows.pieces(posts)
        found = zip(rows, self.classifier.match(pieces, [posts[row] for row in rows]), strict=True)
        return [max(each)[1][1] for _, each in groupby(found, itemgetter(0))]

    def rule_scores(self, texts: Comments) -> dict[str, Scores]:
        """Return the texts' scores for each rule of a policy, by the rule's name.

        The highest of a policy's rules has its score. A policy that is no list is one rule, with the policy's
        name. In a combined model, a rule's name follows its policy's, as in "forum: No spam".
        """
        texts = read_comments(texts, self.inputs)[0]
        posts = self._read(texts).whole
        pieces, rows = self.manifest.windows.pieces(posts)
        return self.classifier.by_rule(self.predict_proba(texts), posts, pieces, rows)

    def exported(self) -> Self:
        """Return the model with its network, if it has one, as ONNX."""
        with needs_extra("train", "Exporting to ONNX"):
            return replace(self, classifier=self.classifier.as_onnx())

    def save(self, folder: StrPath) -> None:
        """Write the bundle into `folder`. It replaces an earlier bundle there, and leaves other files."""
        folder = Path(folder)
        if (folder / ONNX).exists() and ONNX not in _bundle_files(folder):
            # Some families would load this file in place of their weights.
            raise ModsiftError(f"{folder / ONNX} exists, and is no part of a model. Name another folder.")
        with write_folder(folder, _bundle_files(folder), last=MANIFEST) as draft:
            self.classifier.save(draft)
            for position, member in enumerate(self.classifier.members()):
                (draft / _MEMBER.format(position)).write_bytes(_as_zip(member))
            if self.tokeniser and self.tokeniser.lexicon:
                self.tokeniser.lexicon.save(draft)
            if self.context_model:
                self.context_model.save(draft)
            if self.out_of_fold:
                self.out_of_fold.save(draft)
            if self.card:
                (draft / CARD).write_text(self.card, encoding="utf-8")
            files = {path.name: sha256(path) for path in sorted(draft.iterdir())}
            stamp = {"format_version": FORMAT_VERSION, "files": files}
            write_json(draft / MANIFEST, self.manifest.model_dump() | stamp)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Open the bundle in the folder `path`, or with "builtin", the model that comes with the package."""
        folder = bundle_path(path)
        manifest = Manifest.read(folder)
        for name, digest in manifest.files.items():
            # The card is for people, who may add to it.
            if name != CARD and (not (folder / name).is_file() or sha256(folder / name) != digest):
                raise ModsiftError(
                    f"{folder / name} is missing or damaged. Copy the model again, or retrain it."
                )
        settings = stored_settings(manifest.family, manifest.settings, str(folder / MANIFEST))
        names = takewhile(manifest.files.__contains__, map(_MEMBER.format, count()))
        members = [cls._from_zip((folder / name).read_bytes()) for name in names]
        classifier = load_classifier(
            folder, manifest.format_version, manifest.family, settings, manifest.space
        )
        card = (folder / CARD).read_text("utf-8", "replace") if (folder / CARD).is_file() else ""
        tokeniser = None
        if not settings.reads_text:
            lexicon = Lexicon.load(folder) if LEXICON in manifest.files else None
            tokeniser = Tokeniser(manifest.text, manifest.language, lexicon)
        context = ContextModel(**read_json(folder / CONTEXT)) if CONTEXT in manifest.files else None
        out_of_fold = (
            OutOfFold.load(folder, manifest.format_version) if OUT_OF_FOLD in manifest.files else None
        )
        model = cls(manifest, tokeniser, classifier.with_members(members), card, context, out_of_fold)
        model._read([])  # It may load compiled code, which no comment should wait for.
        return model

    @classmethod
    def _from_zip(cls, archive: bytes) -> Self:
        with unzipped(archive) as folder:
            return cls.load(folder)


def _as_zip(model: Member) -> bytes:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "model")
        model.save(folder)
        return zipped(folder)
