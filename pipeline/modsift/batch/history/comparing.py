"""Comparing rows, as they are scored, with what an earlier version made of them."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from modsift.batch.comments import Comment
from modsift.batch.history.folder import CHANGES, INDEX
from modsift.batch.history.index import read_index, row_keys, write_index
from modsift.batch.history.summary import Count, Outcome, change
from modsift.batch.outputs import Columns, Output, distinct
from modsift.batch.predict import Watch
from modsift.bundle.rule import DecisionRule

_COLUMNS = ["change", "previous_prediction", "previous_action"]


@dataclass(frozen=True)
class Comparison:
    rule: DecisionRule
    draft: Path
    """The folder for the changed rows and the new index."""
    earlier: Path | None
    """The folder of the earlier version's index."""
    same_labels: bool
    check_rows: Callable[[int], None]
    """Takes the number of rows at the end, while a failure still leaves the scored parts for the next run."""
    _pairs: Counter[tuple[Outcome | None, Outcome]] = field(default_factory=Counter)

    def _change(self, before: Outcome | None, after: Outcome) -> str | None:
        return change(before, after, self.same_labels) if before else None

    def counts(self) -> list[Count]:
        return [
            Count(before=before, after=after, change=self._change(before, after), rows=rows)
            for (before, after), rows in self._pairs.most_common()
        ]

    @contextmanager
    def watching(self, given: list[str], added: list[str]) -> Iterator[Watch]:
        """Yield what takes each scored part. `given` are the source's columns, and `added` the model's."""
        outcome_of, change_of = cache(partial(Outcome.of, self.rule)), cache(self._change)

        def watch(chunk: list[Comment], columns: Columns) -> None:
            named, keys = dict(zip(added, columns, strict=True)), row_keys(chunk, given)
            now = list(map(outcome_of, named["prediction"], named.get("action", [""] * len(chunk))))
            add(keys, now)
            self._pairs.update(
                pairs := list(zip(find(keys) if find else [None] * len(now), now, strict=True))
            )
            changed = [
                [kind, before.label, before.action, *chunk[row].cells, *(cells[row] for cells in columns)]
                for row, (before, after) in enumerate(pairs)
                if before and (kind := change_of(before, after))
            ]
            if changed:
                write(list(zip(*changed, strict=True)))

        with ExitStack() as stack:
            find = stack.enter_context(read_index(self.earlier / INDEX)) if self.earlier else None
            add = stack.enter_context(write_index(self.draft / INDEX))
            path, header = self.draft / CHANGES, distinct([*_COLUMNS, *given, *added])
            write = stack.enter_context(Output(path).open(path, header, ()))
            yield watch
            self.check_rows(self._pairs.total())
