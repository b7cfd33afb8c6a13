"""Folds for cross-validation. Everything that cross-validates gets them here."""

from collections.abc import Iterable, Iterator

import numpy as np

from modsift.core.arrays import Indices, Mask, Targets


def _codes(names: Iterable[str], rows: int) -> Indices:
    """Return a number for each row, in the order in which the names first come. No names: each is alone."""
    first: dict[str, int] = {}
    codes = [first.setdefault(name, len(first)) for name in names]
    return np.array(codes or range(rows), dtype=np.intp)


def _linked(groups: Indices, keys: Indices) -> Indices:
    """Return a number that rows share if a chain of groups and near-copies joins them."""
    from scipy.sparse import coo_array, csgraph  # scoring with an ensemble does not load SciPy

    size = len(groups)
    links = coo_array((np.ones(size), (groups, size + keys)), shape=(2 * size, 2 * size))
    components = csgraph.connected_components(links, directed=False)[1]
    return np.unique(components[groups], return_inverse=True)[1]


def _units(groups: Indices, keys: Indices, count: int) -> Indices:
    """Return a number that the rows share which must be in one fold."""
    units = _linked(groups, keys)
    if np.bincount(units).max() <= np.bincount(groups).max() + len(units) / count:
        return units
    # Stock phrases, such as "thanks", have chained more groups together than a fold holds. So each copy
    # leaves its own group for that of the first, and all other rows stay with theirs.
    first_copy = np.unique(keys, return_index=True)[1][keys]
    return np.unique(groups[first_copy], return_inverse=True)[1]


def assign_folds(
    targets: Targets, count: int, groups: Iterable[str] = (), keys: Iterable[str] = ()
) -> Indices:
    """Return each row's fold, of at most `count`, with each class spread evenly over them.

    Rows of one group, such as an author, share a fold. So do near-copies, which have one key. Otherwise they
    would vouch for each other, and a model would seem better than it is. So there may be only one fold, or
    a class that only one fold has.
    """
    if not len(targets):
        return np.empty(0, dtype=np.intp)
    units = _units(_codes(groups, len(targets)), _codes(keys, len(targets)), count)
    sizes = np.bincount(units)
    classes = np.zeros((len(sizes), targets.shape[1]), dtype=bool)
    np.logical_or.at(classes, units, targets)
    # The units are dealt out like cards: those with the same classes together, and the largest first.
    # They are shuffled, since neighbours in an export are alike. In its order, those of one class would never
    # share a fold while those of two did, and a model of random labels would seem to have learned them.
    order = np.lexsort([np.random.default_rng(0).permutation(len(sizes)), -sizes, *classes.T])
    folds = np.empty(len(sizes), dtype=np.intp)
    folds[order] = np.arange(len(sizes)) % count
    return folds[units]


def held_out(folds: Indices) -> Iterator[Mask]:
    """Yield which rows each fold holds. A row whose fold is negative is in none, and so always trains."""
    for fold in np.unique(folds[folds >= 0]):
        yield folds == fold
