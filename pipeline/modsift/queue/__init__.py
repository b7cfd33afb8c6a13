"""Which rows to label next, and the sheet on which people label them."""
