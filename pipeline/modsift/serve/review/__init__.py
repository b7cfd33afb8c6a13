"""The review queue behind `modsift serve --queue`: its writer, its routes and its chores."""
