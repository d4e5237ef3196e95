"""Replay a business day by day with adaptive Bayesian forecasting agents."""
