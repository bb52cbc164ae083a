"""One reader or exporter per outside format."""
