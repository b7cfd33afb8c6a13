"""Reading comments and labels into one schema, and splitting them."""
