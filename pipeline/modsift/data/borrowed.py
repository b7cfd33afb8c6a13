"""Moved to data.catalog.mixing."""

from modsift.data.catalog.mixing import check_borrowable as check_borrowable
from modsift.data.catalog.mixing import lent_rows as lent_rows
