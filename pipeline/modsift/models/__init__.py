"""The model families. Each is one folder, and one line in families.py."""
