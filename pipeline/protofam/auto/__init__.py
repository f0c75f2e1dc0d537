"""The homology search that every model uses, and the default method's ranking of its results."""
