"""Figures as plain plotly dictionaries, each a pure function of tables."""
