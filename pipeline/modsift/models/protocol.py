"""What a model family is given, what it provides, and the files in which it keeps what it learned."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, Self, TypedDict

import numpy as np
from numpy.typing import NDArray

from modsift.core.arrays import Floats, Mask, Scores, Targets
from modsift.core.errors import ModsiftError
from modsift.core.files import StrPath, read_json, write_json
from modsift.data.numbers import Mark
from modsift.data.space import LabelSpace
from modsift.models.context.model import Context, Inputs
from modsift.models.settings import Compute
from modsift.text.lexicon import Lexicon
from modsift.text.tokeniser import Tokeniser
from modsift.text.vocabulary import Docs, Vocabulary

if TYPE_CHECKING:
    from pytorch_lightning.loggers import Logger

    from modsift.features.graph import TextGraph
    from modsift.features.vectors import Vectors

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Labelled:
    docs: Docs
    targets: Targets
    missing: Targets | None = None
    """The cells of a multi-label task that nobody has judged. They are false in `targets`."""
    reviewed: NDArray[np.bool_] | None = None
    """The rows that were chosen for review, and so are no sample of the traffic."""
    texts: Sequence[str] = ()
    """Without their markup."""
    written: Sequence[str] = ()
    """The texts as they would be served, with their markup and quotes."""
    positions: Sequence[int] = ()
    """Each row's place in `TrainingData.context`."""
    keys: Sequence[str] = ()
    """The hash that a text shares with its near-copies."""
    groups: Sequence[str] = ()
    """What must not be on both sides of a split: a row's group, or else its key."""
    borrowed: NDArray[np.bool_] | None = None
    """The rows of another community."""
    weights: Floats | None = None
    """How much of real traffic each row stands for, on a scale that all of a dataset's splits share."""
    chances: NDArray[np.float32] | None = None
    """Soft targets, with NaN where there is none."""

    @property
    def known(self) -> Targets:
        return np.ones_like(self.targets) if self.missing is None else ~self.missing

    def _weights(self) -> Floats:
        return np.ones(len(self.targets)) if self.weights is None else self.weights

    @property
    def sampling(self) -> Floats:
        """The sampling weights, scaled to a mean of 1."""
        weights = self._weights()
        return weights / weights.mean() if len(weights) else weights

    def with_gaps(self) -> NDArray[np.float32]:
        """Return the targets as numbers, with NaN where they are missing. A review overrules a chance."""
        hard = np.where(self.known, self.targets, np.nan).astype(np.float32)
        if self.chances is None:
            return hard
        overruled = self.known & ((self.chances >= 0.5) != self.targets)
        return np.where(np.isnan(self.chances) | overruled, hard, self.chances)

    def take(self, rows: NDArray[np.intp]) -> Self:
        def taken(values: Any) -> Any:
            if isinstance(values, np.ndarray):
                return values[rows]
            return [values[row] for row in rows] if values is not None and len(values) else values

        return type(self)(**{name: taken(values) for name, values in vars(self).items()})

    def marked(self, name: Literal["reviewed", "borrowed"]) -> NDArray[np.bool_]:
        return np.zeros(len(self.targets), dtype=bool) if getattr(self, name) is None else getattr(self, name)

    def join(self, other: Self) -> Self:
        both = (self, other)
        return type(self)(
            docs=[*self.docs, *other.docs],
            targets=np.vstack([each.targets for each in both]),
            missing=~np.vstack([each.known for each in both]),
            reviewed=np.concatenate([each.marked("reviewed") for each in both]),
            texts=[*self.texts, *other.texts],
            written=[*self.written, *other.written],
            positions=[*self.positions, *other.positions],
            keys=[*self.keys, *other.keys],
            groups=[*self.groups, *other.groups],
            borrowed=np.concatenate([each.marked("borrowed") for each in both]),
            weights=np.concatenate([each._weights() for each in both]),
        )


@dataclass(frozen=True)
class Stream:
    """The labelled training rows that a large dataset's sample leaves out."""

    rows: int
    parts: int
    read: Callable[[int], Iterator[Labelled]]
    """From a seed to the parts, each with texts and targets but no tokens."""
    digest: Callable[[], bytes]


