"""The dynamic agent: a dynamic linear model (a linear-Gaussian dynamic Bayesian network), adjusted."""
