"""What a platform shows where a comment used to be, or where there was only an attachment."""

import re
from collections.abc import Sequence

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


def is_placeholder(text: str) -> bool:
    return len(text) < 400 and bool(_PLACEHOLDER.fullmatch(text))


def joined(cells: Sequence[str]) -> str:
    """Return the cells of a comment's text columns as one text. One cell stays as it is."""
    return written(cells) if cells[1:] else cells[0]


def written(cells: Sequence[str]) -> str:
    """Return what the author wrote in these cells, with a blank line between them."""
    if len(cells) == 1:
        return "" if is_placeholder(cells[0]) else cells[0]
    return "\n\n".join(cell for cell in cells if cell.strip() and not is_placeholder(cell))
