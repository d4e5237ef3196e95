"""Forecasts of the coming days, and their explanations."""
