"""gcn: TextGCN (Yao et al. 2019), made to score texts that are not in its graph."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from scipy.sparse import csr_array, diags_array

from modsift.core.arrays import Scores
from modsift.core.files import ONNX
from modsift.core.settings import Dropout
from modsift.data.space import LabelSpace
from modsift.features.graph import inverse_root, with_weights
from modsift.models.protocol import Arrays, BaseClassifier, load_parts, save_parts
from modsift.models.scores import from_logits
from modsift.models.settings import Needs, NeuralSettings, SearchSpace
from modsift.text.vocabulary import Docs, Vocabulary, idf, with_stems

if TYPE_CHECKING:
    from modsift.core.onnx import OnnxNetwork

Vector = NDArray[np.floating]
HALF_WEIGHT_TEXTS = 100
"""With `edge_weight: frequency`, a token that occurs in this many texts has half the full weight."""
_PADDED_TEXTS = 128
_ONNX_GRAPH = """
<ir_version: 8, opset_import: ["" : 17]>
gcn (int64[texts, tokens] ids, float[texts, tokens] counts) => (float[texts, labels] logits)
<float one = {1}, int64[1] over_tokens = {1}>
{
    present = Sign(counts)
    positive_counts = Max(counts, one)
    log_counts = Log(positive_counts)
    strengths = Add(present, log_counts)
    weights = Gather(token_weights, ids)
    edges = Mul(strengths, weights)

    edge_sum = ReduceSum(edges, over_tokens)
    diluting = Mul(edge_sum, dilution)
    degree = Add(diluting, one)
    root = Sqrt(degree)
    normalised = Div(edges, root)

    first_sent = Gather(first_messages, ids)
    first = Einsum <equation = "tw,twh->th"> (normalised, first_sent)
    first_shifted = Add(first, first_bias)
    hidden = Relu(first_shifted)

    second_sent = Gather(second_messages, ids)
    second = Einsum <equation = "tw,twl->tl"> (normalised, second_sent)
    own_message = MatMul(hidden, second_weights)
    own = Div(own_message, degree)
    logits = Sum(second, own, second_bias)
}
"""
"""`Classifier.logits`, from each text's different tokens and their counts. Padding has a count of 0."""


class Settings(NeuralSettings):
    needs: ClassVar[Needs] = "graph"

    hidden: PositiveInt = 32
    edge_weight: Literal["frequency", "tfidf"] = "frequency"
    """TextGCN's is TF-IDF, which favours the rare words, and so lets the network memorise texts."""
    normalisation: Literal["sum", "symmetric"] = "sum"
    """TextGCN's is symmetric, in which polite words dilute an insult. Otherwise a text adds up its words."""
    pmi_weight: NonNegativeFloat = 1
    """Scales the edges between words. 0 leaves them out."""
    dropout: Dropout = 0.5
    word_dropout: Dropout = 0.5
    epochs: PositiveInt = 300
    patience: NonNegativeInt = 25
    learning_rate: PositiveFloat = 0.02

    search_space: ClassVar[SearchSpace] = {
        "learning_rate": (0.005, 0.01, 0.02, 0.05),
        "hidden": (16, 32, 64, 128),
        "dropout": (0.2, 0.5, 0.7),
        "word_dropout": (0.1, 0.3, 0.5, 0.7),
    }


def token_weights(counts: csr_array, settings: Settings) -> Vector:
    if settings.edge_weight == "tfidf":  # as TextGCN was published
        return idf(counts)
    texts = np.bincount(counts.indices, minlength=counts.shape[1])
    return (texts / (texts + HALF_WEIGHT_TEXTS)).astype(np.float32)


def text_edges(counts: csr_array, weights: Vector) -> csr_array:
    """Return each token's weight, raised by the logarithm of its count in the text."""
    return with_weights(counts, (1 + np.log(counts.data)) * weights[counts.indices])


