"""A comment as a source gives it, and what a platform shows where a comment used to be."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_PLACEHOLDER = re.compile(
    r"""\s*(?:<p>\s*)?(?:
        \\?\[\s*(?:(?:comment|post|message)\ )?(?:removed|deleted|unavailable|redacted)
            (?:\ by\ [\w\ ]{1,30})?\s*\\?\]
      | \[\ Removed\ by\ reddit[^\]]{0,200}\](?:\([^)]{0,100}\)[\s.]*\])?
      | \(post\ (?:deleted|withdrawn)\ by\ author[^)]{0,100}\)
      | This\ (?:comment|message|post)\ (?:was|has\ been)\ (?:deleted|removed)(?:\ by\ [\w\ ]{1,30})?\.?
      | This\ post\ was\ flagged\ by\ the\ community\ and\ is\ temporarily\ hidden\.
      | <(?:media|image|video|sticker)\ omitted>
    )(?:\s*</p>)?\s*""",
    re.IGNORECASE | re.VERBOSE,
)


class Row(NamedTuple):
    line: int
    text: str
    labels: list[str] | None
    unknown_label: str | None = None
    """The cell as written, where it names no label."""
    id: str | None = None
    time: str | None = None
    group: str | None = None
    split: str | None = None
    file: str | None = None
    """Within the source, if that has several."""
    missing: list[str] | None = None
    """The labels of a multi-label row that nobody has judged."""
    key: str = ""
    """Empty until `assign_splits` has placed the row. Until then, `split` is the source's own."""
    official: bool = False
    """The source gave the split."""
    reviewed: bool = False
    """The row was chosen for review, so it only trains."""
    borrowed: bool = False
    """The row is another community's, and only trains."""
    context: str | None = None
    """The text that the comment replies to. Until `resolve_contexts` has run, it may be that row's anchor."""
    features: dict[str, str] | None = None
    """The cells of the feature columns, by name."""
    placeholder: bool = False
    """The text is empty because the source has a placeholder, a service entry or only an attachment."""
    annotator: str | None = None
    anchor: str | None = None
    """What a reply calls this row."""
    weight: float = 1.0
    """How much of real traffic the row stands for, beside the others."""
    chances: dict[str, float] | None = None
    """For a multi-label row, how likely some labels are. Networks train on these in place of yes and no."""
    author: str | None = None
    author_name: str | None = None
    """What people call the author, where `author` is an id."""
    bot: bool = False
    """The platform marks the author as a bot or as its system user."""

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}" if self.file else f"line {self.line}"


def is_placeholder(text: str) -> bool:
    return len(text) < 400 and bool(_PLACEHOLDER.fullmatch(text))


def written(cells: Sequence[str]) -> str:
    """Return what the author wrote in these cells, with a blank line between them."""
    if len(cells) == 1:
        return "" if is_placeholder(cells[0]) else cells[0]
    return "\n\n".join(cell for cell in cells if cell.strip() and not is_placeholder(cell))
