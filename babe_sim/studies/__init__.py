"""Studies: lists of splits, each sent through the one simulation into the one ledger."""
