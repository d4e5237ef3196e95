"""The Mesa model that replays a scenario, with its ledger and its results."""
