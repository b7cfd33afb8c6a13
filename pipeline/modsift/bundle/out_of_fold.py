"""What a model would have said of the rows that it trained on, had it not seen them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from modsift.bundle.manifest import Manifest
from modsift.core.arrays import Mask, Scores, Targets
from modsift.migrations.bundles import upgrade_out_of_fold

FILE = "out_of_fold.npz"


class OutOfFold(NamedTuple):
    """A cross-validated model has trained on the gate and test rows too, so only these can measure it."""

    keys: NDArray[np.str_]
    """The hashes of the rows' texts."""
    scores: Scores
    decisions: Targets
    """Each is by thresholds that were chosen without its row."""
    aimed_decisions: Targets
    """The same, with no threshold set by hand."""
    held: Mask
    """The rows that go to people whatever their scores."""

    def find(self, keys: Sequence[str]) -> tuple[Mask, NDArray[np.intp]]:
        """Return which of these rows the model trained on, and their positions here."""
        positions = {key: position for position, key in enumerate(self.keys.tolist())}
        found = np.array([positions.get(key, -1) for key in keys], dtype=np.intp)
        return found >= 0, found[found >= 0]

    def save(self, folder: Path) -> None:
        np.savez(folder / FILE, allow_pickle=False, **self._asdict())

    @classmethod
    def load(cls, folder: Path) -> Self:
        version = Manifest.read(folder).format_version
        with np.load(folder / FILE, allow_pickle=False) as arrays:
            return cls(**upgrade_out_of_fold(dict(arrays), version))
