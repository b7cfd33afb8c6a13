"""A student with one vector for each of an encoder's pieces, so it reads all of that encoder's languages."""
