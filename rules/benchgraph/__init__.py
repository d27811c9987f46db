"""Turns real repositories into trustworthy benchmarks for coding agents."""
