"""A training epoch of the default LSTM, against the same network with every text padded to 100 tokens."""

import time
from collections.abc import Iterator
from statistics import median

from torch.nn import functional

from modsift.features.sequences import Sequences
from modsift.models.lstm.network import Network
from modsift.models.lstm.settings import Settings
from modsift.models.nn.loader import Loader
from modsift.models.nn.training import Batch, train_network
from modsift.models.nn.word_training import new_network
from modsift.models.protocol import TrainingData
from modsift.workspace.params import load_params
from modsift.workspace.stages.train import stored_data
from workspace import CORPORA, run, workspace

PADDED_LENGTH = 100
REPEATS, EPOCHS = 3, 2


class PaddedLoader(Loader):
    def __iter__(self) -> Iterator[Batch]:
        for (ids, lengths), targets in super().__iter__():
            padded = functional.pad(ids, (0, 0, 0, 0, 0, PADDED_LENGTH - len(ids)))
            yield (padded, lengths.clamp(max=PADDED_LENGTH)), targets


def epoch(loader: type[Loader], data: TrainingData) -> float:
    """Return the seconds of one epoch under Lightning, with weight averaging and one validation pass."""
    settings = Settings(epochs=EPOCHS)
    network, vocabulary = new_network(Network, settings, data)
    train, validation = (
        loader(Sequences.of_words(rows.docs, vocabulary, settings.stem), rows, settings.batch_size, shuffle)
        for rows, shuffle in ((data.train, True), (data.validation, False))
    )
    start = time.perf_counter()
    train_network(network, train, validation, settings, data, average_over=len(train))
    return (time.perf_counter() - start) / EPOCHS


def main() -> None:
    with workspace():
        run("dvc repro embed")
        print("| Corpus | Bucketed | Padded | Ratio |\n|---|--:|--:|--:|")
        for corpus in CORPORA:
            data = stored_data(load_params(), corpus)
            pairs = [(epoch(Loader, data), epoch(PaddedLoader, data)) for _ in range(REPEATS)]
            ours, padded = map(median, zip(*pairs, strict=True))
            print(f"| {corpus} | {ours:.1f} s | {padded:.1f} s | {padded / ours:.1f}× |")


if __name__ == "__main__":
    main()
