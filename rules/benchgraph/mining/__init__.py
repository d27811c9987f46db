"""Function subjects and out-of-sync instances from a Python repository."""
