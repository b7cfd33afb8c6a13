"""`modsift serve`: a model behind its own routes, Perspective's and OpenAI's."""