@dataclass(frozen=True)
class TrainingData:
    """All that a model may learn from.

    It holds nothing of the gate and test splits, unless the family cross-validates and gets them in `train`.
    """

    space: LabelSpace
    tokeniser: Tokeniser
    train: Labelled
    validation: Labelled
    unlabelled: Docs
    vectors: Callable[[], "Vectors"]
    graph: Callable[[], "TextGraph"]
    """Its texts are the training rows, then the unlabelled ones."""
    compute: Compute = field(default_factory=Compute)
    checkpoint: Path | None = None
    """Where an interrupted run continues from. The caller keys it by all of the run's inputs."""
    about: dict[str, str] = field(default_factory=dict)
    """What the model card says of the source."""
    unlabelled_texts: Sequence[str] = ()
    others: Mapping[str, "Member"] = field(default_factory=dict)
    """An ensemble's or a cascade's members, or a student's teachers, by name."""
    inputs: Inputs = field(default_factory=Inputs)
    context: Context = field(default_factory=Context)
    decimal_marks: Mapping[str, Mark] = field(default_factory=dict)
    prior: "Member | None" = None
    """The model from outside the dataset that the settings name."""
    stream: Stream | None = None
    """If `train` is a sample, the other training rows, for a family whose settings have `streams`."""
    harmless: int | None = None
    """The position of the class that calls for no action, if the labels have one."""
    on_check: Callable[[float], None] | None = None
    """Is given the loss at each of Lightning's validation checks, and may raise to end the training."""
    loggers: Callable[[], list["Logger"]] = list
    """Makes the loggers to which one Lightning training sends its curves."""


@dataclass(frozen=True)
class Fitted:
    classifier: "BaseClassifier"
    scores: Scores
    held_out: Labelled
    """The rows of `scores`. The classifier was not fitted on them; the calibration and thresholds will be."""
    labels_read: int
    """Every labelled row that was read, for early stopping and thresholds too."""
    details: dict[str, object] = field(default_factory=dict)
    """What bundle.json records of the training."""
    own_scores: Scores | None = None
    """The classifier's own scores of those rows, if `scores` are cross-fitted."""

    @classmethod
    def supervised(
        cls,
        classifier: "BaseClassifier",
        data: TrainingData,
        inputs: Sequence[str] | None = None,
        **details: object,
    ) -> Self:
        """The result for a model that learned from the training split and was tuned on validation.

        `inputs` are the validation rows as the classifier takes them, if that is not as tokens.
        """
        docs = data.validation.docs
        scores = classifier.predict_proba(docs if inputs is None else inputs)
        return cls(classifier, scores, data.validation, len(data.train.docs) + len(docs), details)

    def warning(self, sentence: str) -> Self:
        """Return the result with one more warning for the log, the report and the model card."""
        earlier: Any = self.details.get("warnings", [])
        return replace(self, details=self.details | {"warnings": [*earlier, sentence]})


class WordList(TypedDict):
    """A list of words that a model was given."""

    note: str
    """The sentence that goes with any result of that model."""
    entries: list[str]


class Member(Protocol):
    """A trained model, as another model reads it."""

    @property
    def classifier(self) -> "BaseClassifier": ...

    @property
    def labels(self) -> list[str]: ...

    @property
    def started_from(self) -> list[str]: ...

    @property
    def labels_read(self) -> int: ...

    @property
    def word_list(self) -> WordList | None: ...

    @property
    def lexicon(self) -> Lexicon | None: ...

    @property
    def tokeniser(self) -> Tokeniser | None: ...

    def predict_proba(self, texts: Iterable[str]) -> Scores: ...

    def token_scores(self, docs: Docs) -> Scores: ...

    def whole_scores(self, texts: Sequence[str]) -> Scores: ...

    def unread(self, texts: Sequence[str]) -> Mask: ...

    def decide(self, scores: Scores) -> Targets: ...

    def highest_harm(self, scores: Scores) -> Floats | None: ...

    def exported(self) -> Self: ...

    def save(self, folder: StrPath) -> None: ...


