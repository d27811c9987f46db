"""Scripts that run inside a sandbox. They use the standard library alone."""
