"""Getting source code."""
