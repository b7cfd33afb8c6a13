"""WordPress: its WXR export, or the table wp_comments in any format."""

from modsift.data.formats.export import SERVICE, Export, Verdicts, first_of
from modsift.data.readers.sheet import Entry, Record, Roles, Sheet, cell

_NOT_WRITTEN = {"pingback", "trackback", "order_note", "webhook_delivery", "action_log"}


def _convert(entry: Entry, _: Sheet) -> list[Record]:
    if cell(entry.record, "comment_type") in _NOT_WRITTEN:
        return [SERVICE]
    post = {"comment_post_ID": entry.outer.get("post_id"), "post_title": entry.outer.get("title")}
    return [entry.record | post if entry.outer else entry.record]


def _roles(sheet: Sheet) -> Roles:
    return Roles(
        text="comment_content",
        label="comment_approved",
        id="comment_id",
        time=first_of(sheet, "comment_date_gmt", "comment_date"),
        thread="comment_post_ID",
        author="comment_author",
        parent="comment_parent",
    )


WORDPRESS = Export(
    "wordpress",
    "a WordPress export",
    signatures=["comment_content comment_approved"],
    roles=_roles,
    paths=["rss.channel.item.comment"],
    convert=_convert,
    # 0 is pending. A comment is post-trashed when its post is, whatever it says.
    verdicts=Verdicts(positive=("spam", "trash"), negative=("1",), unlabelled=("0", "post-trashed")),
)
