"""Getting source."""
