"""Accuracy metrics and significance tests."""
