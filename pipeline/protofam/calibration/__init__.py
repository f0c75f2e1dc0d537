"""Conformal prediction sets and calibrated probabilities, computed from scores alone."""
