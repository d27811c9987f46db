"""Authored pytest suites: the runner, and the steps of the benchmarks that have one."""
