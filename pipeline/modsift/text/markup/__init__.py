"""HTML, Markdown and BBCode, read as a reader sees them, with quotes told from the author's own words."""
