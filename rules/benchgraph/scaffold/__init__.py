"""New workspaces and benchmarks."""
