"""The files that users write, checked against their schemas."""
