"""`modsift match-thresholds`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import toy, trained, write_rows
from modsift.serve.perspective.thresholds import match

SCORE = st.floats(0, 1, width=32) | st.sampled_from([0.0, 0.5, 1.0])


@given(st.lists(st.tuples(SCORE, SCORE), min_size=1, max_size=30), SCORE)
def test_no_threshold_comes_closer_to_the_same_count(pairs, threshold):
    theirs, ours = np.array(pairs).T
    found, wanted = match(theirs, ours, threshold), (theirs >= threshold).sum()
    assert (found.flagged_by_them, found.flagged_by_us) == (wanted, (ours >= found.ours).sum())
    assert abs(found.flagged_by_us - wanted) == min(abs((ours >= each).sum() - wanted) for each in [*ours, 2])


def test_a_file_of_stored_scores(cli, workspace):
    (model := trained("linear")).save("m")
    ours = model.predict_proba(texts := toy("binary", 200, 5)[0])[:, 1]
    ranks = ours.argsort().argsort() / 200
    write_rows(
        "old.csv", [["body", "Toxicity"], *zip(texts, ranks, strict=True), ["a photo", ""], ["", "0.9"]]
    )
    command = ["match-thresholds", "m", "old.csv", "--text", "body", "--scores"]
    first, _, row = cli(*command, "toxicity", "--threshold", "0.7").splitlines()
    assert first.endswith("on 200 comments. Left out 2 with no readable text or no score.")
    theirs, share, cut, *shares = row.split()
    assert (theirs, share, shares, (ours >= float(cut)).sum()) == ("0.7", "30.00%", ["30.00%"] * 2, 60)

    assert "no score from 0 to 1" in cli(*command, "body", fails=True)
    assert "no column 'insult'" in cli(*command, "insult", fails=True)
    assert "one of FLAGGED, TOXICITY" in cli(*command, "toxicity", "--attribute", "THREAT", fails=True)


@pytest.mark.parametrize("cell", ["0,734", "73.4%", "7.34e-1"])
def test_a_score_as_a_spreadsheet_writes_it(cli, workspace, cell):
    trained("linear").save("m")
    write_rows("old.csv", [["text", "score"], ["you fool", cell], ["a photo", "0.72"]])
    printed = cli("match-thresholds", "m", "old.csv", "--scores", "score", "--threshold", "0.73")
    assert printed.splitlines()[2].split()[1] == "50.00%"
