"""Finding inputs for a program: its public surface, its own tests, and a coverage-guided search."""
