"""The trained model: the training path and the decision rule, for any method."""
