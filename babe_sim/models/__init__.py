"""The forecaster protocol, the Bayesian networks with their adjustments, and the baselines."""
