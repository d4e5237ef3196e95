"""Mixture models of rows and of sequences."""
