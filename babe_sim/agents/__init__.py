"""The Mesa agents: an adaptive agent for each series, and the analyst."""
