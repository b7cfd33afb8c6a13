"""Immutable model versions, the pointer to the live one, and the gate that moves it."""