def incoming(
    edges: csr_array, sender_degree: Vector, divisor: Vector, settings: Settings
) -> tuple[csr_array, Vector]:
    """Return the normalised receivers-by-senders edges, and the weight of each receiver's self-loop.

    `sender_degree` and each receiver's `divisor` come from the training graph, so a new text changes
    nothing for another. Symmetric normalisation uses the first, and a sum the second.
    """
    if settings.normalisation == "sum":
        scale = (1 / divisor).repeat(np.diff(edges.indptr))
        return with_weights(edges, edges.data * scale), np.ones_like(divisor)
    # TextGCN's D^-1/2 (W + I) D^-1/2.
    degree = edges.sum(axis=1) + 1
    return diags_array(inverse_root(degree)) @ edges @ diags_array(
        inverse_root(sender_degree + 1)
    ), 1 / degree


def _to_onnx(arrays: Arrays, settings: Settings) -> "OnnxNetwork":
    import onnx  # scoring needs neither, unless the model is exported

    from modsift.core.onnx import OnnxNetwork

    symmetric = settings.normalisation == "symmetric"
    # The part of the normalisation that is the same for every text goes into what the words send.
    scale = inverse_root(arrays["word_degree"] + 1)[:, None] if symmetric else 1 / arrays["text_degree"]
    tables = {name: arrays[name] for name in ("token_weights", "first_bias", "second_weights", "second_bias")}
    tables["first_messages"] = scale * arrays["first_weights"]
    tables["second_messages"] = scale * arrays["second_messages"]
    tables["dilution"] = np.array(symmetric)
    model = onnx.parser.parse_model(_ONNX_GRAPH)
    for name, table in tables.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(table.astype(np.float32), name))
    return OnnxNetwork(model.SerializeToString())


def _padded(counts: csr_array) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    lengths = np.diff(counts.indptr)
    real = np.arange(max(lengths.max(), 1)) < lengths[:, None]
    ids, values = np.zeros(real.shape, dtype=np.int64), np.zeros(real.shape, dtype=np.float32)
    ids[real], values[real] = counts.indices, counts.data
    return ids, values


@dataclass(frozen=True)
class Classifier(BaseClassifier):
    settings: Settings
    space: LabelSpace
    vocabulary: Vocabulary
    arrays: Arrays
    network: "OnnxNetwork | None" = None
    """The network of an exported model, which then holds the weights."""

    def predict_proba(self, docs: Docs) -> Scores:
        counts = self.vocabulary.counts(with_stems(doc, int(self.arrays["stem"])) for doc in docs)
        if not self.network:
            return from_logits(self.logits(counts), self.space)
        parts = (counts[start : start + _PADDED_TEXTS] for start in range(0, len(docs), _PADDED_TEXTS))
        return from_logits(np.vstack([self.network(*_padded(part)) for part in parts]), self.space)

    def logits(self, counts: csr_array) -> Scores:
        """Run both convolutions for these texts alone, from the messages that the words send."""
        stored = self.arrays
        weighted = text_edges(counts, stored["token_weights"])
        divisor = np.full(counts.shape[0], stored["text_degree"])
        edges, loops = incoming(weighted, stored["word_degree"], divisor, self.settings)
        hidden = np.maximum(edges @ stored["first_weights"] + stored["first_bias"], 0)
        own = loops[:, None] * (hidden @ stored["second_weights"])
        return edges @ stored["second_messages"] + own + stored["second_bias"]

    def as_onnx(self) -> Self:
        network = self.network or _to_onnx(self.arrays, self.settings)
        return replace(self, arrays={"stem": self.arrays["stem"]}, network=network)

    def save(self, folder: Path) -> None:
        save_parts(folder, {"words": self.vocabulary}, self.arrays)
        if self.network:
            self.network.save(folder)

    @classmethod
    def load(cls, folder: Path, settings: Settings, space: LabelSpace) -> Self:
        vocabularies, arrays = load_parts(folder)
        if not (folder / ONNX).is_file():
            return cls(settings, space, vocabularies["words"], arrays)
        from modsift.core.onnx import OnnxNetwork

        return cls(settings, space, vocabularies["words"], arrays, OnnxNetwork.load(folder))
