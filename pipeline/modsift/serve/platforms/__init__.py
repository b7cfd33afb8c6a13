"""Forums that call the server themselves, and sign their requests."""
