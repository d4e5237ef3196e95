"""The models that a network has to beat."""
