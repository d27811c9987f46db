"""Tables and pages from whatever results exist."""
