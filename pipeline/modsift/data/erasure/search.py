"""Moved to data.erasure.marks."""

from modsift.data.erasure.marks import Holdings as Holdings
from modsift.data.erasure.marks import Search as Search
from modsift.data.erasure.marks import comment_marks as comment_marks
