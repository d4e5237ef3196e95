"""Bins, entropy, rankings, growth, trees, rules and clusters."""
