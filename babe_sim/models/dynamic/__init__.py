"""The dynamic forecaster: a conditional linear-Gaussian dynamic Bayesian network, and its adjustment."""
