"""Computations that see a whole sample: priors, q-values, statuses and clusters."""
