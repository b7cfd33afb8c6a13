"""Files in a folder, on S3 or behind a URL."""
