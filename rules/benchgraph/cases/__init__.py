"""The executable test case: record, run, compare, render."""