class BaseClassifier(ABC):
    """What a family provides for scoring and storing. The other methods are optional."""

    @abstractmethod
    def predict_proba(self, docs: Any, /) -> Scores:
        """Score tokenised texts, or raw ones if the family's settings have `reads_text`."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    @classmethod
    @abstractmethod
    def load(cls, folder: Path, settings: Any, space: LabelSpace) -> Self: ...

    def as_onnx(self) -> Self:
        """Return the classifier with its network as ONNX, if it has one in another form."""
        return self

    def predict_windows(self, texts: Sequence[str], wholes: Sequence[str]) -> Scores:
        """Score windows for a policy, which measures form on the whole post of each."""
        raise NotImplementedError

    def match(self, texts: Sequence[str], wholes: Sequence[str] | None = None) -> list[tuple[float, str]]:
        """Return each text's highest chance of breaking a policy, and its rule or sentence."""
        raise ModsiftError("Only a policy's model has sentences to match.")

    def by_rule(
        self, scores: Scores, posts: list[str], pieces: list[str], rows: list[int]
    ) -> dict[str, Scores]:
        """Share the policies' `scores` of the posts among their rules. `rows` has each piece's post."""
        raise ModsiftError("Only a policy's model has rules to score.")

    def lexicon(self) -> Lexicon | None:
        """Return the known words with which a classifier of raw text undoes respellings."""
        return None

    def unread_share(self, texts: Sequence[str]) -> Floats | None:
        """Return the share of each raw text that a pretrained encoder has no pieces for, if there is one."""
        return None

    def members(self) -> Sequence[Member]:
        """Return the models that this one is made of. The bundle stores them."""
        return ()

    def with_members(self, members: Sequence[Member]) -> Self:
        """Return the loaded classifier with the members that the bundle stored."""
        return self


def labels_read(data: TrainingData) -> int:
    """Members that read few labels may each have read others, and one that streams has read the most."""
    read = [each.labels_read for each in data.others.values()]
    return max([min(sum(read), len(data.train.docs)) + len(data.validation.docs), *read])


def word_list_of(members: Iterable[Member]) -> dict[str, object]:
    """Return what bundle.json is to record of a member's word list, if any has one."""
    lists = [each.word_list for each in members if each.word_list]
    return {"word_list": lists[-1]} if lists else {}


@dataclass(frozen=True)
class Composite(BaseClassifier):
    space: LabelSpace
    models: Sequence[Member]

    def as_onnx(self) -> Self:
        return replace(self, models=[each.exported() for each in self.models])

    def lexicon(self) -> Lexicon | None:
        return self.models[0].lexicon

    def members(self) -> Sequence[Member]:
        return self.models

    def with_members(self, members: Sequence[Member]) -> Self:
        return replace(self, models=members)


def save_vocabularies(folder: Path, vocabularies: dict[str, Vocabulary]) -> None:
    write_json(
        folder / "vocabulary.json", {name: each.tokens for name, each in vocabularies.items()}, indent=None
    )


def load_vocabularies(folder: Path) -> dict[str, Vocabulary]:
    return {name: Vocabulary(tokens) for name, tokens in read_json(folder / "vocabulary.json").items()}


def save_arrays(folder: Path, arrays: Arrays) -> None:
    np.savez(folder / "weights.npz", allow_pickle=False, **arrays)


def load_arrays(folder: Path) -> Arrays:
    with np.load(folder / "weights.npz", allow_pickle=False) as arrays:
        return dict(arrays)


def arrays_under(part: str, arrays: Arrays) -> Arrays:
    """Return the arrays that are named PART/NAME, by NAME."""
    return {name.partition("/")[2]: value for name, value in arrays.items() if name.startswith(f"{part}/")}


def save_parts(folder: Path, vocabularies: dict[str, Vocabulary], arrays: Arrays) -> None:
    save_vocabularies(folder, vocabularies)
    save_arrays(folder, arrays)


def load_parts(folder: Path) -> tuple[dict[str, Vocabulary], Arrays]:
    return load_vocabularies(folder), load_arrays(folder)
