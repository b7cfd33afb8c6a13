"""Counting a body's values before it is parsed."""

import json
from contextlib import nullcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modsift.serve.connections import ValueCount
from modsift.serve.protocol import Refusal

LIMIT = 1000 + 32


@given(st.lists(st.text('\\",:[{ aé', max_size=12), max_size=5), st.integers(1, 40), st.booleans())
def test_only_values_count_however_the_body_is_cut(texts, step, over):
    body = json.dumps([*texts, *[0] * (LIMIT - len(texts) + over)], separators=(",", ":")).encode()
    count = ValueCount(max_batch=1)
    with pytest.raises(Refusal) if over else nullcontext():
        for start in range(0, len(body), step):
            count.feed(body[start : start + step])
