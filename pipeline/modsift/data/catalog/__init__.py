"""The public corpora that modsift can download."""
