"""Scenarios, the simulation that replays them, and its ledger."""
