"""The exports that modsift knows. Each is one `Export`."""
