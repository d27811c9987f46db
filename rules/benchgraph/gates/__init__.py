"""Deciding which cases are fit to score a solver, and measuring the suite."""
