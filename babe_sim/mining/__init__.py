"""Discretisation, entropy and the ranking of drivers."""
