"""The classic BaBe forecaster: a discrete Bayesian network and its learning adjustment."""
