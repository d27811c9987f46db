"""Detecting, building, tracing and mutating programs, one file a language."""
