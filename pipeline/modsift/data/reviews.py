"""Moved to data.decided."""

from modsift.data.decided import Reviews as Reviews
from modsift.data.decided import apply_reviews as apply_reviews
from modsift.data.decided import disagreement as disagreement
from modsift.data.decided import read_reviews as read_reviews
from modsift.data.decided import write_reviews as write_reviews
