"""Steps, receipts and their scheduling: the only code that imports doit."""
