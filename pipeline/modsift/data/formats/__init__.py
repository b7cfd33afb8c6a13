"""The exports that modsift knows: one file each, and one line in known.py."""
