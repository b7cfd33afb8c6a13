"""`modsift match-thresholds`."""

from typing import Annotated

import typer

from modsift.cli.options import Encoding, Format, ModelName, NoQuotes, Query, SheetName, option
from modsift.data.readers.sheet import Reading

USUAL, FEW = [0.5, 0.7, 0.8, 0.9], 30


def match_thresholds(
    model: ModelName,
    file: Annotated[list[str], typer.Argument(help="Comments, with the scores that Perspective gave them.")],
    scores: Annotated[str, option("COL", "Perspective's scores.")],
    threshold: Annotated[
        list[float] | None, option("SCORE", "One that you use. Default: 0.5, 0.7, 0.8 and 0.9.", min=0, max=1)
    ] = None,
    attribute: Annotated[str, option("NAME", "The attribute or label that the scores are of.")] = "TOXICITY",
    text: Annotated[list[str] | None, option("COL", "The comments. Default: as for predict.")] = None,
    encoding: Encoding = "utf-8",
    format: Format = None,
    query: Query = None,
    sheet: SheetName = None,
    no_quotes: NoQuotes = False,
) -> None:
    """Find the thresholds that flag the same share of a file as Perspective's scores did."""
    from modsift.registry.models import locate
    from modsift.serve.perspective.thresholds import both_scores, match

    (name, _, load), reading = locate(model), Reading(encoding, sheet, not no_quotes, format, query)
    theirs, ours, unscored = both_scores(load(), file, scores, attribute, text or [], reading)
    print(
        f"{attribute} of {name}, on {len(ours):,} comments."
        + f" Left out {unscored:,} with no readable text or no score." * bool(unscored)
    )
    print("Perspective's threshold    Flagged  The model's threshold    Flagged  Flagged by both")
    matches = [match(theirs, ours, each) for each in threshold or USUAL]
    for each in matches:
        shares = [f"{count / len(ours):.2%}" for count in each[2:]]
        print(f"{each.theirs:>23}{shares[0]:>11}{each.ours:>23}{shares[1]:>11}{shares[2]:>17}")
    if few := [str(each.theirs) for each in matches if each.flagged_by_them < FEW]:
        print(f"Perspective flagged fewer than {FEW} comments at {', '.join(few)}, so that match is rough.")
