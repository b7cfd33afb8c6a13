"""The recurrent network of Spithas (2020)."""
