"""What the kernel is built with: Numba's compiler, and hash tables that compiled code can read.

Numba takes longer to import than most commands take to run. So the modules that use this one are imported
only when they are first needed, as when a lexicon is made.

Compiled code allocates nothing. Python hands it every array, so it counts no references, which would take
most of its time. Nor does it check an index: whoever makes the arrays answers for their sizes.
"""

import hashlib
import inspect
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from modsift.core.arrays import Indices, lengths_of
from modsift.text.characters import Codes, code_points

F = TypeVar("F", bound=Callable[..., Any])
Key = np.uint64
Keys = NDArray[np.uint64]
Record = Any
"""An element of a structured array. In compiled code its fields are attributes."""
Records = NDArray[Any]
Table = NDArray[Any]
"""From keys to numbers other than 0, by open addressing. A key may have several numbers."""

EMPTY = Key(0)
"""The key of no letters."""
MIX = Key(0xD6E8FEB86659FD93)
BASE = Key(0x9E3779B97F4A7C15)
_SLOT = np.dtype([("key", np.uint64), ("value", np.int64)])
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_rewrites": True,
}


@cache
def _edition(file: str) -> str:
    """Return a name for the source of this file and this folder, and for whether indices are checked."""
    digest = hashlib.sha256(str(os.environ.get("NUMBA_BOUNDSCHECK")).encode())
    for path in [Path(file), *sorted(Path(__file__).parent.glob("*.py"))]:
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def compiled(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL, and its machine code is kept on disk."""
    # Numba's cache goes by this name and the function's own file. It would run the old parts of other files.
    function.__qualname__ += f"_{_edition(inspect.getfile(function))}"
    dispatcher: Any = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # No folder can be written, so each process compiles for itself.
        dispatcher.enable_caching()
    return dispatcher


def bound(function: F, *example: Any) -> F:
    """Return a compiled function's machine code for arguments of these types, which it then never checks.

    Finding out the types of a call's arguments takes several times as long as reading a text.
    """
    dispatcher: Any = function
    return dispatcher.compile(tuple(map(numba.typeof, example)))


def part(function: F) -> F:
    """Compile a function into the compiled ones that call it. It gets no cache of its own."""
    return register_jitable(**_OPTIONS)(function)


def inlined(function: F) -> F:
    """Compile a part that runs for every token, and for which a call would cost more than its work."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


@part
def prefixed(letter: int, key: Key) -> Key:
    """Return the key of a word with one more letter before it (Karp and Rabin 1987). Bundles store keys."""
    return (key + Key(letter)) * BASE


@part
def joined(letters: Codes, key: Key) -> Key:
    """Return the key of these letters followed by the word that has `key`."""
    for at in range(len(letters) - 1, -1, -1):
        key = prefixed(letters[at], key)
    return key


@part
def key_of(letters: Codes) -> Key:
    return joined(letters, EMPTY)


@inlined
def next_slot(table: Table, key: Key, slot: int) -> int:
    """Return the first slot after this one that has the key or is empty."""
    while True:
        slot = (slot + 1) & (len(table) - 1)
        if table[slot].key == key or not table[slot].value:
            return slot


@part
def _home(key: Key) -> int:
    return np.int64(key * MIX >> Key(32))  # type: ignore[return-value]


@inlined
def first_slot(table: Table, key: Key) -> int:
    return next_slot(table, key, _home(key))


@inlined
def find(table: Table, key: Key) -> int:
    """Return the key's first number, or 0 if it has none."""
    return table[first_slot(table, key)].value


@compiled
def _fill(table: Table, keys: Keys, values: Indices) -> None:
    for k in range(len(keys)):
        slot = first_slot(table, keys[k])
        while table[slot].value:
            slot = next_slot(table, keys[k], slot)
        table[slot].key = keys[k]
        table[slot].value = values[k]


def key_table(keys: Keys, values: Iterable[int] | None = None) -> Table:
    """Return a table of these keys. Their numbers are their positions, counted from 1, unless given."""
    numbers = np.arange(1, len(keys) + 1) if values is None else np.fromiter(values, np.intp, len(keys))
    table = np.zeros(4 << len(keys).bit_length(), _SLOT)
    _fill(table, np.array(keys, Key), numbers)
    return table


@compiled
def _hash_words(letters: Codes, lengths: Indices, keys: Keys) -> None:
    start = 0
    for k in range(len(lengths)):
        keys[k] = key_of(letters[start : start + lengths[k]])
        start += lengths[k]


def keys_of(words: Sequence[str]) -> Keys:
    keys = np.empty(len(words), Key)
    _hash_words(code_points("".join(words)), lengths_of(words), keys)
    return keys


def word_table(numbers: dict[str, int]) -> Table:
    return key_table(keys_of(list(numbers)), numbers.values())
