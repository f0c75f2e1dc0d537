"""Protein family assignment with calibrated probabilities, from a few labelled proteins."""

lazy from protofam.alignment.scoring import Scoring
lazy from protofam.api import Model, align, evaluate, extract, load, train
lazy from protofam.errors import InputError
lazy from protofam.estimators import DissimilarityClassifier

__all__ = ["DissimilarityClassifier", "InputError", "Model", "Scoring", "align", "evaluate", "extract", "load", "train"]
